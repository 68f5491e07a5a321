"""Pin a check of paths on this machine, exactly as the store would, without loading the store."""

import hashlib
import os
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from analysis.inputs import Overlay
from analysis.overlays import encode_overlay
from analysis.pinning import Repository, branch_tips
from local.alongside import alongside
from local.native_notes import MemoryRequest, read_authorised
from local.note_files import NoteFile, NoteFiles
from local.sites import Site, locate
from local.sources import Choices, look
from local.staged import empty_history
from service.checks.request import Check, projects_by_folder
from stilltrue.pinned import (
    HIGHEST_LIMITS,
    UPLOADS_SOURCE_ID,
    USUAL_LIMITS,
    InputProject,
    JobInput,
    Origin,
    PinnedInput,
    PinnedLimits,
    PinnedSnapshot,
    believable_time,
    upload_id,
)
from stilltrue.settings import Settings
from store.glance import Glance
from store.spool import Submission, result_file


@dataclass(frozen=True)
class PinnedCheck:
    """`overlays` and `bases` go by project."""

    submission: Submission
    sites: list[Site]
    notes: NoteFiles
    overlays: dict[str, Overlay]
    bases: dict[str, str]


def find_paths(check: Check, seen: Glance) -> list[Site] | None:
    """None unless each argument is the path of another project, and nothing needs the store's say or its refusal."""
    if check.all_projects or check.evidence:
        return None
    sites = []
    for argument in check.projects or [os.curdir]:
        located = locate(argument, staged=check.staged)
        if located is None or not str(located[0].common_dir).isprintable():
            return None
        project_id, _ = seen.project_of(*clone_of(located[0]))
        sites.append(check.with_index(Site(project_id, *located)))
    highest = cast(dict[str, int], HIGHEST_LIMITS)
    is_within_limits = all(0 < value <= highest[name] for name, value in check.wire_limits(sites).items())
    pins = {(site.project_id, site.revision or site.repository.head) for site in sites if site.repository}
    return sites if is_within_limits and len(pins) == len(sites) else None


def clone_of(repository: Repository) -> tuple[str | None, str]:
    return repository.remote, str(repository.common_dir)


def pin_check(check: Check, sites: list[Site], seen: Glance, settings: Settings) -> PinnedCheck:
    began = time.time()
    memory_folders: list[str] = []

    def read_memory(folders: Sequence[Path], request: MemoryRequest) -> NoteFiles:
        choices = Choices(seen.allowed, seen.bindings, seen.memory_folders, seen.git_dirs())
        discovery, memory_folders[:] = look(choices, request.selection(folders), settings)
        return read_authorised(discovery, folders, request)

    pinning = alongside(lambda: [_pin_project(check, site, seen, settings) for site in sites])
    bases, notes = check.bases(sites), check.gather_notes(sites, check.ignored_notes(sites), read_memory)
    projects, origins, overlays = zip(*pinning(), strict=True)
    project_ids = projects_by_folder(sites)
    snapshots = [_snapshot(note, project_ids) for note in notes.read]
    limits = cast(PinnedLimits, {**USUAL_LIMITS, **check.wire_limits(sites)})
    job = JobInput(
        PinnedInput(
            version=1, kind=check.kind, projects=list(projects), snapshots=snapshots, evidence=[], limits=limits
        ),
        list(origins),
        {snapshot["digest"]: note.content for snapshot, note in zip(snapshots, notes.read, strict=True)},
        {overlay.digest: encode_overlay(overlay) for overlay in overlays if overlay},
    )
    submission = Submission(
        job,
        clones=[clone_of(site.repository) for site in sites if site.repository],
        hosts=[(note.host, note.scope) for note in notes.read],
        consented=sorted(set(seen.allowed) & {snapshot["sourceId"] for snapshot in snapshots}),
        memory_folders=memory_folders,
        created_at=began,
    )
    by_project = {site.project_id: overlay for site, overlay in zip(sites, overlays, strict=True) if overlay}
    return PinnedCheck(submission, sites, notes, by_project, bases)


def _pin_project(
    check: Check, site: Site, seen: Glance, settings: Settings
) -> tuple[InputProject, Origin, Overlay | None]:
    assert site.repository
    git_dir, revision = site.repository.git_dir, site.revision or site.repository.head
    if not revision:
        git_dir, revision = empty_history(settings.home)
    branches = alongside(branch_tips, git_dir)
    mark = result_file(settings, f"{zlib.crc32(bytes(git_dir)):08x}.index")
    overlay = check.overlay(site, site.repository.head, mark=mark)
    project = InputProject(
        projectId=site.project_id,
        repositoryIdentity=seen.project_of(*clone_of(site.repository))[1],
        revision=revision,
        branches=branches(),
        notes=list(check.note_globs(site)),
    )
    if overlay:
        project["workingTreeDigest"] = overlay.digest
    return project, Origin.at(git_dir), overlay


def _snapshot(note: NoteFile, project_ids: dict[Path, list[str]]) -> PinnedSnapshot:
    snapshot = PinnedSnapshot(
        digest=hashlib.sha256(note.content).hexdigest(),
        documentId=note.document_id or upload_id(note.name),
        sourceId=note.source_id or UPLOADS_SOURCE_ID,
        name=note.name,
    )
    if (written_at := believable_time(note.written_at)) is not None:
        snapshot["writtenAt"] = written_at
    return cast(PinnedSnapshot, {**snapshot, **note.placement(project_ids)})
