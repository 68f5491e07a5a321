"""Turn paths and notes on this machine into a job, and run it. The CLI, MCP and hooks all check through here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from local.note_files import NoteFile, NoteFiles
from local.survey import Survey
from reports.dismissals import Baseline
from service.checks.result import CheckResult
from service.checks.targets import Target, find_targets
from service.requests import request_of
from service.seam.protocol import OnEvent, Service
from stilltrue.artifact import Evidence
from stilltrue.contract import JobKind, JobRequest, ProjectReference, SnapshotReference
from stilltrue.errors import StilltrueError

if TYPE_CHECKING:
    from service.notes.discovered import NativeNotes


@dataclass(frozen=True)
class Check:
    """`projects` and `notes` are as a person types them. With no notes named, the committed ones are checked.

    `native_notes` is given the projects' folders, and returns native memory that it has consent to read.
    `limits` go by their names in JobLimits. A `baseline` takes the place of the projects' own.
    """

    projects: Sequence[str] = ()
    all_projects: bool = False
    notes: Sequence[str] = ()
    native_notes: Callable[[Sequence[Path]], "NativeNotes"] | None = None
    evidence: Sequence[Evidence] = ()
    limits: Mapping[str, int] = field(default_factory=dict)
    baseline: Baseline | None = None
    kind: JobKind = "check"


def run_check(
    service: Service, check: Check, on_event: OnEvent = lambda _: None, survey: Survey | None = None
) -> CheckResult:
    """Raises StilltrueError unless an artifact was published. An interrupt cancels the job.

    A caller that has begun to read the check's files passes its `survey`.
    """
    survey = survey or Survey(check.kind, check.notes, check.limits)
    targets = find_targets(service, check.projects, everything=check.all_projects, site_of=survey.site_of)
    notes = _gather_notes(service, check, targets, survey)
    is_alone = len({target.project.project_id for target in targets}) == 1
    request = request_of(
        JobRequest,
        kind=check.kind,
        projects=[_reference(service, target, survey) for target in targets],
        snapshots=[_snapshot(service, note, targets) for note in notes.read],
        evidence=_evidence_for(check.evidence, targets),
        limits=survey.limits(targets[0] if is_alone else None),
    )
    job = service.run(request, [target.folder for target in targets], on_event)
    return CheckResult(job, service.download(job), targets, notes, check.baseline, service.undismissed, service)


def _gather_notes(service: Service, check: Check, targets: Sequence[Target], survey: Survey) -> NoteFiles:
    # What a user keeps out of git is not sent to a server unasked.
    notes = survey.notes(targets, with_ignored=not service.uploads)
    if check.native_notes:
        named = {note.path.resolve() for note in notes.read}
        native = check.native_notes(list(dict.fromkeys(target.folder for target in targets if target.folder)))
        notes.unread += native.unread
        notes.read += [note for note in native.notes if note.path.resolve() not in named]
    if check.notes and not notes.read:
        reasons = " ".join(f"{note.name}: {note.message}" for note in notes.unread[:5])
        raise StilltrueError(notes.unread[0].code, reasons)
    return notes


def _reference(service: Service, target: Target, survey: Survey) -> ProjectReference:
    globs = list(survey.note_globs(target))
    revision, digest = target.revision, None
    if target.repository and revision is None:
        revision = service.shared_commit(target.repository)
        if overlay := survey.overlay(target, revision):
            digest = service.store_overlay(overlay)
    return ProjectReference(
        project_id=target.project.project_id, revision=revision or "HEAD", working_tree_digest=digest, notes=globs
    )


def _snapshot(service: Service, note: NoteFile, targets: Sequence[Target]) -> SnapshotReference:
    def projects_at(folders: Sequence[Path]) -> list[str]:
        return sorted({target.project.project_id for target in targets if target.folder in folders})

    reference = note.bind(service.store_note(note), projects_at)
    reference.repository_path = note.repository_path
    reference.siblings = list(note.siblings)
    reference.discovered = True if note.host else None
    return reference


def _evidence_for(records: Sequence[Evidence], targets: Sequence[Target]) -> list[Evidence]:
    project_ids = {target.project.project_id for target in targets}
    kept = [record for record in records if record["projectId"] in project_ids]
    if records and not kept:
        raise StilltrueError("project_not_in_job", "None of the evidence is from a project of this check.")
    return kept
