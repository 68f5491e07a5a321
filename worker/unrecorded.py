"""Work a job out in this process's analysts, with no store: the same tasks, and the same merge."""

import time
from collections.abc import Iterable

from stilltrue.artifact import Failure
from stilltrue.errors import StilltrueError
from stilltrue.pinned import JobInput
from store.packing import PackedArtifact
from worker.analysts import pool
from worker.calls import call
from worker.messages import Analyse, Answer, Merge, Request, Resources

_MERGE_SECONDS = 120.0


def work_out(
    job: JobInput, requests: Iterable[Analyse], resources: Resources, deadline: float
) -> tuple[PackedArtifact, list[tuple[int, int, int]]]:
    """With each project's files, cache hits and misses. A project that fails is not tried again."""
    answers: list[Answer] = []
    failures: list[Failure | None] = []
    for request in requests:
        project_id = request.task.project.project_id
        try:
            answers.append(_ask(resources, request, project_id, deadline))
            failures.append(None)
        except StilltrueError as error:
            failures.append(
                Failure(projectId=project_id, code=error.code, retryable=error.retryable, message=error.message)
            )
    if not answers and (first := failures[0]):
        raise StilltrueError(first["code"], first["message"], status=409)
    merge = Merge(job, failures, fetch_seconds=0, will_retry=False)
    results = (answer.decode(bytes) for answer in answers)
    merged = _ask(resources, merge, None, max(deadline, time.monotonic() + _MERGE_SECONDS), results)
    counts = [(answer.processed_files, answer.cache_hits, answer.cache_misses) for answer in answers]
    return merged.decode(PackedArtifact), counts


def _ask(
    resources: Resources, request: Request, subject: str | None, deadline: float, attachments: Iterable[bytes] = ()
) -> Answer:
    with pool.borrow(subject) as analyst:
        analyst.stop_at(deadline)
        try:
            return call(analyst, resources, request, attachments)
        except StilltrueError:
            if time.monotonic() >= deadline:
                raise StilltrueError("timeout", "The job's timeoutMs ran out.") from None
            raise
