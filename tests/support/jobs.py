"""Jobs and artifacts for tests of the store and its doors, with the test in the worker's place."""

from stilltrue.errors import StilltrueError
from stilltrue.pinned import Origin
from store import jobs, tasks
from store.inputs import load_input
from store.packing import digest_of, pack_artifact
from tests.support.findings import artifact, finding

COMMIT = "c" * 40
LASTING = StilltrueError("broken", "It will fail again.")
PASSING = StilltrueError("flaky", "It may work next time.", retryable=True)


def queue_job(context, projects=1, runner=None, timeout_ms=60_000, overlay=None, snapshots=(), url=None):
    """Returns the id of a job whose projects exist nowhere."""
    pinned = {
        "version": 1,
        "kind": "check",
        "projects": [
            {"projectId": f"p{n}", "repositoryIdentity": f"r{n}", "revision": COMMIT, "branches": {}, "notes": []}
            | ({"workingTreeDigest": overlay} if overlay else {})
            for n in range(projects)
        ],
        "snapshots": list(snapshots),
        "evidence": [],
        "limits": {"maxFiles": 10, "maxBytes": 1000, "timeoutMs": timeout_ms},
    }
    new = jobs.NewJob(pinned, [Origin(url=url)] * projects, runner=runner)
    with context.database.write() as connection:
        return jobs.insert_job(connection, context.caller, new).id


def make_finding(number, *, note="CLAUDE.md", kind="symbol", text=None, **fields):
    """One of many that differ by their number."""
    made = finding(text or f"näme_{number}", line=number + 1, verdict="holds", note=note, kind=kind)
    return made | {"id": f"{number:016x}", "projectId": "p0", "revision": COMMIT} | fields


def make_artifact(findings=(), **fields):
    return artifact() | {"projects": [], "findings": list(findings)} | fields


def reach_merge(database):
    """Finishes the projects of the only queued job, and returns the lease on its merging task."""
    while not (lease := tasks.claim(database)).merges:
        tasks.finish_task(database, lease, b"result")
    return lease


def complete_job(context, findings=(), **fields):
    """Publishes the only queued job, and returns the artifact's id."""
    lease = reach_merge(context.database)
    job = load_input(context.database, lease.job_id)
    made = make_artifact(findings, input=job.input, inputDigest=digest_of(job.input), **fields)
    assert tasks.publish(context.database, lease, pack_artifact(made))
    with context.database.read() as connection:
        return jobs.get_job(connection, context.caller.workspace_id, lease.job_id).artifact_id
