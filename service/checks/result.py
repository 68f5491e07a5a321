"""A published job, joined to what only this machine knows: where the notes are, and what was set aside."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from analysis.inputs import Overlay
from local.note_files import NoteFiles
from local.sites import Site, from_here
from reports.dismissals import Baseline, Rules, read_rules
from reports.fix import LeftOut, Rewrite, rewrite_note
from reports.patch import unified_diff
from reports.report import Report, alarms_in
from stilltrue.artifact import Artifact, Finding
from stilltrue.notes import MAX_NOTE_BYTES
from stilltrue.pinned import (
    PinKey,
    pin_key,
)
from stilltrue.project_settings import Dismissal

if TYPE_CHECKING:
    from service.seam.protocol import Service
    from stilltrue.contract import Job, SetAside
    from stilltrue.recall import Hit


class LocalJob(NamedTuple):
    """A job that has been worked out here, and that the store may not have yet."""

    kind: str
    state: str


@dataclass
class Fix:
    """`command` applies the patch from the current folder. `postponed` wait for a second patch, with another root."""

    patch: bytes = b""
    command: list[str] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    postponed: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class CheckResult:
    """`content` is the artifact, byte for byte. `undismissed` drops what the user dismissed in the Inbox.

    The `service` is asked what a project sets aside, where there is no clone of it among the `sites`.
    `since` has, by project, the commit after which the change under check begins, and `overlays` its uncommitted part.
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
    overlays: Mapping[str, Overlay] = field(default_factory=dict)
    stale_memory: Sequence["Hit"] = ()

    @property
    def is_partial(self) -> bool:
        return self.job.state == "partial" or bool(self.notes.unread)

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

    def fix(self) -> Fix:
        """A baseline only puts a finding off, so it is fixed too. A dismissed one is said to be true, and is not."""
        alarms: defaultdict[Path | None, list[Finding]] = defaultdict(list)
        for finding in self.report.alarms + self.report.baselined:
            if "replacement" in finding:
                alarms[self._file_of(finding)].append(finding)
        holding = [finding for finding in self.artifact.get("findings", []) if finding["verdict"] == "holds"]
        fix = Fix(left_out=[LeftOut(each, "the note is not a file here") for each in alarms[None]])
        rewritten: dict[Path, tuple[bytes, Rewrite]] = {}
        for file in sorted(filter(None, alarms)):
            with file.open("rb") as opened:
                content = opened.read(2 * MAX_NOTE_BYTES)
            digests = _digests(content)
            current = [each for each in alarms[file] if each["claim"]["snapshotDigest"] in digests]
            outdated = [each for each in alarms[file] if each["claim"]["snapshotDigest"] not in digests]
            fix.left_out += [LeftOut(each, "the note has changed since it was checked") for each in outdated]
            if current:
                same_text = (each for each in holding if each["claim"]["snapshotDigest"] in digests)
                rewrite = rewrite_note(content, current, [each for each in same_text if self._file_of(each) == file])
                fix.left_out += rewrite.left_out
                rewritten |= {file: (content, rewrite)} if rewrite.fixed else {}
        # An agent's memory would move the root out of the repository, and `git apply` would then fix nothing at all.
        memory = {note.path.resolve() for note in self.notes.read if note.host and note.repository_path is None}
        if rewritten.keys() - memory:
            fix.postponed = [
                each for file in sorted(memory & rewritten.keys()) for each in rewritten.pop(file)[1].fixed
            ]
        root, fix.command = self._root_and_command(list(rewritten))
        for file, (content, rewrite) in rewritten.items():
            fix.patch += unified_diff(str(file.relative_to(root)), content, rewrite.content)
            fix.fixed += rewrite.fixed
        return fix

    def _root_and_command(self, files: Sequence[Path]) -> tuple[Path, list[str]]:
        """Neither git nor patch follows `..`, and git changes nothing above the folder that it runs in."""
        here = Path.cwd()
        around = [each.work_tree for each in self.sites if each.work_tree and here.is_relative_to(each.work_tree)]
        top = max(around, key=lambda tree: len(tree.parts), default=here)
        if all(file.is_relative_to(here) for file in files):
            return top, ["git", "apply"]
        if all(file.is_relative_to(top) for file in files):
            return top, ["git", "-C", from_here(top), "apply"]
        common = Path(os.path.commonpath([file.parent for file in files]))
        return common, ["patch", "-p1", "-d", str(common)]

    def _text_of(self, finding: Finding) -> bytes | None:
        if note := self._given.get((finding["claim"]["note"], finding["claim"]["snapshotDigest"])):
            return note[1]
        site = self.site_of(finding)
        return site.read(finding["claim"]["note"]) if site and self._is_committed(finding) else None

    def _file_of(self, finding: Finding) -> Path | None:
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


def _digests(content: bytes) -> set[str]:
    """A checkout may have turned the committed line feeds into CRLF, which moves no claim."""
    return {hashlib.sha256(form).hexdigest() for form in (content, content.replace(b"\r\n", b"\n"))}
