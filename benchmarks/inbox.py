"""Opening and filtering the Inbox of a job with 50,000 findings, against one with 50, through a real server."""

import hashlib
import random
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.findings import report
from service.context import local_context
from service.inbox.listing import summarise_inbox
from service.jobs.submit import submit_job
from service.notes.snapshots import grant_snapshot
from service.projects.registry import add_project
from stilltrue.contract import JobRequest
from stilltrue.settings import Settings
from tests.support.jobs import complete_job, make_finding
from tests.support.repos import Repo
from tests.support.servers import Server

RUNS = 40
LINES = 100
# An entry's text, and the name in it that is checked.
ENTRIES = {
    "each on other code": ("- Step {0} of the work is done by `name_{0}`.\n", "name_{0}"),
    "all in conflict": ("- The work is done by `run` in {0} steps.\n", "run"),
    "all the same": ("- The work is done by `run`.\n", "run"),
}


def publish(context, project_id, count, entry=ENTRIES["each on other code"]):
    """A note for every 100 findings and a commit for every 200. Four in five hold; the rest lie scattered."""
    chance, findings, snapshots = random.Random(1), [], []
    for start in range(0, count, LINES):
        numbers, name = range(start, min(start + LINES, count)), f"notes/{start // LINES}.md"
        content = "".join(entry[0].format(number) for number in numbers).encode()
        snapshots.append(grant_snapshot(context, content, name=name))
        for number in numbers:
            stale = {"verdict": chance.choice(["gone", "moved"]), "severity": "error"}
            stale["since"] = f"{chance.randrange(count // 200 + 1):040x}"
            fields = {"note": name, "text": entry[1].format(number), "projectId": project_id}
            findings.append(make_finding(number, **fields, **(stale if chance.random() < 0.2 else {})))
            findings[-1]["claim"] |= {"line": number - start + 1, "snapshotDigest": hashlib.sha256(content).hexdigest()}
    job_id = submit_job(context, JobRequest(projects=[{"projectId": project_id}], snapshots=snapshots)).job_id
    complete_job(context, findings)
    return job_id


def seconds_to_sort(context, job_id):
    started = time.process_time()
    summarise_inbox(context, job_id)
    return time.process_time() - started


def compare_sorting(context, project_id, sizes=(5_000, 50_000)):
    for name, entry in ENTRIES.items():
        small, large = (seconds_to_sort(context, publish(context, project_id, count, entry)) for count in sizes)
        print(
            f"finding candidates, entries {name}: {small:.2f} s to {large:.2f} s of CPU = {large / small:.1f}x "
            f"(target: as its findings, {sizes[1] / sizes[0]:.0f}x)"
        )


def milliseconds(http, job_id, paths):
    started = time.perf_counter()
    for path in paths:
        http.get(f"/v1/{path}&jobId={job_id}").raise_for_status()
    return (time.perf_counter() - started) * 1000


def main():
    with tempfile.TemporaryDirectory() as home:
        repo = Repo(Path(home) / "project")
        repo.commit({})
        with local_context(Settings(Path(home))) as context:
            project_id = add_project(context, repo.path).project_id
            compare_sorting(context, project_id)
            job_ids = [publish(context, project_id, count) for count in (50, 50_000)]
        screens = {
            "opening, with its summary": ["inbox?limit=50", "inbox/summary?"],
            "grouped by commit": ["inbox?groupBy=commit"],
            "by note": ["inbox?note=notes/0.md"],
            "by commit": [f"inbox?since={0:040x}"],
            "by verdict and project": [f"inbox?verdict=gone&projectId={project_id}"],
        }
        with Server(STILLTRUE_HOME=home) as server, server.http() as http:
            for name, paths in screens.items():
                runs = [[milliseconds(http, job_id, paths) for job_id in job_ids] for _ in range(RUNS)]
                report(name, *map(statistics.median, zip(*runs, strict=True)))


if __name__ == "__main__":
    main()
