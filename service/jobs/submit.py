"""Accepting a job: everything that its result depends on is pinned here, or the request is refused."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from sqlalchemy import Connection

from service.context import Context
from service.jobs.evidence import verify_evidence
from service.jobs.lifecycle import get_job, job_from_row, job_input
from service.jobs.pinning import Pins, pin_projects
from service.projects.registry import clone_with
from stilltrue.contract import FINISHED_STATES, Job, JobRequest, ProjectReference, Rerun, SnapshotReference
from stilltrue.errors import StilltrueError
from stilltrue.notes import line_times
from stilltrue.pinned import (
    Origin,
    PinnedInput,
    PinnedLimits,
    PinnedSnapshot,
    pin_key,
)
from store import jobs as stored
from store.access import lock_owner
from store.database import AnyRow
from store.inputs import overlays_in
from store.note_versions import versions_of
from store.overlays import use_overlays
from store.owner import Owner
from store.packing import digest_of
from store.projects import get_projects
from store.snapshots import require_grants

_DATED_AT_ONCE = 50


def submit_job(
    context: Context,
    request: JobRequest,
    *,
    idempotency_key: str | None = None,
    runner: str | None = None,
    paths: Sequence[Path] | None = None,
) -> Job:
    """With a `runner`, the caller runs the job itself. `paths` names the clone to use for each of the projects."""
    context.caller.require("member")
    request_digest = digest_of(request.to_wire())
    with context.database.read() as connection:
        if repeat := stored.find_repeat(connection, context.caller, idempotency_key, request_digest):
            return job_from_row(repeat, context.caller)
    _check_references(request)
    pins = pin_projects(context, request.projects, paths)
    verify_evidence(context, request.evidence, {project["projectId"]: origin for project, origin, _ in pins})
    with context.database.read() as connection:
        snapshots = _pin_snapshots(connection, context.caller, request)
    return _accept(context, request, _without_repeats(pins), snapshots, runner, idempotency_key, request_digest)


def rerun_job(context: Context, job_id: str, rerun: Rerun | None = None, *, runner: str | None = None) -> Job:
    """A new job at the same commits. A project that could not be reached the first time is pinned now.

    A rerun of the failed projects takes over the others' results, so that its artifact is about all of them.
    """
    job = get_job(context, job_id)
    context.caller.require("member")
    pinned = job_input(context, job_id)
    if job.state not in FINISHED_STATES:
        raise StilltrueError("job_unfinished", "The job has not ended yet.", status=409)
    with context.database.read() as connection:
        tasks = stored.project_tasks(connection, job_id)
        projects = get_projects(connection, context.caller.workspace_id, {task.project_id for task in tasks})
    only_failed = rerun is not None and rerun.projects == "failed"
    if only_failed and not job.failures:
        raise StilltrueError("nothing_failed", "No project of the job failed.", status=409)
    request = _request_again(pinned)
    never_pinned = [task.state == "failed" and task.attempt == 0 for task in tasks]
    fresh = iter(pin_projects(context, [each for each, new in zip(request.projects, never_pinned, strict=True) if new]))
    pins = [
        next(fresh)
        if new
        else (pinned["projects"][task.position], _origin_now(context, task, projects[task.project_id].url), None)
        for task, new in zip(tasks, never_pinned, strict=True)
    ]
    continues = job_id if only_failed else None
    return _accept(context, request, _without_repeats(pins), pinned["snapshots"], runner, continues=continues)


def _origin_now(context: Context, task: AnyRow, url: str | None) -> Origin:
    clone = clone_with(context, task.project_id, task.revision, task.git_dir) if task.git_dir else None
    return Origin.at(clone or (None if url else task.git_dir), url)


def _accept(
    context: Context,
    request: JobRequest,
    pins: Pins,
    snapshots: list[PinnedSnapshot],
    runner: str | None,
    idempotency_key: str | None = None,
    request_digest: str = "",
    continues: str | None = None,
) -> Job:
    caller, limit = context.caller, context.settings.max_queued_jobs
    with context.database.write() as connection:
        lock_owner(connection, caller)
        if repeat := stored.find_repeat(connection, caller, idempotency_key, request_digest):
            return job_from_row(repeat, caller)
        if runner is None and stored.count_unfinished(connection, caller) >= limit:
            message = f"You have {limit} unfinished jobs, which is the limit. Wait for one, or cancel one."
            raise StilltrueError("too_many_jobs", message, status=429, retryable=True)
        grants = _grants(connection, caller, request)
        pinned = PinnedInput(
            version=1,
            kind=request.kind,
            projects=[project for project, _, _ in pins],
            snapshots=snapshots,
            evidence=request.evidence,
            limits=cast(PinnedLimits, request.limits.to_wire()),
        )
        use_overlays(connection, caller, overlays_in(pinned))
        new = stored.NewJob(
            pinned,
            [origin for _, origin, _ in pins],
            personal=not all(grant.shared for grant in grants),
            unpinned={position: error for position, (_, _, error) in enumerate(pins) if error},
            idempotency_key=idempotency_key,
            request_digest=request_digest,
            runner=runner,
            continues=continues,
        )
        job = job_from_row(stored.insert_job(connection, caller, new), caller)
    context.wake()
    return job


def _check_references(request: JobRequest) -> None:
    if request.kind == "symbols" and (request.snapshots or request.evidence):
        raise StilltrueError("invalid_request", "A symbols job takes no snapshots and no evidence.")
    named = [record["projectId"] for record in request.evidence]
    for snapshot in request.snapshots:
        named += snapshot.project_ids or []
    if outside := set(named) - {project.project_id for project in request.projects}:
        message = f"A snapshot or an evidence record names {min(outside)[:80]!r}, which is not a project of the job."
        raise StilltrueError("project_not_in_job", message)


def _without_repeats(pins: Pins) -> Pins:
    """Two names for one commit, such as a branch and its tag, are checked once, with the notes of both."""
    distinct = {pin_key(pin[0]): pin for pin in reversed(pins)}
    for project, _, _ in pins:
        if (kept := distinct[pin_key(project)][0]) is not project:
            kept["notes"] = list(dict.fromkeys(kept["notes"] + project["notes"]))
    return [pin for pin in pins if distinct[pin_key(pin[0])] is pin]


def _grants(connection: Connection, owner: Owner, request: JobRequest) -> list[AnyRow]:
    return require_grants(connection, owner, [(s.digest, s.document_id, s.source_id) for s in request.snapshots])


def _pin_snapshots(connection: Connection, owner: Owner, request: JobRequest) -> list[PinnedSnapshot]:
    project_ids = {project.project_id for project in request.projects}
    pairs = zip(request.snapshots, _grants(connection, owner, request), strict=True)
    snapshots = [_pinned_snapshot(reference, grant, project_ids) for reference, grant in pairs]
    dated = [snapshot for snapshot in snapshots if "writtenAt" in snapshot]
    for start in range(0, len(dated), _DATED_AT_ONCE):
        batch = dated[start : start + _DATED_AT_ONCE]
        versions = versions_of(connection, owner, {snapshot["documentId"] for snapshot in batch})
        for snapshot in batch:
            _date_lines(snapshot, versions.get(snapshot["documentId"], []))
    return snapshots


def _date_lines(snapshot: PinnedSnapshot, versions: Sequence[tuple[bytes, int]]) -> None:
    content = next((each for each, _ in versions if hashlib.sha256(each).hexdigest() == snapshot["digest"]), None)
    if len(versions) > 1 and content and (times := line_times(content, snapshot["writtenAt"], versions)):
        snapshot["lineTimes"] = times


def _pinned_snapshot(reference: SnapshotReference, grant: AnyRow, project_ids: set[str]) -> PinnedSnapshot:
    written = {} if grant.written_at is None else {"writtenAt": grant.written_at}
    discovered = {"discovered": True} if grant.host else {}
    pinned = cast(PinnedSnapshot, discovered | reference.to_wire() | {"name": grant.name} | written)
    for passage in pinned.get("passages", []):
        passage["projectIds"] = [project_id for project_id in passage["projectIds"] if project_id in project_ids]
    return pinned


def _request_again(pinned: PinnedInput) -> JobRequest:
    snapshots = [SnapshotReference.model_validate(snapshot, extra="ignore") for snapshot in pinned["snapshots"]]
    references = [ProjectReference.model_validate(project, extra="ignore") for project in pinned["projects"]]
    for each in references:
        each.repository_identity = None
    return JobRequest.model_validate({**pinned, "projects": references, "snapshots": snapshots})
