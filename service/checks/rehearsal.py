"""Let the analysis begin while a command is still loading SQLAlchemy and pydantic, which takes longer than most checks.

What is asked here is a guess at the job's first tasks. An analyst hands over its result only for the very same task,
and drops the work for any other, so a wrong guess cannot change an artifact.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from analysis.inputs import Limits, Note, PinnedProject, ProjectTask
from analysis.pinning import Repository, branch_tips
from local.sites import Site
from local.survey import Survey
from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store.identities import FIRST_WORKSPACE, local_identity, project_id_of
from worker.analysts import pool
from worker.calls import rehearse
from worker.messages import Analyse, GitLocation, Resources, notes_about


def rehearse_check(kind: Literal["check", "symbols"], projects: Sequence[str], survey: Survey) -> None:
    """Whatever is wrong with the arguments is reported by the check itself."""
    with suppress(StilltrueError, OSError, UnicodeError):
        sites = [site for argument in projects or [os.curdir] if (site := survey.site_of(argument))]
        if len(sites) < len(projects):
            return
        settings = Settings.from_environment()
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        notes, limits = _notes(sites, survey), survey.limits(sites[0] if len(sites) == 1 else None)
        limits.pop("timeout_ms", None)
        first = sites[: settings.cores]
        resources = Resources.of(settings, FIRST_WORKSPACE).shared_by(len(first))
        for site in first:
            if repository := site.repository:
                project = _pinned(site, repository, survey)
                task = ProjectTask(kind, project, notes_about(notes, project.project_id), limits=Limits(**limits))
                rehearse(pool, resources, Analyse(task, GitLocation.at(repository.git_dir)))


def _identity(repository: Repository) -> str:
    return repository.remote or local_identity(str(repository.common_dir))


def _pinned(site: Site, repository: Repository, survey: Survey) -> PinnedProject:
    identity, revision = _identity(repository), site.revision or repository.head
    branches, overlay = branch_tips(repository.git_dir), survey.overlay(site, revision)
    return PinnedProject(project_id_of(identity), identity, revision, branches, overlay, survey.note_globs(site))


def _notes(sites: Sequence[Site], survey: Survey) -> list[Note]:
    project_ids = {site.folder: project_id_of(_identity(site.repository)) for site in sites if site.repository}
    return [
        Note(
            name=note.name,
            digest=hashlib.sha256(note.content).hexdigest(),
            content=note.content,
            written_at=note.written_at,
            project_ids=tuple(project_ids[folder] for folder in note.folders),
            repository_path=note.repository_path,
            siblings=note.siblings,
        )
        for note in survey.notes(sites).read
    ]
