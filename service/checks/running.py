"""Submit a check as a job and wait for it: to a server, or here where the store must say what is meant."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from analysis.inputs import Overlay
from local.native_notes import MemoryRequest
from local.note_files import NoteFiles
from local.sites import Site
from local.worktree import NOT_SENT
from reports.report import plural
from service.checks.request import Check, projects_by_folder
from service.checks.result import CheckResult
from service.checks.targets import find_sites
from service.context import local_context
from service.notes.discovered import authorised_notes
from service.recall.stale import stale_memory_of
from service.requests import request_of
from service.seam.local import LocalService
from service.seam.protocol import OnEvent, Service
from stilltrue.artifact import Evidence
from stilltrue.contract import JobRequest, ProjectReference
from stilltrue.errors import StilltrueError

_NAMES_SHOWN = 3


def run_check(service: Service, check: Check, on_event: OnEvent = lambda _: None) -> CheckResult:
    """Raises StilltrueError unless an artifact was published. An interrupt cancels the job."""
    sites = find_sites(service, check.projects, everything=check.all_projects, staged=check.staged)
    sites = list(map(check.with_index, sites))
    bases, ignored = check.bases(sites), check.ignored_notes(sites)
    # What a user keeps out of git is not sent to a server unasked.
    notes = check.gather_notes(sites, () if service.uploads else ignored, partial(_read_memory, service))
    references, overlays = [], {}
    for site in sites:
        revision = site.revision or (service.shared_commit(site.repository) if site.repository else "HEAD")
        reference = ProjectReference(project_id=site.project_id, revision=revision, notes=list(check.note_globs(site)))
        if overlay := check.overlay(site, revision, uploading=service.uploads):
            reference.working_tree_digest, overlays[site.project_id] = service.store_overlay(overlay), overlay
        references.append(reference)
    if service.uploads:
        notes.notices += _kept_back(ignored, list(overlays.values()))
    request = request_of(
        JobRequest,
        kind=check.kind,
        projects=references,
        snapshots=[
            service.store_note(note).to_wire() | note.placement(projects_by_folder(sites)) for note in notes.read
        ],
        evidence=_evidence_for(check.evidence, sites),
        limits=check.wire_limits(sites),
    )
    job = service.run(request, [site.folder for site in sites], on_event)
    content = service.download(job)
    stale = stale_memory_of(service, check.projects_with_memory_shown(sites))
    return CheckResult(
        job,
        content,
        sites,
        notes,
        check.baseline,
        service.undismissed,
        service,
        since=bases,
        staged=check.staged,
        is_narrow=check.is_narrow,
        overlays=overlays,
        stale_memory=stale,
    )


def _read_memory(service: Service, folders: Sequence[Path], request: MemoryRequest) -> NoteFiles:
    with nullcontext(service.context) if isinstance(service, LocalService) else local_context() as context:
        return authorised_notes(context, folders, request, uploading=service.uploads)


def _kept_back(ignored: Sequence[str], overlays: Sequence[Overlay]) -> list[str]:
    untracked = [path for overlay in overlays for path, file in overlay.files.items() if file.skipped == NOT_SENT]
    return [
        f"{fate} {plural(len(names), noun)}: {', '.join(names[:_NAMES_SHOWN])}"
        f"{', ...' * (len(names) > _NAMES_SHOWN)}. {remedy}"
        for names, noun, fate, remedy in (
            (
                untracked,
                "untracked file",
                "The server got only the name of",
                "To send one, `git add` it or add --send PATH.",
            ),
            (ignored, "ignored note", "The server did not get", "To have one checked, name it with --note."),
        )
        if names
    ]


def _evidence_for(records: Sequence[Evidence], sites: Sequence[Site]) -> list[Evidence]:
    project_ids = {site.project_id for site in sites}
    kept = [record for record in records if record["projectId"] in project_ids]
    if records and not kept:
        raise StilltrueError("project_not_in_job", "None of the evidence is from a project of this check.")
    return kept
