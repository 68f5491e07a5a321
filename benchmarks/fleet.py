"""How soon work resumes after a worker dies, and what a second worker adds. Needs Linux, for `taskset`."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.support import hanging
from tests.support.fleet import Fleet
from tests.support.processes import Postgres
from tests.support.repos import Repo

RUNS = 3
PROJECTS = 16


def seconds_to_resume(folder, postgres):
    """From SIGKILL, just after the lease was taken, until the other worker is parsing the same file."""
    repo = Repo(folder / "repo")
    repo.commit({"hang.py": hanging.HANGS})
    (markers := folder / "hung").mkdir()
    with Fleet(folder, postgres.create_database(), **{hanging.MARKERS: str(markers)}) as fleet:
        workers = [fleet.add_worker(), fleet.add_worker()]
        for worker in workers:
            worker.wait_until_started()
        fleet.submit([fleet.register(repo)])
        hanging.hung_groups(markers)
        started = time.perf_counter()
        next(worker for worker in workers if worker.entries("task_started")).kill()
        hanging.hung_groups(markers)
        return time.perf_counter() - started


def make_project(path, tag):
    """About 2 MB of Python that no other project shares, with a note that names something in every file."""
    body = "    total = sum(item.size * 2 for item in items if item.ready)\n" * 12
    files = {
        f"app/m{n}.py": "".join(f"def handle_{tag}_{n}_{k}(items):\n{body}    return total\n\n" for k in range(20))
        for n in range(120)
    }
    note = "".join(f"- `handle_{tag}_{n}_3` is in `app/m{n}.py`.\n" for n in range(120))
    repo = Repo(path)
    repo.commit(files | {"CLAUDE.md": note})
    return repo


def seconds_for_one_job(folder, postgres, repos, cores):
    """One check of every project, with cold caches. Start-up is left out, by a first job that is not timed."""
    with Fleet(folder, postgres.create_database()) as fleet:
        references = [{"projectId": fleet.register(repo), "notes": ["CLAUDE.md"]} for repo in repos]
        workers = [fleet.add_worker(core) for core in cores]
        for worker in workers:
            worker.wait_until_started()
        fleet.finish(fleet.submit(references[:2], "check"))
        started = time.perf_counter()
        job = fleet.finish(fleet.submit(references[2:], "check"), seconds=600)
        assert job["state"] == "succeeded", job
        return time.perf_counter() - started


def main():
    cores = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres:
        folder = Path(name)
        worst = max(seconds_to_resume(folder / f"resume-{run}", postgres) for run in range(RUNS))
        print(f"work resumes after a worker's death: worst of {RUNS} {worst:.1f} s (target: 15 s)")
        repos = [make_project(folder / f"project-{number}", f"p{number}") for number in range(PROJECTS + 2)]
        pairs = [
            [seconds_for_one_job(folder / f"scale-{run}-{count}", postgres, repos, cores[:count]) for count in (1, 2)]
            for run in range(RUNS)
        ]
        one, two = map(statistics.median, zip(*pairs, strict=True))
        print(f"two one-core workers against one: {one:.1f} s / {two:.1f} s = {one / two:.2f}x (target: 1.7x)")


if __name__ == "__main__":
    main()
