"""Accepting, reading and cancelling jobs."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select, update

from stilltrue.errors import StilltrueError
from stilltrue.pinned import InputProject, Origin, PinnedInput
from store.access import lock_owner
from store.database import AnyRow, Database, now
from store.inputs import find_input, insert_input, overlays_in
from store.owner import Owner
from store.packing import digest_of
from store.paging import read_page
from store.tables import events, jobs, tasks
from store.tasks import fail_project
from store.transitions import TASK_PROGRESS, UNFINISHED, LockedJob, cancel_jobs

# Time for the process that submitted its own job to start sending heartbeats.
_RUNNER_GRACE_SECONDS = 60

_JOB = select(jobs).where(jobs.c.id == bindparam("job_id"), jobs.c.workspace_id == bindparam("workspace_id"))


@dataclass(frozen=True)
class NewJob:
    """`origins` follows the input's projects; `unpinned` says, by position, why a project cannot run.

    A project that the job `continues` has already finished, with the same input, is not analysed again.
    `personal` is for its notes: a job that names an overlay is personal in any case.
    """

    input: PinnedInput
    origins: Sequence[Origin]
    personal: bool = False
    unpinned: Mapping[int, StilltrueError] = field(default_factory=dict)
    idempotency_key: str | None = None
    request_digest: str = ""
    runner: str | None = None
    continues: str | None = None


def insert_job(connection: Connection, owner: Owner, new: NewJob) -> AnyRow:
    lock_owner(connection, owner)
    moment, job_id, projects = now(connection), f"job_{secrets.token_hex(12)}", new.input["projects"]
    values: dict[str, Any] = {
        "id": job_id,
        "kind": new.input["kind"],
        "state": "queued",
        "sequence": 0,
        "input_digest": digest_of(new.input),
        "request_digest": new.request_digest,
        "idempotency_key": new.idempotency_key,
        "personal": new.personal or bool(overlays_in(new.input)),
        "runner": new.runner,
        "runner_expires_at": moment + _RUNNER_GRACE_SECONDS if new.runner else None,
        "timeout_ms": new.input["limits"]["timeoutMs"],
        "total_projects": len(projects),
        "completed_projects": 0,
        "processed_files": 0,
        "failures": [],
        **dict.fromkeys(("created_at", "updated_at", "turn_at"), moment),
    }
    job = LockedJob(connection, connection.execute(jobs.insert().returning(jobs), values | owner.columns).one(), moment)
    of_job = {"job_id": job_id, **owner.columns}
    insert_input(connection, job.row, new.input)
    connection.execute(tasks.insert(), [of_job | task for task in _tasks(new, moment)])
    job.record("queued")
    for position, error in sorted(new.unpinned.items()):
        fail_project(job, _at(job_id, position), projects[position]["projectId"], error)
    if new.continues:
        _take_over_results(job, projects, new.continues)
    job.merge_when_ready()
    return job.row


def _take_over_results(job: LockedJob, projects: Sequence[InputProject], earlier_id: str) -> None:
    connection = job.connection
    earlier = read_input(connection, earlier_id)["projects"]
    kept = select(tasks.c.position, tasks.c.processed_files)
    for done in connection.execute(kept.where(tasks.c.job_id == earlier_id, tasks.c.result.is_not(None))).all():
        if earlier[done.position] not in projects:
            continue
        result = connection.scalar(select(tasks.c.result).where(_at(earlier_id, done.position)))
        taken = update(tasks).where(_at(job.row.id, projects.index(earlier[done.position])))
        taken = taken.values(state="succeeded", result=result, processed_files=done.processed_files)
        job.record(
            "queued",
            connection.execute(taken.returning(*TASK_PROGRESS)).one(),
            completed_projects=job.row.completed_projects + 1,
            processed_files=job.row.processed_files + done.processed_files,
        )


def _at(job_id: str, position: int) -> ColumnElement[bool]:
    return (tasks.c.job_id == job_id) & (tasks.c.position == position)


def _tasks(new: NewJob, moment: float) -> list[dict[str, Any]]:
    fresh = {"attempt": 0, "releases": 0, "processed_files": 0, "ready_at": moment}
    rows: list[dict[str, Any]] = [
        {"project_id": project["projectId"], "revision": project["revision"], "state": "queued"}
        | {"git_dir": origin.folder, "url": origin.url}
        for project, origin in zip(new.input["projects"], new.origins, strict=True)
    ]
    rows.append(dict.fromkeys(rows[0]) | {"state": "waiting"})
    return [row | fresh | {"position": position} for position, row in enumerate(rows)]


def find_repeat(
    connection: Connection, owner: Owner, idempotency_key: str | None, request_digest: str
) -> AnyRow | None:
    """The job that this key has already made."""
    if idempotency_key is None:
        return None
    row = connection.execute(select(jobs).where(owner.owns(jobs), jobs.c.idempotency_key == idempotency_key)).first()
    if row and row.request_digest != request_digest:
        raise StilltrueError("idempotency_conflict", "That Idempotency-Key was used for another request.", status=409)
    return row


def count_unfinished(connection: Connection, owner: Owner) -> int:
    query = select(func.count()).where(jobs.c.finished_at.is_(None), owner.owns(jobs))
    return connection.execute(query).scalar_one()


def get_job(connection: Connection, workspace_id: str, job_id: str) -> AnyRow:
    row = connection.execute(_JOB, {"job_id": job_id, "workspace_id": workspace_id}).first()
    if row is None:
        raise unknown_job()
    return row


def unknown_job() -> StilltrueError:
    return StilltrueError("unknown_job", "There is no such job.", status=404)


def list_jobs(
    connection: Connection,
    workspace_id: str,
    *,
    states: Collection[str],
    project_id: str | None,
    cursor: str | None,
    limit: int,
    **equal: str | None,
) -> tuple[Sequence[AnyRow], str | None]:
    """Newest first."""
    query = select(jobs).where(jobs.c.workspace_id == workspace_id)
    query = query.where(*(jobs.c[name] == value for name, value in equal.items() if value is not None))
    if states:
        query = query.where(jobs.c.state.in_(states))
    if project_id:
        query = query.where(exists().where(tasks.c.job_id == jobs.c.id, tasks.c.project_id == project_id))
    return read_page(connection, query, [jobs.c.created_at, jobs.c.id], cursor, limit, descending=True)


def read_events(connection: Connection, job_id: str, after: int, limit: int) -> Sequence[AnyRow]:
    query = select(events.c.sequence, events.c.body).where(events.c.job_id == job_id, events.c.sequence > after)
    return connection.execute(query.order_by(events.c.sequence).limit(limit)).all()


def unfinished_sequences(connection: Connection, job_ids: Collection[str]) -> dict[str, int]:
    """The latest sequence number of each of these jobs that is still unfinished."""
    query = select(jobs.c.id, jobs.c.sequence).where(jobs.c.id.in_(job_ids), jobs.c.finished_at.is_(None))
    return {row.id: row.sequence for row in connection.execute(query)}


def project_tasks(connection: Connection, job_id: str) -> Sequence[AnyRow]:
    query = select(*TASK_PROGRESS, tasks.c.git_dir, tasks.c.url)
    query = query.where(tasks.c.job_id == job_id, tasks.c.project_id.is_not(None))
    return connection.execute(query.order_by(tasks.c.position)).all()


def read_input(connection: Connection, job_id: str) -> PinnedInput:
    if (pinned := find_input(connection, job_id)) is None:
        raise StilltrueError("input_erased", "The job's input was erased with a snapshot that it named.", status=410)
    return pinned


def cancel_job(database: Database, job_id: str) -> None:
    """Does nothing to a job that has finished."""
    with database.write() as connection:
        cancel_jobs(connection, [job_id])


def queue_status(connection: Connection) -> tuple[dict[str, int], dict[str, int], float]:
    """Unfinished jobs and tasks by state, and the seconds for which the oldest ready task has waited."""
    job_counts, task_counts = (
        dict.fromkeys(UNFINISHED, 0)
        | {
            row[0]: row[1]
            for row in connection.execute(
                select(table.c.state, func.count()).where(table.c.state.in_(UNFINISHED)).group_by(table.c.state)
            )
        }
        for table in (jobs, tasks)
    )
    oldest = connection.scalar(select(func.min(tasks.c.ready_at)).where(tasks.c.state == "queued"))
    return job_counts, task_counts, 0.0 if oldest is None else max(0.0, now(connection) - oldest)
