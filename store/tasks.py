"""What a worker does to the store. Every write is fenced on the lease's attempt, and says whether it was accepted."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, select, tuple_, update

from stilltrue.artifact import Failure
from stilltrue.errors import StilltrueError
from store.access import lock_owner
from store.artifacts import insert_artifact, is_small
from store.counters import add_to_counters
from store.database import AnyRow, Database, now
from store.memory.derived import mark_notes_changed
from store.owner import Owner
from store.packing import PackedArtifact
from store.tables import jobs, tasks, workspaces
from store.transitions import TASK_PROGRESS, UNFINISHED, LockedJob, lock_job

LEASE_SECONDS = 10.0
MAX_ATTEMPTS = 5
# Each of these has already been waited for.
MAX_ATTEMPTS_AFTER_TIMEOUT = 2
MAX_RELEASES = 20
BACKOFF_SECONDS = 0.5
PROGRESS_SECONDS = 0.1
MAX_PROGRESS_EVENTS = 1000


@dataclass(frozen=True)
class Lease:
    """The right to run one attempt of a task. `seconds_left` is what remained of `timeoutMs` when it was claimed."""

    job_id: str
    position: int
    attempt: int
    project_id: str | None
    seconds_left: float
    owner: Owner

    @property
    def merges(self) -> bool:
        return self.project_id is None


@dataclass(frozen=True)
class Busy:
    """What a worker takes no task of for now: the workspaces and URLs that it is fetching, and whole workspaces."""

    remotes: Collection[tuple[str, str]] = ()
    workspaces: Collection[str] = ()

    def conditions(self) -> list[ColumnElement[bool]]:
        if not self.remotes:
            return []
        is_another_remote = tasks.c.url.is_(None) | tuple_(tasks.c.workspace_id, tasks.c.url).not_in(list(self.remotes))
        return [is_another_remote, tasks.c.workspace_id.not_in(self.workspaces)]


def claim(
    database: Database, *, lease_seconds: float = LEASE_SECONDS, runner: str | None = None, busy: Busy | None = None
) -> Lease | None:
    """The next task that is ready, among the jobs of `runner` or, by default, among those that have none.

    Workspaces take turns, and so do the jobs of each: a small one never waits for all of a large one, nor one workspace
    for all of another's. A job that only needs merging goes first.
    """
    while True:
        with database.read() as connection:
            candidate = connection.execute(
                select(tasks.c.job_id, tasks.c.position)
                .join(jobs)
                .join(workspaces, workspaces.c.id == jobs.c.workspace_id)
                .where(tasks.c.state == "queued", tasks.c.ready_at <= now(connection), jobs.c.runner == runner)
                .where(*(busy.conditions() if busy else ()))
                .order_by(tasks.c.project_id.is_not(None), workspaces.c.turn_at, jobs.c.turn_at, tasks.c.position)
                .limit(1)
            ).first()
        if candidate is None:
            return None
        with database.write() as connection:
            job = lock_job(connection, candidate.job_id)
            if job and (lease := _lease(job, candidate.position, lease_seconds)):
                return lease


def is_held(database: Database, lease: Lease) -> bool:
    """One cheap read, to be polled: work must stop once its lease was cancelled or taken over."""
    with database.read() as connection:
        return connection.scalar(select(tasks.c.position).where(_held(lease))) is not None


def heartbeat(database: Database, lease: Lease, *, lease_seconds: float = LEASE_SECONDS) -> bool:
    with database.write() as connection:
        job = lock_job(connection, lease.job_id)
        return bool(job and _update_task(job, _held(lease), lease_expires_at=job.now + lease_seconds))


def report_progress(database: Database, lease: Lease, processed_files: int) -> bool:
    """`processed_files` is this attempt's total so far. Reports that come too often are dropped."""
    with database.write() as connection:
        job = lock_job(connection, lease.job_id)
        before = connection.scalar(select(tasks.c.processed_files).where(_held(lease)))
        if job is None or before is None:
            return False
        # The pause grows with the job's age, so that a long job does not use up its events at the start.
        pause = max(PROGRESS_SECONDS, (job.now - job.row.started_at) / 100)
        due = (
            job.now - job.row.updated_at >= pause
            and job.row.sequence < MAX_PROGRESS_EVENTS + 2 * job.row.total_projects
        )
        if due and processed_files > before:
            task = _update_task(job, _held(lease), processed_files=processed_files)
            job.record("running", task, processed_files=job.row.processed_files + processed_files - before)
        return True


def finish_task(
    database: Database,
    lease: Lease,
    result: bytes,
    *,
    processed_files: int = 0,
    cache_hits: int = 0,
    cache_misses: int = 0,
) -> bool:
    """Keeps a project's result until the job ends."""
    compressed = zlib.compress(result, 1)
    with database.write() as connection:
        job = lock_job(connection, lease.job_id)
        before = connection.scalar(select(tasks.c.processed_files).where(_held(lease)))
        if job is None or before is None:
            return False
        gained = max(0, processed_files - before)
        task = _update_task(job, _held(lease), state="succeeded", result=compressed, processed_files=before + gained)
        job.record(
            "running",
            task,
            completed_projects=job.row.completed_projects + 1,
            processed_files=job.row.processed_files + gained,
        )
        job.merge_when_ready()
        add_to_counters(connection, {("cache", "hit"): cache_hits, ("cache", "miss"): cache_misses})
        return True


def fail_task(database: Database, lease: Lease, error: StilltrueError) -> bool:
    """A retryable error queues the task again after a pause, until its attempts or the job's time run out."""
    with database.write() as connection:
        job = lock_job(connection, lease.job_id)
        return bool(job and end_attempt(job, _held(lease), error, backoff=True))


def release(database: Database, lease: Lease) -> bool:
    """Hands a task back, as a worker does when it shuts down. That does not count against its attempts."""
    with database.write() as connection:
        job = lock_job(connection, lease.job_id)
        if job is None:
            return False
        forgiven = _held(lease) & (tasks.c.releases < MAX_RELEASES)
        _update_task(job, forgiven, releases=tasks.c.releases + 1)
        stopped = StilltrueError("worker_lost", "The worker was stopped too many times.", retryable=True)
        return end_attempt(job, _held(lease), stopped, backoff=False)


def publish(database: Database, lease: Lease, artifact: PackedArtifact) -> bool:
    """Stores the artifact and ends the job in one transaction, so that a cancel comes wholly before or after."""
    with database.write() as connection:
        if is_small(artifact):
            lock_owner(connection, lease.owner)
        job = lock_job(connection, lease.job_id)
        if job is None or not _update_task(job, _held(lease), state="succeeded"):
            return False
        artifact_id = insert_artifact(job, artifact)
        job.finish(artifact.state, artifact_id=artifact_id, artifact_digest=artifact.digest)
        mark_notes_changed(connection, job.owner)
        return True


def end_attempt(job: LockedJob, which: ColumnElement[bool], error: StilltrueError, *, backoff: bool) -> bool:
    task = job.connection.execute(select(*TASK_PROGRESS, tasks.c.releases).where(which)).first()
    if task is None:
        return False
    attempts = task.attempt - task.releases
    pause = BACKOFF_SECONDS * 2 ** (attempts - 1) if backoff else 0
    most = MAX_ATTEMPTS_AFTER_TIMEOUT if error.code == "remote_timeout" else MAX_ATTEMPTS
    if error.retryable and attempts < most and (not backoff or pause < _seconds_left(job)):
        job.record("running", _update_task(job, which, state="queued", ready_at=job.now + pause))
    elif task.project_id is None:
        job.fail(error.code, error.message, retryable=error.retryable)
    else:
        fail_project(job, which, task.project_id, error)
        job.merge_when_ready()
    return True


def fail_project(job: LockedJob, which: ColumnElement[bool], project_id: str, error: StilltrueError) -> None:
    failure = Failure(projectId=project_id, code=error.code, retryable=error.retryable, message=error.message)
    job.record(
        job.row.state,
        _update_task(job, which, state="failed", failure=failure),
        completed_projects=job.row.completed_projects + 1,
        failures=[*job.row.failures, failure],
    )


def keep_runner_alive(database: Database, runner: str, *, lease_seconds: float = LEASE_SECONDS) -> None:
    """A process that runs its own jobs calls this as often as it sends heartbeats. If it stops, they are cancelled."""
    with database.write() as connection:
        its_jobs = update(jobs).where(jobs.c.state.in_(UNFINISHED), jobs.c.runner == runner)
        connection.execute(its_jobs.values(runner_expires_at=now(connection) + lease_seconds))


def _lease(job: LockedJob, position: int, lease_seconds: float) -> Lease | None:
    ready = (tasks.c.job_id == job.row.id) & (tasks.c.position == position) & (tasks.c.state == "queued")
    task = _update_task(
        job,
        ready & (tasks.c.ready_at <= job.now),
        state="running",
        attempt=tasks.c.attempt + 1,
        lease_expires_at=job.now + lease_seconds,
    )
    if task is None:
        return None
    job.record("running", task, turn_at=job.now, started_at=job.row.started_at or job.now)
    if task.project_id is not None and job.row.runner is None:
        job.connection.execute(
            update(workspaces).where(workspaces.c.id == job.row.workspace_id).values(turn_at=job.now)
        )
    return Lease(job.row.id, position, task.attempt, task.project_id, _seconds_left(job), Owner.of(job.row))


def _seconds_left(job: LockedJob) -> float:
    return float(job.row.started_at + job.row.timeout_ms / 1000 - job.now)


def _held(lease: Lease) -> ColumnElement[bool]:
    task = (tasks.c.job_id == lease.job_id) & (tasks.c.position == lease.position)
    return task & (tasks.c.attempt == lease.attempt) & (tasks.c.state == "running")


def _update_task(job: LockedJob, which: ColumnElement[bool], **changes: Any) -> AnyRow | None:
    return job.connection.execute(update(tasks).where(which).values(changes).returning(*TASK_PROGRESS)).first()
