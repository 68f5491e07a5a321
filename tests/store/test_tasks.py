import subprocess
import sys

import pytest
from sqlalchemy import func, select, update

from service.jobs.lifecycle import cancel_job, get_job, job_projects, list_jobs, read_events
from store import tables, tasks
from store.inputs import load_results
from store.packing import pack_artifact
from store.retention import apply_retention
from store.sweep import new_runner, sweep
from tests.support.databases import context_of
from tests.support.jobs import LASTING, PASSING, complete_job, make_artifact, queue_job, reach_merge


def skip_backoff(database):
    """Returns the pause that was skipped."""
    with database.write() as connection:
        paused = select(func.max(tables.tasks.c.ready_at - tables.jobs.c.updated_at)).join(tables.jobs)
        pause = connection.scalar(paused)
        connection.execute(update(tables.tasks).values(ready_at=0))
    return pause


def test_a_job_runs_its_projects_and_then_merges(context, database):
    job_id = queue_job(context, projects=2)
    first, second = tasks.claim(database), tasks.claim(database)
    assert tasks.claim(database) is None
    assert tasks.finish_task(database, second, b"two", processed_files=7)
    assert tasks.claim(database) is None
    assert tasks.finish_task(database, first, b"one", processed_files=3)
    merge = tasks.claim(database)
    assert load_results(database, job_id) == [b"one", b"two"]
    packed = pack_artifact(make_artifact())
    assert tasks.publish(database, merge, packed)

    job, events = get_job(context, job_id), read_events(context, job_id)
    assert (job.state, job.result.digest) == ("succeeded", packed.digest)
    assert job.progress.to_wire() == {"completedProjects": 2, "totalProjects": 2, "processedFiles": 10}
    assert [event.sequence for event in events] == list(range(1, job.sequence + 1))
    assert (events[0].state, events[-1].state, events[-1].result) == ("queued", "succeeded", job.result)
    assert [(each.state, each.processed_files) for each in job_projects(context, job_id).projects] == [
        ("succeeded", 3),
        ("succeeded", 7),
    ]


def test_one_failed_project_still_reaches_the_merge(context, database):
    job_id = queue_job(context, projects=2)
    assert tasks.fail_task(database, tasks.claim(database), LASTING)
    reach_merge(database)
    failure = {"projectId": "p0", "code": "broken", "retryable": False, "message": LASTING.message}
    assert load_results(database, job_id) == [failure, b"result"]
    assert get_job(context, job_id).failures == [failure]


def test_a_job_fails_when_every_project_does(context, database):
    job_id = queue_job(context, projects=2)
    while lease := tasks.claim(database):
        tasks.fail_task(database, lease, LASTING)
    job = get_job(context, job_id)
    assert (job.state, job.result, len(job.failures)) == ("failed", None, 2)


def test_a_failed_merge_is_reported_for_every_project(context, database):
    job_id = queue_job(context, projects=2)
    tasks.fail_task(database, reach_merge(database), LASTING)
    job = get_job(context, job_id)
    assert (job.state, [failure["projectId"] for failure in job.failures]) == ("failed", ["p0", "p1"])


def test_retries_wait_longer_each_time_and_are_capped(context, database, monkeypatch):
    monkeypatch.setattr(tasks, "BACKOFF_SECONDS", 100)
    job_id, pauses = queue_job(context, timeout_ms=86_400_000), []
    for _ in range(tasks.MAX_ATTEMPTS):
        tasks.fail_task(database, tasks.claim(database), PASSING)
        assert tasks.claim(database) is None
        pauses.append(round(skip_backoff(database)))
    job = get_job(context, job_id)
    assert pauses[:-1] == [100, 200, 400, 800]
    assert (job.state, job.failures[0]["code"], job.failures[0]["retryable"]) == ("failed", "flaky", True)


def test_a_task_that_kills_every_worker_fails(context, database):
    job_id, attempts = queue_job(context), 0
    while tasks.claim(database, lease_seconds=-1):
        attempts += 1
        sweep(database)
    assert attempts == tasks.MAX_ATTEMPTS
    assert get_job(context, job_id).failures[0]["code"] == "worker_lost"


def test_handing_a_task_back_uses_up_no_attempt(context, database):
    job_id = queue_job(context)
    for _ in range(tasks.MAX_ATTEMPTS + 1):
        assert tasks.release(database, tasks.claim(database))
    complete_job(context)
    assert get_job(context, job_id).state == "succeeded"


def test_a_heartbeat_keeps_a_lease(context, database):
    queue_job(context)
    lease = tasks.claim(database, lease_seconds=-1)
    assert tasks.heartbeat(database, lease, lease_seconds=600)
    assert sweep(database) == 0
    assert tasks.is_held(database, lease)


@pytest.mark.parametrize("how", ["taken over", "cancelled"])
def test_a_lost_lease_can_change_nothing(context, database, how):
    job_id = queue_job(context)
    late = tasks.claim(database, lease_seconds=-1)
    if how == "cancelled":
        cancel_job(context, job_id)
    else:
        assert sweep(database) == 1
        assert tasks.claim(database).attempt == 2
    before = get_job(context, job_id)
    assert not tasks.is_held(database, late)
    assert not tasks.heartbeat(database, late)
    assert not tasks.report_progress(database, late, 5)
    assert not tasks.finish_task(database, late, b"late")
    assert not tasks.fail_task(database, late, LASTING)
    assert not tasks.release(database, late)
    assert not tasks.publish(database, late, pack_artifact(make_artifact()))
    assert get_job(context, job_id) == before


def test_progress_events_are_bounded_and_never_go_back(context, database, monkeypatch):
    monkeypatch.setattr(tasks, "PROGRESS_SECONDS", 0)
    monkeypatch.setattr(tasks, "MAX_PROGRESS_EVENTS", 10)
    job_id = queue_job(context)
    lease = tasks.claim(database)
    tasks.report_progress(database, lease, 20)
    tasks.release(database, lease)
    lease = tasks.claim(database)
    for files in range(100):
        assert tasks.report_progress(database, lease, files)
    tasks.finish_task(database, lease, b"", processed_files=100)
    counts = [event.progress.processed_files for event in read_events(context, job_id)]
    assert counts == sorted(counts)
    assert (counts[2], counts[-1]) == (20, 100)
    assert len(counts) <= 13


def test_a_small_job_does_not_wait_for_a_large_one_nor_starve_it(context, database):
    large = queue_job(context, projects=50)
    assert tasks.claim(database).job_id == large
    for _ in range(3):
        small = queue_job(context)
        assert {tasks.claim(database).job_id for _ in range(2)} == {large, small}


def test_workspaces_take_turns_however_many_jobs_one_has_queued(context, database):
    for _ in range(8):
        queue_job(context)
    tasks.claim(database)
    other = context_of(context, "ana", workspace="other")
    queue_job(other, projects=3)
    turns = [tasks.claim(database).owner.workspace_id for _ in range(6)]
    assert turns == [other.caller.workspace_id, "default"] * 3


def test_only_its_runner_takes_a_clis_job(context, database):
    runner = new_runner()
    job_id = queue_job(context, runner=runner)
    assert sweep(database) == 0
    assert tasks.claim(database) is None
    assert tasks.claim(database, runner=new_runner()) is None
    assert tasks.claim(database, runner=runner).job_id == job_id


def test_the_job_of_a_dead_cli_is_cancelled_without_a_server(context):
    script = "from store.sweep import new_runner; print(new_runner())"
    dead = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.strip()
    queue_job(context, runner=dead)
    assert [job.state for job in list_jobs(context).items] == ["cancelled"]


def test_the_job_of_a_silent_cli_on_another_machine_is_cancelled(context, database):
    job_id = queue_job(context, runner="elsewhere 1 0")
    sweep(database)
    assert get_job(context, job_id).state == "queued"
    tasks.keep_runner_alive(database, "elsewhere 1 0", lease_seconds=-1)
    sweep(database)
    assert get_job(context, job_id).state == "cancelled"


def test_retention_deletes_old_finished_jobs_and_nothing_else(context, database):
    queue_job(context)
    complete_job(context)
    waiting = queue_job(context)
    assert apply_retention(database, days=1) == 0
    assert apply_retention(database, days=0) == 1
    assert [job.job_id for job in list_jobs(context).items] == [waiting]
    with database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.artifact_chunks)) == 0
