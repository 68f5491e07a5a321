"""Submit jobs, follow them, and download what they publish."""

import hashlib
import json
import time
import uuid
from collections.abc import Callable, Iterator
from typing import TypeVar

from stilltrue.artifact import Artifact
from stilltrue.client.transport import Transport, segment
from stilltrue.contract import FINISHED_STATES, Event, Events, Job, JobKind, JobRequest, JobState, Page, Rerun, SetAside
from stilltrue.errors import StilltrueError
from stilltrue.pinned import FETCH_SECONDS
from stilltrue.results import result_of

T = TypeVar("T")

_LONG_POLL_SECONDS = 20
_SUBMIT_PATIENCE = 5.0
_FOLLOW_PATIENCE = 120.0


class JobCalls(Transport):
    def submit(self, request: JobRequest, *, idempotency_key: str | None = None) -> Job:
        """There is always a key, so sending it again after a lost answer cannot make a second job."""
        headers = {"Idempotency-Key": idempotency_key or uuid.uuid4().hex}
        return _retrying(lambda: self.call(Job, "POST", "/v1/jobs", body=request, headers=headers), _SUBMIT_PATIENCE)

    def get_job(self, job_id: str) -> Job:
        return self.call(Job, "GET", f"/v1/jobs/{segment(job_id)}")

    def list_jobs(
        self,
        *,
        state: JobState | None = None,
        kind: JobKind | None = None,
        project_id: str | None = None,
        cursor: str | None = None,
        limit: int = 50,
    ) -> Page[Job]:
        """Newest first."""
        query = {"state": state, "kind": kind, "projectId": project_id, "cursor": cursor, "limit": limit}
        return self.call(Page[Job], "GET", "/v1/jobs", query=query)

    def read_events(self, job_id: str, after: int = 0, *, wait: float = 0) -> list[Event]:
        """With `wait`, the server holds the call for that many seconds while there is nothing new."""
        path = f"/v1/jobs/{segment(job_id)}/events"
        return self.call(Events, "GET", path, query={"after": after, "wait": wait}, wait=wait).events

    def follow(self, job_id: str, after: int = 0, *, patience: float = _FOLLOW_PATIENCE) -> Iterator[Event]:
        """Each event after `after`, once and in order, until the job ends. Outlasts an outage of `patience` seconds."""

        def next_events() -> list[Event]:
            return self.read_events(job_id, after, wait=_LONG_POLL_SECONDS)

        while True:
            events = _retrying(next_events, patience)
            for event in events:
                yield event
                if event.state in FINISHED_STATES:
                    return
                after = event.sequence
            if not events:
                job = _retrying(lambda: self.get_job(job_id), patience)
                if job.state in FINISHED_STATES and job.sequence <= after:
                    return

    def wait(self, job_id: str, on_event: Callable[[Event], None] = lambda _: None) -> Job:
        """The job once it has ended."""
        for event in self.follow(job_id):
            on_event(event)
        return _retrying(lambda: self.get_job(job_id), _FOLLOW_PATIENCE)

    def cancel(self, job_id: str) -> Job:
        return self.call(Job, "POST", f"/v1/jobs/{segment(job_id)}/cancel")

    def rerun(self, job_id: str, *, only_failed: bool = False) -> Job:
        body = Rerun(projects="failed" if only_failed else "all")
        return self.call(Job, "POST", f"/v1/jobs/{segment(job_id)}/rerun", body=body)

    def download(self, job: Job) -> bytes:
        """The bytes of the job's artifact, refused unless they have the digest that the job names."""
        result = result_of(job)
        path = f"/v1/artifacts/{segment(result.artifact_id)}"
        content = _retrying(lambda: self.request("GET", path).content, _SUBMIT_PATIENCE)
        if hashlib.sha256(content).hexdigest() != result.digest:
            raise StilltrueError("digest_mismatch", "The download does not have the artifact's digest.", status=502)
        return content

    def artifact(self, job: Job) -> Artifact:
        artifact: Artifact = json.loads(self.download(job))
        return artifact

    def list_set_aside(
        self, artifact_id: str, project_id: str, *, revision: str | None = None, working_tree_digest: str | None = None
    ) -> SetAside:
        """What the project's settings, baseline and comments set aside. The server may first have to fetch them."""
        query = {"projectId": project_id, "revision": revision, "workingTreeDigest": working_tree_digest}
        path = f"/v1/artifacts/{segment(artifact_id)}/set-aside"
        return self.call(SetAside, "GET", path, query=query, wait=FETCH_SECONDS)


def _retrying(call: Callable[[], T], patience: float) -> T:
    pause, deadline = 0.1, None
    while True:
        try:
            return call()
        except StilltrueError as error:
            deadline = deadline or time.monotonic() + patience
            if not error.retryable or time.monotonic() + pause > deadline:
                raise
        time.sleep(pause)
        pause = min(pause * 2, 2.0)
