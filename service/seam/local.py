"""The service in this process. What reads git is imported when used, so that `job list` loads no analysis."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from service.context import Context
from service.jobs import lifecycle
from service.jobs.artifacts import open_artifact
from service.seam.protocol import Given, OnEvent, Service, T, cancelled_on_interrupt
from stilltrue.artifact import Finding
from stilltrue.contract import (
    MAX_PAGE,
    Event,
    Job,
    JobRequest,
    Page,
    Project,
    Rerun,
    SetAside,
    SnapshotReference,
)
from stilltrue.pinned import PinKey
from stilltrue.results import result_of
from store.jobs import project_tasks
from store.memory.inboxes import dismissed_keys
from store.memory.keys import without_dismissed
from store.sweep import new_runner

if TYPE_CHECKING:
    from analysis.inputs import Overlay
    from analysis.pinning import Repository
    from local.note_files import NoteFile

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class LocalService(Service):
    context: Context
    uploads: ClassVar[bool] = False

    def call(self, here: Callable[[Context, *Given], T], there: object, *given: *Given) -> T:
        return here(self.context, *given)

    def list_projects(self, query: str | None, cursor: str | None) -> "Page[Project]":
        from service.projects.registry import list_projects

        return list_projects(self.context, query=query, cursor=cursor, limit=MAX_PAGE)

    def project_of(self, repository: "Repository") -> Project:
        from service.projects.registry import add_repository

        return add_repository(self.context, repository)

    def clones_of(self, project: Project) -> list[Path]:
        from service.projects.registry import git_dirs_of

        return git_dirs_of(self.context, project.project_id)

    def store_note(self, note: "NoteFile") -> SnapshotReference:
        from service.notes.snapshots import store_note

        return store_note(self.context, note)

    def store_overlay(self, overlay: "Overlay") -> str:
        from service.notes.snapshots import store_overlay

        return store_overlay(self.context, overlay)

    def run(self, request: JobRequest, folders: Sequence[Path | None], on_event: OnEvent) -> Job:
        from service.jobs.submit import submit_job

        paths = [folder for folder in folders if folder] if all(folders) else None
        submit = partial(submit_job, self.context, request, paths=paths)
        return self._run(submit, on_event, needs_this_disk=any(folders))

    def run_again(self, job_id: str, *, only_failed: bool, on_event: OnEvent) -> Job:
        from service.jobs.submit import rerun_job

        rerun = Rerun(projects="failed" if only_failed else "all")
        with self.context.database.read() as connection:
            needs_this_disk = any(task.git_dir for task in project_tasks(connection, job_id))
        return self._run(partial(rerun_job, self.context, job_id, rerun), on_event, needs_this_disk=needs_this_disk)

    def _run(self, submit: Callable[..., Job], on_event: OnEvent, *, needs_this_disk: bool) -> Job:
        """In fleet mode the workers run what they can reach."""
        from worker.embedded import run_job

        if self.context.settings.fleet and not needs_this_disk:
            job_id = submit(runner=None).job_id
            with cancelled_on_interrupt(partial(lifecycle.cancel_job, self.context, job_id)):
                for event in self.follow(job_id):
                    on_event(event)
        else:
            job_id = submit(runner=new_runner()).job_id
            run_job(self.context.settings, self.context.database, job_id, on_event)
        return lifecycle.get_job(self.context, job_id)

    def follow(self, job_id: str, after: int = 0) -> Iterator[Event]:
        while True:
            events, last = lifecycle.follow_job(self.context, job_id, after)
            yield from events
            if last:
                return
            after += len(events)
            time.sleep(_POLL_SECONDS)

    def download(self, job: Job) -> bytes:
        return b"".join(open_artifact(self.context, result_of(job).artifact_id).chunks)

    def list_set_aside(self, artifact_id: str, pin: PinKey) -> SetAside:
        from service.jobs.set_aside import list_set_aside

        return list_set_aside(self.context, artifact_id, pin[0], revision=pin[1], working_tree_digest=pin[2])

    def undismissed(self, alarms: Sequence[Finding]) -> list[Finding]:
        with self.context.database.read() as connection:
            return without_dismissed(alarms, dismissed_keys(connection, self.context.caller))
