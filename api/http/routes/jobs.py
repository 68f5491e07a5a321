from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Header, Path, Query, Request, Response
from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event
from starlette.concurrency import run_in_threadpool

from api.http.dependencies import CurrentContext, Cursor, Limit
from api.http.routing import PolledRoute, new_router
from api.http.state import state_of
from api.http.watching import Watcher
from service.context import Context
from service.jobs import lifecycle, submit
from stilltrue.contract import Events, Job, JobKind, JobProjects, JobRequest, JobState, Key, Page, Rerun
from stilltrue.errors import StilltrueError

MAX_WAIT_SECONDS = 60
_KEEPALIVE_SECONDS = 15

router = new_router("jobs")

JobId = Annotated[str, Path(alias="jobId")]


@router.post("/jobs", status_code=202)
def submit_job(
    context: CurrentContext,
    request: JobRequest,
    response: Response,
    key: Annotated[Key | None, Header(alias="Idempotency-Key")] = None,
) -> Job:
    """Pin the inputs and queue the job. The same key with the same request gives the same job."""
    job = submit.submit_job(context, request, idempotency_key=key)
    response.headers["Location"] = f"/v1/jobs/{job.job_id}"
    return job


@router.get("/jobs")
def list_jobs(
    context: CurrentContext,
    state: Annotated[list[JobState] | None, Query()] = None,
    kind: JobKind | None = None,
    project_id: Annotated[str | None, Query(alias="projectId")] = None,
    owner_id: Annotated[str | None, Query(alias="ownerId")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Job]:
    """Newest first."""
    return lifecycle.list_jobs(
        context, state=state, kind=kind, project_id=project_id, owner_id=owner_id, cursor=cursor, limit=limit
    )


def get_job(context: CurrentContext, job_id: JobId) -> Job:
    return lifecycle.get_job(context, job_id)


router.add_api_route("/jobs/{jobId}", get_job, route_class_override=PolledRoute)


@router.get("/jobs/{jobId}/events", response_model=Events, responses={200: {"content": {"text/event-stream": {}}}})
async def read_events(
    context: CurrentContext,
    request: Request,
    job_id: JobId,
    after: Annotated[int, Query(ge=0)] = 0,
    wait: Annotated[float, Query(ge=0, description=f"Seconds to wait for an event, up to {MAX_WAIT_SECONDS}.")] = 0,
    last_event_id: Annotated[int | None, Header(alias="Last-Event-ID", ge=0)] = None,
) -> Events | Response:
    """The events that follow `after`. With `Accept: text/event-stream`, a stream that ends when the job does."""
    watcher, after = state_of(request).watcher, after if last_event_id is None else last_event_id
    events, ended = await run_in_threadpool(lifecycle.follow_job, context, job_id, after)
    if "text/event-stream" in request.headers.get("accept", ""):
        return EventSourceResponse(_stream(context, watcher, job_id, after), headers={"X-Accel-Buffering": "no"})
    if wait and not events and not ended:
        await watcher.wait(job_id, after, min(wait, MAX_WAIT_SECONDS))
        events, _ = await run_in_threadpool(lifecycle.follow_job, context, job_id, after)
    return Events(events=events)


async def _stream(context: Context, watcher: Watcher, job_id: str, after: int) -> AsyncIterator[bytes]:
    # An error can no longer be sent as a status. The stream ends, and the reader meets it on reconnecting.
    with suppress(StilltrueError):
        while not watcher.closed:
            events, ended = await run_in_threadpool(lifecycle.follow_job, context, job_id, after)
            frames = (format_sse_event(data_str=event.model_dump_json(), id=str(event.sequence)) for event in events)
            yield b"".join(frames) or KEEPALIVE_COMMENT
            if ended:
                return
            after += len(events)
            await watcher.wait(job_id, after, _KEEPALIVE_SECONDS)


@router.post("/jobs/{jobId}/cancel")
def cancel_job(context: CurrentContext, job_id: JobId) -> Job:
    """After this answers 200 the job never has an artifact. 409 if it had already ended otherwise."""
    return lifecycle.cancel_job(context, job_id)


@router.post("/jobs/{jobId}/rerun", status_code=202)
def rerun_job(context: CurrentContext, job_id: JobId, rerun: Rerun | None = None) -> Job:
    """A new job with the same pinned inputs, for all of the projects or for those that failed."""
    return submit.rerun_job(context, job_id, rerun)


@router.get("/jobs/{jobId}/projects")
def get_job_projects(context: CurrentContext, job_id: JobId) -> JobProjects:
    """Each project's progress."""
    return lifecycle.job_projects(context, job_id)


@router.get("/jobs/{jobId}/input")
def get_job_input(context: CurrentContext, job_id: JobId) -> dict[str, Any]:
    """The inputs as they were pinned: what `inputDigest` is the digest of."""
    return dict(lifecycle.job_input(context, job_id))
