"""Cancel-to-idle: from asking for a cancel until every process of a hung analysis is gone."""

import os
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from service.context import local_context
from service.jobs.lifecycle import cancel_job
from service.jobs.submit import submit_job
from service.projects.registry import add_project
from stilltrue.contract import JobRequest
from stilltrue.settings import Settings
from tests.support import hanging
from tests.support.fleet import Fleet
from tests.support.processes import Postgres
from tests.support.repos import Repo
from worker import analysts
from worker.background import background_work

RUNS = 20


def time_to_idle(submit, cancel, markers):
    """In milliseconds. The runs are staggered, to meet every phase of the worker's polling."""
    for run in range(RUNS):
        job_id = submit()
        processes = hanging.hung_groups(markers)
        time.sleep(run * 0.005)
        started = time.perf_counter()
        cancel(job_id)
        while hanging.survivors(processes):
            time.sleep(0.001)
        yield (time.perf_counter() - started) * 1000


def embedded(folder, repo, markers):
    os.environ[hanging.MARKERS] = str(markers)
    analysts._BOOT = hanging.analyst_boot()
    with (
        local_context(Settings(home=folder / "home")) as context,
        background_work(context.settings, context.database) as wake,
    ):
        request = JobRequest(kind="symbols", projects=[{"projectId": add_project(context, repo.path).project_id}])
        context = replace(context, wake=wake)
        return list(
            time_to_idle(lambda: submit_job(context, request).job_id, lambda job: cancel_job(context, job), markers)
        )


def across_processes(folder, repo, markers):
    with Postgres() as postgres, Fleet(folder, postgres.create_database()) as fleet:
        fleet.add_worker(**{hanging.MARKERS: str(markers)})
        project_id = fleet.register(repo)
        return list(time_to_idle(lambda: fleet.submit([project_id]), fleet.cancel, markers))


def main():
    for label, measure in (("in one process", embedded), ("over HTTP, to a fleet worker", across_processes)):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            repo = Repo(folder / "repo")
            repo.commit({"hang.py": hanging.HANGS})
            (folder / "hung").mkdir()
            times = measure(folder, repo, folder / "hung")
        median, worst = statistics.median(times), max(times)
        print(f"cancel-to-idle {label}: median {median:.0f} ms, worst of {RUNS} {worst:.0f} ms (target: 250 ms)")


if __name__ == "__main__":
    main()
