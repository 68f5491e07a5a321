"""The service in this process. Each operation is imported when used, so that `job list` loads no analysis."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from service.context import Context
from service.jobs import lifecycle
from service.seam.protocol import OnEvent, cancelled_on_interrupt
from stilltrue.contract import (
    Event,
    Job,
    JobKind,
    JobRequest,
    JobState,
    Page,
    Project,
    Rerun,
    SetAside,
    SnapshotReference,
)
from stilltrue.results import result_of
from store.jobs import project_tasks
from store.sweep import new_runner

if TYPE_CHECKING:
    from analysis.inputs import Overlay
    from analysis.pinning import Repository
    from local.note_files import NoteFile
    from stilltrue.artifact import Finding

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class LocalService:
    context: Context
    uploads: ClassVar[bool] = False

    def add_project(self, path_or_url: str, /, *, recheck: list[str] | None = None) -> Project:
        from service.projects.registry import add_project

        return add_project(self.context, path_or_url, recheck=recheck)

    def list_projects(self, *, query: str | None = None, cursor: str | None = None, limit: int = 50) -> "Page[Project]":
        from service.projects.registry import list_projects

        return list_projects(self.context, query=query, cursor=cursor, limit=limit)

    def remove_project(self, project_id: str) -> None:
        from service.projects.registry import remove_project

        remove_project(self.context, project_id)

    def project_of(self, repository: "Repository") -> Project:
        from service.projects.registry import add_repository

        return add_repository(self.context, repository)

    def clones_of(self, project: Project) -> list[Path]:
        from service.projects.registry import git_dirs_of

        return git_dirs_of(self.context, project.project_id)

    def shared_commit(self, repository: "Repository") -> str:
        return repository.head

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
        if self.context.settings.fleet and not needs_this_disk:
            return self._wait_or_cancel(submit(runner=None).job_id, on_event)
        from worker.embedded import run_job

        job = submit(runner=new_runner())
        run_job(self.context.settings, self.context.database, job.job_id, on_event)
        return self.get_job(job.job_id)

    def _wait_or_cancel(self, job_id: str, on_event: OnEvent) -> Job:
        with cancelled_on_interrupt(self, job_id):
            for event in self.follow(job_id):
                on_event(event)
        return self.get_job(job_id)

    def get_job(self, job_id: str) -> Job:
        return lifecycle.get_job(self.context, job_id)

    def list_jobs(
        self,
        *,
        state: JobState | None = None,
        kind: JobKind | None = None,
        project_id: str | None = None,
        cursor: str | None = None,
        limit: int = 50,
    ) -> "Page[Job]":
        return lifecycle.list_jobs(
            self.context, state=state, kind=kind, project_id=project_id, cursor=cursor, limit=limit
        )

    def follow(self, job_id: str, after: int = 0) -> Iterator[Event]:
        while True:
            events, last = lifecycle.follow_job(self.context, job_id, after)
            yield from events
            if last:
                return
            after += len(events)
            time.sleep(_POLL_SECONDS)

    def cancel(self, job_id: str) -> Job:
        return lifecycle.cancel_job(self.context, job_id)

    def download(self, job: Job) -> bytes:
        from service.jobs.artifacts import open_artifact

        return b"".join(open_artifact(self.context, result_of(job).artifact_id).chunks)

    def list_set_aside(
        self, artifact_id: str, project_id: str, *, revision: str | None = None, working_tree_digest: str | None = None
    ) -> SetAside:
        from service.jobs.set_aside import list_set_aside

        return list_set_aside(
            self.context, artifact_id, project_id, revision=revision, working_tree_digest=working_tree_digest
        )

    def undismissed(self, alarms: Sequence["Finding"]) -> list["Finding"]:
        from store.memory.inboxes import dismissed_keys
        from store.memory.keys import without_dismissed

        with self.context.database.read() as connection:
            return without_dismissed(alarms, dismissed_keys(connection, self.context.caller))
