"""A real `stilltrue serve`."""

import hashlib
import json
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from service.context import local_context
from service.jobs.lifecycle import cancel_job, get_job, read_events
from service.projects.registry import add_project
from stilltrue.settings import Settings
from store import tasks
from store.database import POOL_SIZE
from store.packing import pack_artifact
from store.sweep import new_runner
from tests.support.api import follow, job_body, ok, refusal, submit, upload
from tests.support.cli import FORKED_COMMAND
from tests.support.forks import ANALYSTS
from tests.support.jobs import make_artifact, queue_job
from tests.support.processes import Postgres, wait_until
from tests.support.servers import Server

SSE = {"Accept": "text/event-stream"}


def frames(response):
    """Each event of a stream, checked against its id."""
    for line in response.iter_lines():
        if line.startswith("data: "):
            event = json.loads(line.removeprefix("data: "))
        elif line.startswith("id: "):
            assert int(line.removeprefix("id: ")) == event["sequence"]
            yield event


@pytest.mark.long
def test_a_reader_that_keeps_reconnecting_sees_no_gap_and_no_repeat(context, database, server):
    runner = new_runner()
    job_id, chance, seen = queue_job(context, projects=40, runner=runner), random.Random(7), []
    path = f"/v1/jobs/{job_id}/events"

    def work():
        while not (lease := tasks.claim(database, runner=runner, lease_seconds=600)).merges:
            tasks.finish_task(database, lease, b"")
            wait_until(lambda: len(seen) >= 2 * lease.position - 5)
        tasks.publish(database, lease, pack_artifact(make_artifact()))

    with ThreadPoolExecutor(1) as pool, server.http() as http:
        working = pool.submit(work)
        while not seen or seen[-1]["state"] != "succeeded":
            if chance.random() < 0.5:
                seen += ok(http.get(path, params={"after": len(seen), "wait": 30}))["events"][: chance.randint(1, 3)]
                continue
            with http.stream("GET", path, headers=SSE | {"Last-Event-ID": str(len(seen))}) as response:
                for event in frames(response):
                    seen.append(event)
                    if chance.random() < 0.4:
                        break
        working.result()
        assert seen == [event.to_wire() for event in read_events(context, job_id)]
        with http.stream("GET", path, headers=SSE) as response:
            assert list(frames(response)) == seen
        assert ok(http.get(path, params={"after": len(seen), "wait": 600}))["events"] == []


def test_open_streams_share_connections_and_do_not_keep_the_server_from_stopping(postgres, postgres_url, start_server):
    server = start_server(STILLTRUE_DATABASE_URL=postgres_url)
    with local_context(Settings(server.folder, postgres_url)) as context, server.http() as http, ExitStack() as stack:
        jobs = [queue_job(context, runner=new_runner()) for _ in range(2)]
        paths = [f"/v1/jobs/{job_id}/events" for job_id in jobs] * 40
        streams = [frames(stack.enter_context(http.stream("GET", path, headers=SSE))) for path in paths]
        assert {next(stream)["state"] for stream in streams} == {"queued"}
        connections = f"SELECT count(*) FROM pg_stat_activity WHERE datname = '{postgres_url.rpartition('/')[2]}'"
        assert postgres.execute(connections)[0][0] <= 2 * POOL_SIZE + 1
        cancel_job(context, jobs[0])
        assert [[event["state"] for event in stream] for stream in streams[::2]] == [["cancelled"]] * 40
        server.stop()
        assert [list(stream) for stream in streams[1::2]] == [[]] * 40
    assert server.process.returncode == 0
    assert "Traceback" not in server.output


def test_a_check_runs_and_its_evidence_is_accepted_again_unless_forged(sqlite_context, sample_repo, server):
    project_id = add_project(sqlite_context, sample_repo.path).project_id
    with server.http() as http:
        result = follow(http, submit(http, project_id, snapshots=[upload(http)])["jobId"])[-1]["result"]
        download = http.get(f"/v1/artifacts/{result['artifactId']}")
        assert hashlib.sha256(download.content).hexdigest() == result["digest"]
        finding = next(each for each in download.json()["findings"] if each["claim"]["text"] == "load_cfg")
        source = ok(http.get(f"/v1/artifacts/{result['artifactId']}/findings/{finding['id']}/source"))
        assert (finding["verdict"], source["match"].split("(")[0]) == ("holds", "def load_cfg")

        record = finding["evidence"][0]
        assert follow(http, submit(http, project_id, evidence=[record])["jobId"])[-1]["state"] == "succeeded"
        shifted = record["range"] | {"startByte": record["range"]["startByte"] + 1}
        for change in ({"symbol": "other"}, {"contentDigest": "0" * 64}, {"range": shifted}, {"revision": "1" * 40}):
            forged = job_body(project_id, evidence=[record | change])
            assert refusal(http.post("/v1/jobs", json=forged)) == (422, "forged_evidence"), change


@pytest.mark.long
def test_accepted_jobs_survive_a_killed_server(context, database, sample_project, start_server):
    server = start_server(STILLTRUE_LEASE_SECONDS="2", **{ANALYSTS: ""})
    # With its children frozen, the server claims tasks and finishes none.
    for child in (children := wait_until(psutil.Process(server.process.pid).children)):
        child.suspend()
    with server.http() as http:
        jobs = [submit(http, sample_project, project={"notes": ["CLAUDE.md"]})["jobId"] for _ in range(4)]
        wait_until(lambda: get_job(context, jobs[0]).state == "running")
        server.kill()
        for child in psutil.wait_procs(children, timeout=0)[1]:
            child.kill()
        assert any(get_job(context, job_id).state == "running" for job_id in jobs)
        del server.settings[ANALYSTS]  # only the first server's had to be its children
        server.start()
        histories = [follow(http, job_id) for job_id in jobs]
    assert {events[-1]["state"] for events in histories} == {"succeeded"}
    assert len({events[-1]["result"]["digest"] for events in histories}) == 1
    assert all([event["sequence"] for event in events] == list(range(1, len(events) + 1)) for events in histories)


@pytest.mark.long
def test_two_checks_and_a_server_start_on_one_new_database_at_once(database_url, sample_repo):
    command = [*FORKED_COMMAND, "check", "--format", "json"]
    checks = [subprocess.Popen(command, cwd=sample_repo.path, stdout=subprocess.PIPE) for _ in range(2)]
    with Server() as server, server.http() as http:
        printed = [check.communicate(timeout=120)[0] for check in checks]
        jobs = ok(http.get("/v1/jobs"))["items"]
    assert [check.returncode for check in checks] == [0, 0]
    assert [job["result"]["digest"] for job in jobs] == [hashlib.sha256(each).hexdigest() for each in printed]
    assert printed[0] == printed[1]


def test_without_a_token_the_server_makes_one_and_listens_on_loopback_only(start_server, home):
    server = start_server(STILLTRUE_TOKEN="")
    token = (home / "stilltrue/token").read_text().strip()
    with server.http(token) as http:
        assert ok(http.get("/v1/me"))["role"] == "operator"
    listening = [
        each.laddr.ip for each in psutil.Process(server.process.pid).net_connections() if each.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]
    wait_until(lambda: f"{server.url}/sign-in?code=" in server.output)
    assert token not in server.output
    second = subprocess.run(server.command(), capture_output=True, text=True, timeout=60)
    assert (second.returncode, "cannot_listen" in second.stderr) == (2, True)


@pytest.mark.long
@pytest.mark.needs_servers
def test_jobs_are_accepted_without_redis_and_refused_only_while_the_database_is_down(redis, sample_repo):
    redis.stop()
    settings = {"STILLTRUE_REDIS_URL": redis.url, "STILLTRUE_ALLOW_LOCAL_REMOTES": "1"}
    with (
        Postgres() as postgres,
        Server(STILLTRUE_DATABASE_URL=postgres.url(), **settings) as server,
        server.http() as http,
    ):
        project_id = ok(http.post("/v1/projects", json={"url": sample_repo.path.as_uri()}))["projectId"]
        job = submit(http, project_id)
        assert ok(http.get("/readyz")) == {"status": "ok", "redis": "down"}
        postgres.stop()
        for response in (http.get("/readyz"), http.post("/v1/jobs", json=job_body(project_id))):
            assert (refusal(response), "Retry-After" in response.headers) == ((503, "database_unavailable"), True)
            assert str(postgres.port) not in response.text
        assert http.get("/healthz").status_code == 200
        postgres.start()
        assert ok(http.get(f"/v1/jobs/{job['jobId']}")) == job


def test_behind_a_tls_proxy_at_any_address_the_session_cookie_is_secure(start_server):
    server = start_server(FORWARDED_ALLOW_IPS="192.0.2.1")
    answer = server.http().post("/sign-in", data={"token": server.token}, headers={"X-Forwarded-Proto": "https"})
    assert "Secure" in answer.headers["set-cookie"]


def test_a_rate_limit_of_zero_is_no_limit(start_server):
    assert start_server(STILLTRUE_REQUESTS_PER_MINUTE="0").http().get("/v1/me").status_code == 200
