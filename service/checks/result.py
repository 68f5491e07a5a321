"""A published job, joined to what only this machine knows: where the notes are, and what was set aside."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from analysis.inputs import Overlay
from local.note_files import NoteFiles
from local.sites import Site, from_here
from reports.coverage import wide_gaps
from reports.dismissals import Baseline, Rules, read_rules
from reports.report import Report, alarms_in
from stilltrue.artifact import Artifact, Finding
from stilltrue.pinned import PinKey, pin_key
from stilltrue.project_settings import Dismissal

if TYPE_CHECKING:
    from service.seam.protocol import Service
    from stilltrue.contract import Job, SetAside
    from stilltrue.recall import Hit


class LocalJob(NamedTuple):
    """A job that has been worked out here, and that the store may not have yet."""

    kind: str
    state: str


@dataclass(frozen=True)
class CheckResult:
    """`content` is the artifact, byte for byte. `undismissed` drops what the user dismissed in the Inbox.

    The `service` is asked what a project sets aside, where there is no clone of it among the `sites`.
    `since` has, by project, the commit after which the change under check begins, and `overlays` its uncommitted part.
    With `is_narrow`, the artifact may lack the claims which that change does not concern.
    """

    job: "Job | LocalJob"
    content: bytes
    sites: Sequence[Site] = ()
    notes: NoteFiles = field(default_factory=NoteFiles)
    baseline: Baseline | None = None
    undismissed: Callable[[Sequence[Finding]], list[Finding]] = list
    service: "Service | None" = None
    since: Mapping[str, str] = field(default_factory=dict)
    staged: bool = False
    is_narrow: bool = False
    overlays: Mapping[str, Overlay] = field(default_factory=dict)
    stale_memory: Sequence["Hit"] = ()

    @property
    def is_partial(self) -> bool:
        """A claim that could not be decided is named in the report, but does not make a check of the rest partial."""
        if self.job.kind != "check":
            return self.job.state == "partial"
        return bool(wide_gaps(Report(self.artifact, [], unread=self.notes.unread)))

    def stale_memory_lines(self, limit: int) -> list[str]:
        """The items and decisions that are stale. They are no part of the artifact, or of the exit status."""
        if not self.stale_memory:
            return []
        from reports.memory import stale_memory_lines

        return stale_memory_lines(self.stale_memory, limit)

    @cached_property
    def artifact(self) -> Artifact:
        artifact: Artifact = msgspec.json.decode(self.content)
        return artifact

    @cached_property
    def report(self) -> Report:
        """Of the change under check, if one was named."""
        return self.narrowed(self.since) if self.since or self.staged else self.whole_report

    def narrowed(self, bases: Mapping[str, str]) -> Report:
        """To what has broken after these commits, by project."""
        from service.checks.change import BranchDiff
        from service.checks.narrowing import narrow

        changes: dict[PinKey, BranchDiff] = {}

        def change_of(finding: Finding) -> BranchDiff:
            if (key := pin_key(finding)) not in changes:
                site, project_id = self.site_of(finding), finding["projectId"]
                assert site and site.repository
                overlay = self.overlays.get(project_id) if "workingTreeDigest" in finding else None
                changes[key] = BranchDiff(site.repository.git_dir, bases.get(project_id), finding["revision"], overlay)
            return changes[key]

        return narrow(replace(self.whole_report, is_narrow=self.is_narrow), change_of)

    @cached_property
    def whole_report(self) -> Report:
        shared = self.shared_report
        stale = shared.alarms + shared.baselined
        standing = {id(finding) for finding in (self.undismissed(stale) if stale else ())}
        return replace(
            shared,
            alarms=[each for each in shared.alarms if id(each) in standing],
            baselined=[each for each in shared.baselined if id(each) in standing],
            dismissed=shared.dismissed + [each for each in stale if id(each) not in standing],
        )

    @cached_property
    def shared_report(self) -> Report:
        """As anyone with these files sees it, CI included: the user's own Inbox has no say."""
        folders = {each.project_id: from_here(each.work_tree) for each in self.sites if each.work_tree}
        report = Report(self.artifact, [], folders=folders, unread=self.notes.unread)
        places = {"dismissed": report.dismissed, "baselined": report.baselined, None: report.alarms}
        rules = {key: self._rules_for(finding) for key, finding in self._first_alarms.items()}
        for finding in alarms_in(self.artifact):
            places[rules[pin_key(finding)].standing_of(finding)].append(finding)
        return report

    @property
    def unapplied(self) -> list[str]:
        """Why findings may be shown that a project sets aside."""
        name_of = self.shared_report.project_name
        return [f"{name_of(key[0])}: {problem}" for key, found in self._set_aside.items() for problem in found.problems]

    def _rules_for(self, alarm: Finding) -> Rules:
        """A clone here is read directly. For any other project, the service has said what its files set aside."""
        if (found := self._set_aside.get(pin_key(alarm))) is not None:
            baseline: Baseline = dict.fromkeys(found.baselined, "error") if self.baseline is None else self.baseline
            return Rules([Dismissal(each, "") for each in found.dismissed], baseline, self._text_of)
        if site := self.site_of(alarm):
            return read_rules(site.read, self._text_of, self.baseline, label=site.label)
        return Rules((), self.baseline or {}, self._text_of)

    @cached_property
    def _first_alarms(self) -> dict[PinKey, Finding]:
        return {pin_key(finding): finding for finding in reversed(alarms_in(self.artifact))}

    @cached_property
    def _set_aside(self) -> dict[PinKey, "SetAside"]:
        sites = {key: self.site_of(finding) for key, finding in self._first_alarms.items()}
        without_clone = [key for key, site in sites.items() if not (site and site.repository)]
        if self.service is None or isinstance(self.job, LocalJob) or not without_clone:
            return {}
        return self.service.ask_set_aside(self.job, without_clone)

    def site_of(self, finding: Finding) -> Site | None:
        """Of several revisions of one project, the one that was named; otherwise the work tree."""
        candidates = [site for site in self.sites if site.project_id == finding["projectId"]]
        named = None if "workingTreeDigest" in finding else finding["revision"]
        return max(candidates, key=lambda each: (each.revision == named, each.revision is None), default=None)

    def _text_of(self, finding: Finding) -> bytes | None:
        if note := self._given.get((finding["claim"]["note"], finding["claim"]["snapshotDigest"])):
            return note[1]
        site = self.site_of(finding)
        return site.read(finding["claim"]["note"]) if site and self._is_committed(finding) else None

    def may_write(self, file: Path) -> bool:
        """Whether `fix --write` would change that note: a file of a work tree, and no agent's own memory."""
        return file not in self.memory_files and self.is_in_a_work_tree(file)

    def is_in_a_work_tree(self, file: Path) -> bool:
        trees = [(site, site.work_tree) for site in self.sites if site.work_tree]
        return any(site.file_on_disk(str(file.relative_to(tree))) for site, tree in trees if file.is_relative_to(tree))

    @cached_property
    def memory_files(self) -> set[Path]:
        return {note.path.resolve() for note in self.notes.read if note.host}

    @property
    def writable_fixes(self) -> int:
        files = Counter(self.file_of(each) for each in self.report.alarms if "replacement" in each)
        return sum(count for file, count in files.items() if file and self.may_write(file))

    def file_of(self, finding: Finding) -> Path | None:
        if note := self._given.get((finding["claim"]["note"], finding["claim"]["snapshotDigest"])):
            return note[0].resolve() if note[0].is_file() else None
        site = self.site_of(finding)
        return site.file_on_disk(finding["claim"]["note"]) if site and self._is_committed(finding) else None

    def _is_committed(self, finding: Finding) -> bool:
        return (finding["projectId"], finding["claim"]["note"]) in self._committed

    @cached_property
    def _committed(self) -> set[tuple[str, str | None]]:
        return {(each["projectId"], note.get("path")) for each in self.artifact["projects"] for note in each["notes"]}

    @cached_property
    def _given(self) -> dict[tuple[str, str], tuple[Path, bytes]]:
        notes = self.notes.read
        return {(note.name, hashlib.sha256(note.content).hexdigest()): (note.path, note.content) for note in notes}
