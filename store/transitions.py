"""The job state machine. Every change to a job goes through `LockedJob.record`, which also appends its event."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select, update

from stilltrue.artifact import Failure
from store.counters import count_finished_job
from store.database import AnyRow, now
from store.owner import Owner
from store.tables import events, jobs, tasks

UNFINISHED = ("queued", "running")
UNFINISHED_TASKS = ("waiting", "queued", "running")

_NEXT_STATES = {
    "queued": {"queued", "running", "failed", "cancelled"},
    "running": {"running", "succeeded", "partial", "failed", "cancelled"},
}

TASK_PROGRESS = tuple(
    tasks.c[name] for name in ("position", "project_id", "revision", "state", "attempt", "processed_files")
)


@dataclass
class LockedJob:
    """A job's row, which no other transaction can change until this one ends."""

    connection: Connection
    row: AnyRow
    now: float

    @property
    def owner(self) -> Owner:
        return Owner.of(self.row)

    @property
    def finished(self) -> bool:
        return self.row.state not in UNFINISHED

    def record(self, state: str, task: AnyRow | None = None, **changes: Any) -> None:
        """`task`, with the columns of `TASK_PROGRESS`, is the one whose progress the event reports."""
        if state not in _NEXT_STATES.get(self.row.state, ()):
            raise RuntimeError(f"A {self.row.state} job cannot become {state}.")
        guarded = update(jobs).where(jobs.c.id == self.row.id, jobs.c.sequence == self.row.sequence)
        changes |= {"state": state, "sequence": self.row.sequence + 1, "updated_at": self.now}
        self.row = self.connection.execute(guarded.values(changes).returning(jobs)).one()
        body: dict[str, Any] = {"state": state, "at": self.now, "progress": progress_fields(self.row)}
        if task is not None and task.project_id is not None:
            body["project"] = {column.name: getattr(task, column.name) for column in TASK_PROGRESS}
        if self.row.artifact_id:
            body["result"] = result_fields(self.row)
        event = {"job_id": self.row.id, "sequence": self.row.sequence, "body": body, **self.owner.columns}
        self.connection.execute(events.insert(), event)

    def finish(self, state: str, **changes: Any) -> None:
        """Ends every lease of the job. Its projects' results stay only where a rerun of the failed ones needs them."""
        of_job = update(tasks).where(tasks.c.job_id == self.row.id)
        self.connection.execute(of_job.where(tasks.c.state.in_(UNFINISHED_TASKS)).values(state="cancelled"))
        dropped = {} if state == "partial" and self.row.failures else {"result": None}
        self.connection.execute(of_job.values(lease_expires_at=None, **dropped))
        self.record(state, finished_at=self.now, **changes)
        count_finished_job(self.connection, state, self.now - self.row.created_at, self.row.failures)

    def cancel(self) -> None:
        if not self.finished:
            self.finish("cancelled")

    def fail(self, code: str, message: str, *, retryable: bool) -> None:
        """A failure of the whole job is reported for each project that has none of its own."""
        failed = {failure["projectId"] for failure in self.row.failures}
        named = select(tasks.c.project_id).where(tasks.c.job_id == self.row.id).order_by(tasks.c.position)
        others = [
            Failure(projectId=project_id, code=code, retryable=retryable, message=message)
            for project_id in dict.fromkeys(self.connection.scalars(named))
            if project_id is not None and project_id not in failed
        ]
        self.finish("failed", failures=self.row.failures + others)

    def merge_when_ready(self) -> None:
        """Once every project has ended, queue the merging task; or fail, where there is nothing to merge."""
        if self.row.completed_projects < self.row.total_projects:
            return
        if len(self.row.failures) == self.row.total_projects:
            self.finish("failed")
        else:
            waiting = (tasks.c.job_id == self.row.id, tasks.c.state == "waiting")
            self.connection.execute(update(tasks).where(*waiting).values(state="queued", ready_at=self.now))


def lock_job(connection: Connection, job_id: str) -> LockedJob | None:
    """Lock the job before touching its tasks, events or artifact. On SQLite, writing is already exclusive."""
    row = connection.execute(select(jobs).where(jobs.c.id == job_id).with_for_update()).one_or_none()
    return None if row is None else LockedJob(connection, row, now(connection))


def progress_fields(job: AnyRow) -> dict[str, int]:
    return {name: getattr(job, name) for name in ("completed_projects", "total_projects", "processed_files")}


def result_fields(job: AnyRow) -> dict[str, str] | None:
    return {"artifact_id": job.artifact_id, "digest": job.artifact_digest} if job.artifact_id else None


def cancel_jobs(connection: Connection, job_ids: Collection[str]) -> None:
    # Every lock is taken first, and in one order, so that two callers cannot deadlock.
    for job in [lock_job(connection, job_id) for job_id in sorted(set(job_ids))]:
        if job:
            job.cancel()
