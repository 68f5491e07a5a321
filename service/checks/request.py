"""A check as it is asked for, and what this machine's files say about it. Nothing here needs the store."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import msgspec

from analysis.inputs import Overlay
from analysis.pinning import merge_base
from local.ignored_notes import ignored_files
from local.native_notes import MemoryRequest
from local.note_files import NoteFile, NoteFiles, draft_note, read_notes
from local.sites import Site
from local.staged import capture_index
from local.worktree import capture_overlay
from reports.dismissals import Baseline
from stilltrue.artifact import Evidence
from stilltrue.errors import StilltrueError
from stilltrue.notes import DOC_NOTES, USUAL_NOTES

_WIRE_NAMES = {"max_files": "maxFiles", "max_bytes": "maxBytes", "timeout_ms": "timeoutMs"}


@dataclass(frozen=True)
class Check:
    """`projects` and `notes` are as a person types them. `drafts` are texts, by name. With neither notes nor drafts,
    the committed notes are checked. `docs` adds the README and the docs.

    `staged` checks the index in place of the work tree. `send` names the untracked files and folders whose content a
    server may have. `limits` go by their names in JobLimits. A `baseline` takes the place of the projects' own.

    With `is_narrow`, a check of one change may leave out the claims that the change does not concern.
    """

    projects: Sequence[str] = ()
    all_projects: bool = False
    notes: Sequence[str] = ()
    drafts: Mapping[str, str] = field(default_factory=dict)
    docs: bool = False
    memory: MemoryRequest | None = None
    staged: bool = False
    since: str | None = None
    is_narrow: bool = False
    send: Sequence[Path] = ()
    evidence: Sequence[Evidence] = ()
    limits: Mapping[str, int] = field(default_factory=dict)
    baseline: Baseline | None = None
    kind: Literal["check", "symbols"] = "check"

    def projects_with_memory_shown(self, sites: Sequence[Site]) -> set[str]:
        """Stale items and decisions belong in the report on a project as it stands, not on one change or note."""
        if self.kind != "check" or self.since or self.staged or self.notes or self.drafts:
            return set()
        return {site.project_id for site in sites if site.revision is None or site.repository is None}

    def with_index(self, site: Site) -> Site:
        if not self.staged:
            return site
        if site.repository is None or (site.revision and site.work_tree):
            raise StilltrueError("invalid_request", "--staged checks the index of a work tree here, not a revision.")
        return replace(site, staged=capture_index(site.repository, site.repository.head))

    def note_globs(self, site: Site) -> tuple[str, ...]:
        docs = DOC_NOTES if self.docs else ()
        takes_committed = self.kind == "check" and not self.notes and not self.drafts
        return (*USUAL_NOTES, *docs, *site.settings.notes) if takes_committed else docs

    def overlay(self, site: Site, base: str, *, uploading: bool = False, mark: Path | None = None) -> Overlay | None:
        """How the work tree or the index differs from the commit `base`."""
        if site.repository is None or site.revision is not None:
            return None
        if site.staged:
            staged = site.staged if base == site.repository.head else capture_index(site.repository, base)
            return staged if staged.files or staged.deleted else None
        sent = [path.resolve() for path in self.send] if uploading else None
        return capture_overlay(site.repository._replace(head=base), self.note_globs(site), sent, mark)

    def ignored_notes(self, sites: Sequence[Site]) -> list[str]:
        """No commit would hold them, so they belong to a work tree alone."""
        trees = (site for site in sites if not (site.revision or site.staged))
        return [path for site in trees for path in ignored_files(site, self.note_globs(site))]

    def gather_notes(
        self,
        sites: Sequence[Site],
        ignored: Sequence[str],
        read_memory: Callable[[Sequence[Path], MemoryRequest], NoteFiles],
    ) -> NoteFiles:
        trees = [site.work_tree for site in sites if site.work_tree]
        folders = list(dict.fromkeys(site.folder for site in sites if site.folder))
        notes = read_notes(self.notes or ignored, trees)
        notes.read = [_as_staged(note, sites) for note in notes.read]
        notes.read += [draft_note(name, text, trees, folders) for name, text in self.drafts.items()]
        if self.memory and folders:
            named, native = {note.path.resolve() for note in notes.read}, read_memory(folders, self.memory)
            notes.unread += native.unread
            notes.notices += native.notices
            notes.read += [note for note in native.read if note.path.resolve() not in named]
        if self.notes and not notes.read:
            reasons = " ".join(f"{note.name}: {note.message}" for note in notes.unread[:5])
            raise StilltrueError(notes.unread[0].code, reasons)
        return notes

    def wire_limits(self, sites: Sequence[Site]) -> dict[str, int]:
        """Limits hold for a whole job, so a project's settings give them only when it is checked alone."""
        own = msgspec.structs.asdict(sites[0].settings.limits) if len({site.project_id for site in sites}) == 1 else {}
        return {_WIRE_NAMES[name]: value for name, value in (own | dict(self.limits)).items() if value is not None}

    def bases(self, sites: Sequence[Site]) -> dict[str, str]:
        """For each project, the commit after which the change under check begins."""
        bases = {}
        for site in sites:
            if site.repository is None and self.since:
                raise StilltrueError("invalid_request", "--since needs a clone of each project on this machine.")
            if site.repository and (commit := site.revision or site.repository.head):
                if self.since:
                    bases[site.project_id] = merge_base(site.repository.git_dir, commit, self.since)
                elif self.staged:
                    bases[site.project_id] = commit
        return bases


def projects_by_folder(sites: Sequence[Site]) -> dict[Path, list[str]]:
    return {site.folder: [site.project_id] for site in sites if site.folder}


def _as_staged(note: NoteFile, sites: Sequence[Site]) -> NoteFile:
    """A named note that the index holds is checked as a commit would have it."""
    for site in sites:
        if site.staged and note.repository_path and site.work_tree in note.folders:
            content = site.read(note.repository_path)
            return note if content is None else replace(note, content=content)
    return note
