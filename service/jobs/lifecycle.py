"""Reading, following and cancelling jobs. Everyone in a workspace sees its jobs, which hold no note text."""

from collections.abc import Collection

from service.context import Context
from stilltrue.contract import MAX_PAGE, Event, Job, JobKind, JobProjects, JobState, Page, ProjectProgress
from stilltrue.errors import StilltrueError
from stilltrue.pinned import (
    PinnedInput,
)
from store import jobs as stored
from store.database import AnyRow
from store.owner import Owner
from store.sweep import cancel_abandoned_jobs
from store.transitions import progress_fields, result_fields

_WITHHELD = {"message": "Only the job's owner can read why."}


def job_from_row(row: AnyRow, reader: Owner) -> Job:
    """A failure may name a note or an uncommitted file, so of a personal job others see only its code."""
    is_withheld = row.personal and row.owner_id != reader.user_id
    return Job.model_validate(
        {
            "job_id": row.id,
            "kind": row.kind,
            "owner_id": row.owner_id,
            "personal": row.personal,
            "input_digest": row.input_digest,
            "state": row.state,
            "sequence": row.sequence,
            "created_at": row.created_at,
            "updated_at": row.updated_at,
            "progress": progress_fields(row),
            "failures": [failure | _WITHHELD for failure in row.failures] if is_withheld else row.failures,
            "result": result_fields(row),
        }
    )


def get_job(context: Context, job_id: str) -> Job:
    return job_from_row(_row(context, job_id), context.caller)


def list_jobs(
    context: Context,
    *,
    state: JobState | Collection[JobState] | None = None,
    kind: JobKind | None = None,
    project_id: str | None = None,
    owner_id: str | None = None,
    cursor: str | None = None,
    limit: int = 100,
) -> "Page[Job]":
    """Newest first."""
    _notice_dead_runners(context)
    states = [state] if isinstance(state, str) else state or []
    with context.database.read() as connection:
        rows, next_cursor = stored.list_jobs(
            connection,
            context.caller.workspace_id,
            states=states,
            project_id=project_id,
            cursor=cursor,
            limit=limit,
            kind=kind,
            owner_id=owner_id,
        )
    return Page(items=[job_from_row(row, context.caller) for row in rows], next_cursor=next_cursor)


def read_events(context: Context, job_id: str, after: int = 0) -> list[Event]:
    """The events that follow sequence number `after`, up to a page of them."""
    return follow_job(context, job_id, after)[0]


def follow_job(context: Context, job_id: str, after: int) -> tuple[list[Event], bool]:
    """Those events, and whether they are the last that the job will ever have."""
    job = _row(context, job_id)
    if after >= job.sequence:
        return [], job.finished_at is not None
    with context.database.read() as connection:
        rows = stored.read_events(connection, job_id, after, MAX_PAGE)
    events = [Event.model_validate({"sequence": row.sequence, **row.body}) for row in rows]
    return events, job.finished_at is not None and after + len(events) == job.sequence


def cancel_job(context: Context, job_id: str) -> Job:
    """Cancelling twice is harmless. Once this returns, the job will never have an artifact."""
    job = _row(context, job_id)
    context.caller.require("member" if job.owner_id == context.caller.user_id else "operator")
    stored.cancel_job(context.database, job_id)
    ended = get_job(context, job_id)
    if ended.state != "cancelled":
        raise StilltrueError("job_finished", f"The job has already ended as {ended.state}.", status=409)
    return ended


def job_projects(context: Context, job_id: str) -> JobProjects:
    _row(context, job_id)
    with context.database.read() as connection:
        rows = stored.project_tasks(connection, job_id)
    return JobProjects(
        projects=[
            ProjectProgress(**{name: getattr(row, name) for name in ProjectProgress.model_fields}) for row in rows
        ]
    )


def job_input(context: Context, job_id: str) -> PinnedInput:
    """It names the job's notes, so a personal job's is its owner's alone."""
    job = _row(context, job_id)
    if job.personal and job.owner_id != context.caller.user_id:
        raise StilltrueError("personal_job", "The job read its owner's personal notes or uncommitted work.", status=404)
    with context.database.read() as connection:
        return stored.read_input(connection, job_id)


def _row(context: Context, job_id: str) -> AnyRow:
    _notice_dead_runners(context)
    with context.database.read() as connection:
        return stored.get_job(connection, context.caller.workspace_id, job_id)


def _notice_dead_runners(context: Context) -> None:
    """A server sweeps. Without one, nothing else would see that a killed CLI's job is over."""
    if context.caller.local:
        cancel_abandoned_jobs(context.database)
