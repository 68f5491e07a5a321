import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest

from service.jobs.lifecycle import cancel_job, get_job, list_jobs
from service.jobs.submit import submit_job
from service.projects.registry import add_project
from stilltrue.contract import JobRequest
from store.artifacts import find_artifact, stream_artifact
from store.counters import read_counters
from store.sweep import new_runner
from tests.support import hanging
from tests.support.fleet import ROOT
from tests.support.hanging import HANGS, hung_groups, survivors
from tests.support.processes import wait_until
from tests.support.repos import Repo
from worker.analysts import pool
from worker.background import background_work
from worker.cache import wipe_cache
from worker.embedded import run_job


@pytest.fixture
def context(sqlite_context):
    return replace(sqlite_context, settings=replace(sqlite_context.settings, parse_seconds=600))


@pytest.fixture
def sound(tmp_path):
    repo = Repo(tmp_path / "sound")
    modules = {f"m{n}.py": f"# é\r\ndef f{n}(): pass\r\n" + "#" * 20_000 for n in range(20)}
    repo.commit(modules | {"CLAUDE.md": "`f1` is in `m1.py`, and `f2` in `m2.py`.\n"})
    repo.commit({"m2.py": None})
    return repo


@pytest.fixture
def hangs(tmp_path, hung):
    repo = Repo(tmp_path / "hangs")
    repo.commit({"hang.py": HANGS, "b.py": "def kept(): pass\n"})
    return repo


def submit(context, *repos, kind="symbols", own=True, **limits):
    notes = ["CLAUDE.md"] if kind == "check" else []
    projects = [{"projectId": add_project(context, repo.path).project_id, "notes": notes} for repo in repos]
    request = JobRequest.model_validate({"kind": kind, "projects": projects, "limits": limits})
    return submit_job(context, request, runner=new_runner() if own else None).job_id


def run(context, job_id, on_event=lambda _: None, **settings):
    run_job(replace(context.settings, **settings), context.database, job_id, on_event)
    return get_job(context, job_id)


def download(context, job):
    with context.database.read() as connection:
        artifact = find_artifact(connection, context.caller, job.result.artifact_id)
    return b"".join(stream_artifact(context.database, artifact))


@pytest.mark.long
@pytest.mark.parametrize(("kind", "records"), [("symbols", "symbols"), ("check", "findings")])
def test_bytes_are_the_same_cold_cached_damaged_and_on_one_core_or_two(context, sound, kind, records, new_analysts):
    def artifact(cores):
        pool.close_idle()
        return download(context, run(context, submit(context, sound, kind=kind), cores=cores))

    cold = artifact(cores=1)
    assert json.loads(cold)[records]
    assert artifact(cores=1) == cold
    with context.database.read() as connection:
        assert read_counters(connection)["cache"]["hit"] > 0
    for path in context.settings.cache_dir.iterdir():
        path.write_bytes(b"damaged" * 1000)
    assert artifact(cores=2) == cold
    wipe_cache(context.settings.cache_dir)
    assert artifact(cores=2) == cold


def test_the_caller_sees_every_event_once(context, sound):
    events = []
    job = run(context, submit(context, sound), events.append)
    assert [event.sequence for event in events] == list(range(1, job.sequence + 1))
    assert (events[0].state, events[-1].state, events[-1].result) == ("queued", "succeeded", job.result)
    assert job.progress.processed_files == 19


def test_a_project_that_fails_leaves_the_rest_and_a_job_with_no_other_fails(context, sound, tmp_path):
    lost = Repo(tmp_path / "lost")
    lost.commit({"a.py": ""})
    both, alone = submit(context, lost, sound), submit(context, lost)
    shutil.rmtree(lost.path)
    artifact = json.loads(download(context, run(context, both)))
    assert (artifact["state"], len(artifact["projects"]), len(artifact["symbols"])) == ("partial", 1, 19)
    assert [failure["code"] for failure in artifact["failures"]] == ["repository_unavailable"]
    job = run(context, alone)
    assert (job.state, job.result) == ("failed", None)


def test_cancel_ends_a_parser_that_never_returns_and_leaves_no_orphan(context, hangs, hung):
    job_id = submit(context, hangs)
    with ThreadPoolExecutor() as threads:
        running = threads.submit(run, context, job_id)
        processes = hung_groups(hung)
        cancel_job(context, job_id)
        job = running.result()
    assert (job.state, job.result) == ("cancelled", None)
    assert len(processes) >= 3
    wait_until(lambda: not survivors(processes), "the group to end")


@pytest.mark.long
def test_its_deadline_ends_a_parser_that_never_returns_and_costs_only_that_file(context, hangs, hung):
    artifact = json.loads(download(context, run(context, submit(context, hangs), parse_seconds=1)))
    assert (artifact["state"], [record["symbol"] for record in artifact["symbols"]]) == ("partial", ["kept"])
    assert artifact["projects"][0]["coverage"]["skipped"] == [
        {"path": "hang.py", "reason": "parser_deadline", "hides": "claim"}
    ]
    assert [psutil.pid_exists(int(marker.name)) for marker in hung.iterdir()] == [False]


def test_a_timeout_fails_the_project_that_is_still_running(context, hangs):
    job = run(context, submit(context, hangs, timeoutMs=300))
    assert (job.state, [(each["code"], each["retryable"]) for each in job.failures]) == ("failed", [("timeout", False)])


@pytest.mark.long
def test_a_task_whose_analyst_is_killed_runs_again(context, hangs, hung, new_analysts):
    job_id = submit(context, hangs)
    with ThreadPoolExecutor() as threads:
        running = threads.submit(run, context, job_id)
        processes = hung_groups(hung)
        hung.rmdir()
        next(each for each in processes if each.parent() == psutil.Process()).kill()
        assert running.result().state == "succeeded"
    wait_until(lambda: not survivors(processes), "the group to end")


@pytest.mark.long
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_command_that_is_interrupted_or_killed_leaves_no_orphan_and_a_cancelled_job(context, hangs, hung, ending):
    command = [sys.executable, "-m", hanging.__name__, "symbols", str(hangs.path)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        processes = hung_groups(hung)
        wait_until(lambda: list_jobs(context, state="running").items, "the job, which the analysis does not wait for")
        process.send_signal(ending)
    wait_until(lambda: not survivors(processes), "the group to end")
    assert [job.state for job in list_jobs(context).items] == ["cancelled"]


def test_a_server_that_stops_hands_its_task_to_the_next(context, hangs, hung):
    job_id = submit(context, hangs, own=False)
    with background_work(context.settings, context.database):
        processes = hung_groups(hung)
    wait_until(lambda: not survivors(processes), "the group to end")
    assert get_job(context, job_id).state == "running"
    hung.rmdir()
    with background_work(context.settings, context.database):
        assert wait_until(lambda: get_job(context, job_id).result)


@pytest.mark.long
def test_work_stops_when_the_lease_runs_out_while_the_database_is_stuck(context, hangs, hung):
    submit(context, hangs, own=False)
    with background_work(replace(context.settings, lease_seconds=2), context.database):
        processes = hung_groups(hung)
        with context.database.write():
            wait_until(lambda: not survivors(processes), "the group to end")


def test_a_linked_worktree_is_analysed_through_its_git_file(context, sound, tmp_path):
    sound.git("worktree", "add", "--quiet", "--detach", str(tmp_path / "linked"), "HEAD~")
    request = JobRequest(kind="symbols", projects=[{"projectId": add_project(context, sound.path).project_id}])
    job = run(context, submit_job(context, request, runner=new_runner(), paths=[tmp_path / "linked"]).job_id)
    assert len(json.loads(download(context, job))["symbols"]) == 20
