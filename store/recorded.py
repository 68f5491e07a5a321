"""Give the store a job that a command pinned by itself, and perhaps has already worked out."""

import fcntl
from pathlib import Path

from sqlalchemy import select, update

from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store import consents, snapshots, spool, tasks
from store.access import FIRST_OPERATOR, lock_owner
from store.database import Database
from store.jobs import NewJob, find_repeat, insert_job
from store.overlays import put_overlay
from store.projects import register_project
from store.spool import Computed, Submission
from store.sweep import new_runner
from store.tables import events, jobs

_REFUSALS = ("consent_required", "project_changed")


def accept(database: Database, submission: Submission, runner: str, key: str | None = None) -> str:
    """Returns the job's id. Under a `key` it is accepted only once."""
    job, owner = submission.job, FIRST_OPERATOR
    with database.write() as connection:
        lock_owner(connection, owner)
        if repeat := find_repeat(connection, owner, key, ""):
            return str(repeat.id)
        if not consents.allowed_sources(connection, owner).issuperset(submission.consented):
            raise StilltrueError("consent_required", "A consent was withdrawn during the check.", status=403)
        for project, (remote, directory) in zip(job.input["projects"], submission.clones, strict=True):
            if register_project(connection, owner, remote=remote, directory=directory) != project["projectId"]:
                raise StilltrueError("project_changed", "A project was registered anew during the check. Run it again.")
        consents.remember_folders(connection, owner, submission.memory_folders)
        for each, (host, scope) in zip(job.input["snapshots"], submission.hosts, strict=True):
            terms = snapshots.Grant(
                each["documentId"], each["sourceId"], each["name"], each.get("writtenAt"), host, scope
            )
            snapshots.grant(connection, owner, job.notes[each["digest"]], terms)
        for digest, content in job.overlays.items():
            put_overlay(connection, owner, digest, content)
        new = NewJob(job.input, job.origins, personal=bool(submission.hosts), idempotency_key=key, runner=runner)
        return str(insert_job(connection, owner, new).id)


def record_waiting(settings: Settings, database: Database, folder: Path) -> None:
    """Whoever comes second waits, so that it too sees all that had printed."""
    with (folder / ".lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        spool.remove_unfinished(folder)
        for file in spool.waiting(folder):
            try:
                if computed := spool.read(file, Computed):
                    _record(database, computed, file.name)
            except Exception as error:
                code = error.code if isinstance(error, StilltrueError) else None
                if code != "database_unavailable":  # or it would stop every later command too
                    file.unlink(missing_ok=True)
                if code not in _REFUSALS:
                    raise
                spool.forget_results(settings)
            file.unlink(missing_ok=True)


def _record(database: Database, computed: Computed, key: str) -> None:
    """It goes through the same transitions as any job, and so has the same events."""
    runner = new_runner()
    job_id = accept(database, computed.submission, runner, key)
    while lease := tasks.claim(database, runner=runner):
        if lease.merges:
            tasks.publish(database, lease, computed.artifact)
        else:
            files, hits, misses = computed.counts[lease.position]
            tasks.finish_task(database, lease, b"", processed_files=files, cache_hits=hits, cache_misses=misses)
    _backdate(database, job_id, computed.submission.created_at, computed.finished_at)


def _backdate(database: Database, job_id: str, began: float, ended: float) -> None:
    with database.write() as connection:
        finished = update(jobs).where(jobs.c.id == job_id, jobs.c.finished_at.is_not(None))
        connection.execute(finished.values(created_at=began, started_at=began, updated_at=ended, finished_at=ended))
        for row in connection.execute(select(events).where(events.c.job_id == job_id)).all():
            at = ended if row.body["progress"]["completed_projects"] else began
            this = update(events).where(events.c.job_id == job_id, events.c.sequence == row.sequence)
            connection.execute(this.values(body=row.body | {"at": at}))
