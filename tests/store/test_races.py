"""Each racer has a `Database` of its own, as a process would, so that only the database's locks order them."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import select

from service.jobs.lifecycle import cancel_job, get_job, list_jobs, read_events
from service.jobs.submit import submit_job
from service.notes.snapshots import erase_snapshot, grant_snapshot
from service.projects.registry import add_project
from stilltrue.contract import FINISHED_STATES, JobRequest
from stilltrue.errors import StilltrueError
from store import tables, tasks
from store.packing import pack_artifact
from store.schema import open_database
from store.sweep import sweep
from tests.support.jobs import make_artifact, queue_job, reach_merge
from tests.support.repos import Repo


@pytest.fixture
def race(context):
    """Runs each function with its own context, all at once. A refusal is returned as its code."""
    caller = replace(context.caller, local=False)
    racers = [replace(context, caller=caller, database=open_database(context.settings.database_url)) for _ in range(4)]
    chance = random.Random(2)

    def run(*functions):
        start = threading.Barrier(len(functions))

        def go(function, racer, head_start):
            start.wait()
            time.sleep(head_start)
            try:
                return function(racer)
            except StilltrueError as error:
                return error.code

        return list(pool.map(go, functions, racers, [chance.random() / 500 for _ in functions]))

    with ThreadPoolExecutor(len(racers)) as pool:
        yield run
    for racer in racers:
        racer.database.close()


@pytest.fixture
def request_body(context, tmp_path):
    Repo(tmp_path).commit({"a.py": ""})
    return {"projects": [{"projectId": add_project(context, tmp_path).project_id}]}


def assert_gapless(context, job_id):
    events = read_events(context, job_id)
    assert [event.sequence for event in events] == list(range(1, get_job(context, job_id).sequence + 1))
    assert not FINISHED_STATES.intersection(event.state for event in events[:-1])


def test_no_artifact_follows_an_accepted_cancel(context, database, race):
    packed, outcomes = pack_artifact(make_artifact()), Counter()
    for _ in range(200):
        job_id = queue_job(context)
        lease = reach_merge(database)
        cancelled, published, _ = race(
            lambda racer, job_id=job_id: cancel_job(racer, job_id).state,
            lambda racer, lease=lease: tasks.publish(racer.database, lease, packed),
            lambda racer, lease=lease: tasks.heartbeat(racer.database, lease),
        )
        with database.read() as connection:
            stored = connection.scalars(select(tables.artifacts.c.id).where(tables.artifacts.c.job_id == job_id)).all()
        outcomes[cancelled, published, get_job(context, job_id).state, len(stored)] += 1
        assert_gapless(context, job_id)
    assert set(outcomes) == {("cancelled", False, "cancelled", 0), ("job_finished", True, "succeeded", 1)}


def test_workers_that_share_a_job_run_each_task_once_and_merge_once(context, race):
    def work(racer):
        positions = []
        while lease := tasks.claim(racer.database):
            positions.append(lease.position)
            if not lease.merges:
                assert tasks.finish_task(racer.database, lease, b"", processed_files=1)
        return positions

    for _ in range(5):
        job_id = queue_job(context, projects=12)
        assert sorted(position for each in race(work, work, work, work) for position in each) == list(range(13))
        assert get_job(context, job_id).progress.processed_files == 12
        assert_gapless(context, job_id)


def test_a_takeover_and_a_late_worker_never_both_win(context, database, race):
    def take_over(racer):
        sweep(racer.database)
        lease = tasks.claim(racer.database)
        return bool(lease and not lease.merges and tasks.finish_task(racer.database, lease, b"new"))

    for _ in range(30):
        job_id = queue_job(context)
        late = tasks.claim(database, lease_seconds=-1)
        wins = race(take_over, take_over, lambda racer, late=late: tasks.finish_task(racer.database, late, b"late"))
        assert wins.count(True) == 1
        assert cancel_job(context, job_id).progress.completed_projects == 1
        assert_gapless(context, job_id)


def test_one_idempotency_key_makes_one_job(context, race, request_body):
    for key in "abcde":
        submit = [lambda racer, key=key: submit_job(racer, JobRequest(**request_body), idempotency_key=key).job_id]
        assert len(set(race(*submit * 4))) == 1
    assert len(list_jobs(context).items) == 5


def test_no_job_outlives_the_erasure_of_its_snapshot(context, race, request_body):
    for number in range(20):
        note = grant_snapshot(context, b"note %d" % number, name="note.md")
        request = JobRequest(**request_body, snapshots=[note])
        submit_job(context, request)
        race(lambda racer, r=request: submit_job(racer, r), lambda racer, n=note: erase_snapshot(racer, n.digest))
        assert not list_jobs(context, state=["queued", "running"]).items
