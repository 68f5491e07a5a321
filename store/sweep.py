"""Make sure that every accepted job ends, whatever died. Any number of processes may sweep at once."""

import os
import secrets
import socket

from sqlalchemy import func, select

from stilltrue.errors import StilltrueError
from store.database import Database, now
from store.tables import jobs, tasks
from store.tasks import end_attempt
from store.transitions import UNFINISHED, lock_job


def new_runner() -> str:
    """The name under which this process runs a job for itself."""
    return f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(4)}"


def sweep(database: Database) -> int:
    """Cancels abandoned jobs and takes back expired leases. Returns how many tasks are ready for any worker."""
    cancel_abandoned_jobs(database)
    with database.read() as connection:
        expired = (tasks.c.state == "running") & (tasks.c.lease_expires_at < now(connection))
        lost = connection.execute(select(tasks.c.job_id, tasks.c.position).where(expired)).all()
    error = StilltrueError("worker_lost", "Every worker that took this task died or lost contact.", retryable=True)
    for job_id, position in lost:
        with database.write() as connection:
            if job := lock_job(connection, job_id):
                still_expired = expired & (tasks.c.job_id == job_id) & (tasks.c.position == position)
                end_attempt(job, still_expired, error, backoff=False)
    with database.read() as connection:
        ready = (tasks.c.state == "queued", tasks.c.ready_at <= now(connection), jobs.c.runner.is_(None))
        return connection.execute(select(func.count()).select_from(tasks.join(jobs)).where(*ready)).scalar_one()


def cancel_abandoned_jobs(database: Database) -> None:
    """A job that a process ran for itself is not resumed by any other."""
    query = select(jobs.c.id, jobs.c.runner, jobs.c.runner_expires_at)
    with database.read() as connection:
        candidates = connection.execute(query.where(jobs.c.state.in_(UNFINISHED), jobs.c.runner.is_not(None))).all()
        moment = now(connection)
    for job_id, runner, expires_at in candidates:
        if expires_at < moment or _has_exited(runner):
            with database.write() as connection:
                if job := lock_job(connection, job_id):
                    job.cancel()


def _has_exited(runner: str) -> bool:
    """Known at once for a process on this machine; for any other, only its lease can tell."""
    host, pid, _ = runner.rsplit(" ", 2)
    if host != socket.gethostname():
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
