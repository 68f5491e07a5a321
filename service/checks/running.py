"""Turn paths and notes on this machine into a job, and run it. The CLI, MCP and hooks all check through here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from local.note_files import NoteFile, NoteFiles, read_notes
from local.sites import Site, from_here
from local.worktree import capture_overlay, ignored_notes
from reports.dismissals import Baseline
from service.checks.result import CheckResult
from service.checks.targets import find_sites
from service.requests import request_of
from service.seam.protocol import OnEvent, Service
from stilltrue.artifact import Evidence
from stilltrue.contract import JobKind, JobRequest, ProjectReference
from stilltrue.errors import StilltrueError
from stilltrue.notes import USUAL_NOTES


@dataclass(frozen=True)
class Check:
    """`projects` and `notes` are as a person types them. With no notes named, the committed ones are checked.

    `native_notes` is given the projects' folders, and returns native memory that it has consent to read.
    `limits` go by their names in JobLimits. A `baseline` takes the place of the projects' own.
    """

    projects: Sequence[str] = ()
    all_projects: bool = False
    notes: Sequence[str] = ()
    native_notes: Callable[[Sequence[Path]], NoteFiles] | None = None
    evidence: Sequence[Evidence] = ()
    limits: Mapping[str, int] = field(default_factory=dict)
    baseline: Baseline | None = None
    kind: JobKind = "check"

    def note_globs(self, site: Site) -> tuple[str, ...]:
        return (*USUAL_NOTES, *site.settings.notes) if self.kind == "check" and not self.notes else ()


def run_check(service: Service, check: Check, on_event: OnEvent = lambda _: None) -> CheckResult:
    """Raises StilltrueError unless an artifact was published. An interrupt cancels the job."""
    sites = find_sites(service, check.projects, everything=check.all_projects)
    notes = _gather_notes(service, check, sites)
    project_ids = {site.folder: [site.project_id] for site in sites if site.folder}
    request = request_of(
        JobRequest,
        kind=check.kind,
        projects=[_reference(service, site, check.note_globs(site)) for site in sites],
        snapshots=[_snapshot(service, note) | note.binding(project_ids) for note in notes.read],
        evidence=_evidence_for(check.evidence, sites),
        limits=_own_limits(sites) | dict(check.limits),
    )
    job = service.run(request, [site.folder for site in sites], on_event)
    return CheckResult(job, service.download(job), sites, notes, check.baseline, service.undismissed, service)


def _gather_notes(service: Service, check: Check, sites: Sequence[Site]) -> NoteFiles:
    # What a user keeps out of git is not sent to a server unasked.
    ignored = [path for site in sites if not service.uploads for path in _ignored_in(site, check.note_globs(site))]
    notes = read_notes(check.notes or ignored, [site.work_tree for site in sites if site.work_tree])
    if check.native_notes:
        named = {note.path.resolve() for note in notes.read}
        native = check.native_notes(list(dict.fromkeys(site.folder for site in sites if site.folder)))
        notes.unread += native.unread
        notes.read += [note for note in native.read if note.path.resolve() not in named]
    if check.notes and not notes.read:
        reasons = " ".join(f"{note.name}: {note.message}" for note in notes.unread[:5])
        raise StilltrueError(notes.unread[0].code, reasons)
    return notes


def _ignored_in(site: Site, globs: Sequence[str]) -> list[str]:
    if not (site.repository and (tree := site.work_tree) and site.revision is None and globs):
        return []
    names = ignored_notes(site.repository, globs)
    return [from_here(tree / name) for name in names if site.file_on_disk(name) == tree / name]


def _own_limits(sites: Sequence[Site]) -> dict[str, int]:
    """Limits hold for a whole job, so a project's settings give them only when it is checked alone."""
    own = msgspec.structs.asdict(sites[0].settings.limits) if len({site.project_id for site in sites}) == 1 else {}
    return {name: value for name, value in own.items() if value is not None}


def _reference(service: Service, site: Site, globs: Sequence[str]) -> ProjectReference:
    revision, digest = site.revision, None
    if site.repository and revision is None:
        revision = service.shared_commit(site.repository)
        if overlay := capture_overlay(site.repository._replace(head=revision), globs):
            digest = service.store_overlay(overlay)
    return ProjectReference(
        project_id=site.project_id, revision=revision or "HEAD", working_tree_digest=digest, notes=list(globs)
    )


def _snapshot(service: Service, note: NoteFile) -> dict[str, object]:
    place = {"repositoryPath": note.repository_path, "siblings": note.siblings, "discovered": bool(note.host) or None}
    return service.store_note(note).to_wire() | place


def _evidence_for(records: Sequence[Evidence], sites: Sequence[Site]) -> list[Evidence]:
    project_ids = {site.project_id for site in sites}
    kept = [record for record in records if record["projectId"] in project_ids]
    if records and not kept:
        raise StilltrueError("project_not_in_job", "None of the evidence is from a project of this check.")
    return kept
