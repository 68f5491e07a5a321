import asyncio
import json
import signal
import subprocess
from types import SimpleNamespace

import pytest
from redis import Redis

from tests.support import hanging
from tests.support.fleet import Fleet, Worker
from tests.support.hanging import HANGS, hung_groups, survivors
from tests.support.processes import Postgres, find_program, wait_until
from tests.support.repos import Repo
from worker.fleet import listening
from worker.waking import FUNCTION, MAX_WAITING, QUEUE, Waker


@pytest.fixture
def fleet(tmp_path, postgres_url):
    settings = {"STILLTRUE_LEASE_SECONDS": "3", "STILLTRUE_PARSE_SECONDS": "600", "STILLTRUE_REFRESH_SECONDS": "0.3"}
    with Fleet(tmp_path, postgres_url, **settings) as fleet:
        yield fleet


def remote(fleet, name, files=None):
    repo = Repo(fleet.folder / name)
    repo.head = repo.commit(files or {"a.py": f"def {name}(): pass\n"})
    return repo


def add_hanging_worker(fleet, **settings):
    """Returns it, and the folder of its markers."""
    markers = fleet.folder / f"hung-{len(fleet.workers)}"
    markers.mkdir()
    return fleet.add_worker(**{hanging.MARKERS: str(markers)}, **settings), markers


def symbols_of(fleet, job_id):
    job = fleet.finish(job_id)
    assert job["state"] == "succeeded", job
    return [record["symbol"] for record in json.loads(fleet.download(job))["symbols"]]


def test_one_jobs_projects_spread_over_workers_and_a_cancel_stops_them_all(fleet):
    (first, first_markers), (_, second_markers) = add_hanging_worker(fleet), add_hanging_worker(fleet)
    for worker in fleet.workers:  # one that is alone takes the second task while the first fetches
        worker.wait_until_started()
    job_id = fleet.submit([fleet.register(remote(fleet, name, {"a.py": HANGS})) for name in "ab"])
    processes = hung_groups(first_markers) + hung_groups(second_markers)
    assert fleet.cancel(job_id)
    wait_until(lambda: not survivors(processes), "the parsers to end")
    assert first.entries("task_started")[0]["jobId"] == job_id
    assert symbols_of(fleet, fleet.submit([fleet.register(remote(fleet, "later"))])) == ["later"]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def test_the_task_of_a_killed_frozen_or_stopped_worker_ends_there_and_resumes_elsewhere(fleet, fault):
    worker, markers = add_hanging_worker(fleet, STILLTRUE_DRAIN_SECONDS="0.2")
    job_id = fleet.submit([fleet.register(remote(fleet, "app", {"a.py": HANGS, "b.py": "def kept(): pass\n"}))])
    processes = hung_groups(markers)
    worker.process.send_signal(fault)
    fleet.add_worker()
    wait_until(lambda: not survivors(processes), "the parsers to end")
    assert symbols_of(fleet, job_id) == ["kept"]
    if fault == signal.SIGTERM:
        assert worker.process.wait(60) == 0
        assert worker.entries("task_failed")[0]["code"] == "worker_stopping"


def test_a_draining_worker_finishes_its_task_and_takes_no_other(fleet):
    worker, markers = add_hanging_worker(fleet, STILLTRUE_DRAIN_SECONDS="600")
    job_id = fleet.submit([fleet.register(remote(fleet, "app", {"a.py": HANGS}))])
    marker = wait_until(lambda: next(markers.iterdir(), None))
    parser = next(each for each in hung_groups(markers) if each.pid == int(marker.name))
    worker.process.terminate()
    wait_until(lambda: worker.entries("worker_draining"))
    parser.kill()  # the analysis goes on without that file
    assert worker.process.wait(60) == 0
    job = fleet.job(job_id)
    assert (job["state"], job["progress"]["completedProjects"], job["failures"]) == ("running", 1, [])


def test_jobs_run_while_redis_is_down_and_wake_ups_resume_afterwards(fleet):
    worker = fleet.add_worker().wait_until_started()
    project_id = fleet.register(remote(fleet, "app"))
    fleet.redis.stop()
    assert symbols_of(fleet, fleet.submit([project_id])) == ["app"]
    wait_until(lambda: worker.entries("redis_down"))
    fleet.redis.start()
    with Redis.from_url(fleet.redis.url) as connection:
        worker.process.send_signal(signal.SIGSTOP)
        job_id = fleet.submit([project_id])
        message_id = wait_until(lambda: connection.zrange(QUEUE, 0, 0))[0]
        assert json.loads(connection.get(b"arq:job:" + message_id))["f"] == FUNCTION
        worker.process.send_signal(signal.SIGCONT)
        wait_until(lambda: not connection.zcard(QUEUE), "the worker to read its messages")
    assert symbols_of(fleet, job_id) == ["app"]


def test_the_listener_ends_at_whichever_moment_it_is_told_to(redis):
    async def tasks_left_after(turns):
        async with listening(redis.url, SimpleNamespace(has_room=True)):
            for _ in range(turns):
                await asyncio.sleep(0)
        return asyncio.all_tasks() - {asyncio.current_task()}

    assert [turns for turns in range(60) if asyncio.run(tasks_left_after(turns))] == []


def test_wake_ups_that_nobody_reads_are_bounded(redis):
    with Waker(redis.url) as waker, Redis.from_url(redis.url) as connection:
        connection.zadd(QUEUE, {str(number): 1 for number in range(MAX_WAITING - 1)})
        wait_until(lambda: waker.wake() or connection.info("commandstats").get("cmdstat_zcard", {}).get("calls", 0) > 3)
        assert connection.zcard(QUEUE) == MAX_WAITING


def test_a_branch_that_moves_is_checked_again(fleet):
    fleet.add_worker()
    repo = remote(fleet, "app", {"CLAUDE.md": "Settings are read in `src/config.py`.\n", "src/config.py": "a = 1\n"})
    project_id = fleet.register(repo, recheck=["CLAUDE.md"])

    def verdicts_at(commit):
        runs = fleet.call("GET", f"/v1/projects/{project_id}/runs").json()["items"]
        return next((run["verdicts"] for run in runs if run["revision"] == commit), None)

    assert wait_until(lambda: verdicts_at(repo.head)) == {"holds": 1}
    moved = repo.commit({"src/config.py": None, "src/other.py": "import os\n"})
    assert wait_until(lambda: verdicts_at(moved)) == {"gone": 1}
    assert len(fleet.call("GET", "/v1/jobs").json()["items"]) == 2


def test_a_restored_backup_serves_its_artifacts_and_resumes_its_running_job(fleet, postgres, postgres_url):
    _, markers = add_hanging_worker(fleet)
    finished = fleet.finish(fleet.submit([fleet.register(remote(fleet, "done"))]))
    job_id = fleet.submit([fleet.register(remote(fleet, "app", {"a.py": HANGS, "b.py": "def kept(): pass\n"}))])
    hung_groups(markers)
    dump = subprocess.run([find_program("pg_dump"), "--format=custom", postgres_url], capture_output=True, check=True)
    url = postgres.create_database()
    subprocess.run([find_program("pg_restore"), f"--dbname={url}"], input=dump.stdout, check=True)
    with Fleet(fleet.folder / "restored", url) as restored:
        restored.add_worker()
        assert restored.download(finished) == fleet.download(finished)
        assert symbols_of(restored, job_id) == ["kept"]


def test_a_worker_that_starts_before_its_database_waits_for_it(tmp_path, redis):
    with Postgres() as postgres:
        settings = {"STILLTRUE_DATABASE_URL": postgres.create_database(), "STILLTRUE_REDIS_URL": redis.url}
        postgres.stop()
        worker = Worker(tmp_path / "worker", settings)
        try:
            wait_until(lambda: worker.entries("database_down"))
            postgres.start()
            worker.wait_until_started()
        finally:
            worker.kill()


def test_a_rerun_of_what_failed_gives_the_artifact_of_an_undisturbed_run(fleet):
    kept, lost = remote(fleet, "kept"), remote(fleet, "lost")
    projects = [fleet.register(kept), fleet.register(lost)]
    job_id = fleet.submit(projects)
    lost.path.rename(fleet.folder / "away")
    worker = fleet.add_worker()
    assert fleet.finish(job_id)["state"] == "partial"
    (fleet.folder / "away").rename(lost.path)

    again = fleet.call("POST", f"/v1/jobs/{job_id}/rerun", json={"projects": "failed"}).json()["jobId"]
    assert symbols_of(fleet, again) == ["kept", "lost"]
    analysed = {entry.get("projectId") for entry in worker.entries("task_started") if entry["jobId"] == again}
    assert analysed - {None} == {projects[1]}
    assert fleet.job(again)["result"]["digest"] == fleet.finish(fleet.submit(projects))["result"]["digest"]


def test_forged_evidence_for_a_project_known_by_url_is_refused_at_once(fleet):
    fleet.add_worker()
    project_id = fleet.register(remote(fleet, "app"))
    record = json.loads(fleet.download(fleet.finish(fleet.submit([project_id]))))["symbols"][0]
    body = {"version": 1, "projects": [{"projectId": project_id}]}
    fleet.call("POST", "/v1/jobs", json=body | {"evidence": [record]})
    refused = fleet.call("POST", "/v1/jobs", json=body | {"evidence": [record | {"symbol": "other"}]}, allow=[422])
    assert refused.json()["code"] == "forged_evidence"


def test_a_remote_that_cannot_be_fetched_is_named_in_the_log_and_tried_again_after_a_push(fleet):
    repo = remote(fleet, "app")
    blob = repo.git("rev-parse", "HEAD:a.py")
    (repo.git_dir / "objects" / blob[:2] / blob[2:]).unlink()
    project_id, worker = fleet.register(repo), fleet.add_worker()
    wait_until(lambda: worker.entries("prefetch"), "the fetch to fail")
    repo.git("branch", "pushed")
    entries = wait_until(lambda: worker.entries("prefetch")[1:] and worker.entries("prefetch"), "a second failure")
    assert {(entry["projectId"], entry["code"]) for entry in entries} == {(project_id, "remote_unreachable")}
