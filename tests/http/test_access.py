import json
from dataclasses import replace

import pytest
from fastapi import Request, Response
from prometheus_client.parser import text_string_to_metric_families

from api.http import state
from api.http.guard import MAX_BODY_BYTES
from cli.root import run
from service.admin import access
from stilltrue.errors import StilltrueError
from store import tasks, tokens
from tests.support.api import job_body, ok, refusal, submit
from tests.support.databases import context_of
from tests.support.jobs import LASTING, complete_job, queue_job


@pytest.fixture
def plain(http_as, sqlite_context):
    return http_as(sqlite_context)


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        assert run(arguments) == 0, capsys.readouterr().err
        return capsys.readouterr().out.strip()

    return call


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def test_each_role_can_do_what_it_is_for_and_no_more(http, http_as, context, sample_project):
    member, reviewer = (http_as(context_of(context, role, role)) for role in ("member", "reviewer"))
    submit(member, sample_project)
    artifact_id = complete_job(context)
    own, taken, operators = (submit(each, sample_project)["jobId"] for each in (member, member, http))

    assert reviewer.get(f"/v1/artifacts/{artifact_id}").status_code == 200
    forbidden = [
        reviewer.post("/v1/jobs", json=job_body(sample_project)),
        reviewer.post("/v1/snapshots", json={"name": "a", "content": ""}),
        reviewer.post("/v1/overlays", json={}),
        reviewer.post(f"/v1/jobs/{own}/cancel"),
        reviewer.post(f"/v1/jobs/{own}/rerun"),
        member.post(f"/v1/jobs/{operators}/cancel"),
        member.delete(f"/v1/projects/{sample_project}"),
        member.post("/v1/projects", json={"url": "https://example.invalid/a/b"}),
    ]
    assert {refusal(response) for response in forbidden} == {(403, "forbidden")}
    assert ok(member.post(f"/v1/jobs/{own}/cancel"))["state"] == "cancelled"
    assert ok(http.post(f"/v1/jobs/{taken}/cancel"))["state"] == "cancelled"


def test_tokens_are_issued_listed_and_revoked_from_the_command_line(http, database, cli):
    cli("workspace", "add", "acme")
    cli("user", "add", "ana", "--workspace", "acme", "--role", "reviewer")
    issued = json.loads(cli("token", "add", "ana", "--workspace", "acme", "--format", "json"))
    second = cli("token", "add", "ana", "--workspace", "acme")
    me = ok(http.get("/v1/me", headers=bearer(issued["token"])))
    assert (me["name"], me["role"], [each["name"] for each in me["workspaces"]]) == ("ana", "reviewer", ["acme"])
    assert issued["tokenId"] in cli("token", "list", "--workspace", "acme")
    with database.read() as connection:
        assert issued["token"] not in repr(connection.exec_driver_sql("SELECT * FROM tokens").all())

    cli("token", "revoke", issued["tokenId"])
    assert refusal(http.get("/v1/me", headers=bearer(issued["token"]))) == (401, "unauthenticated")
    cli("user", "add", "ana", "--workspace", "acme", "--role", "member")
    assert ok(http.get("/v1/me", headers=bearer(second)))["role"] == "member"
    cli("user", "remove", "ana", "--workspace", "acme")
    assert http.get("/v1/me", headers=bearer(second)).status_code == 401
    assert run(["token", "add", "nobody"]) == run(["user", "remove", "operator"]) == 2


def test_an_expired_token_is_refused(http, context):
    with context.database.write() as connection:
        secret = tokens.issue_token(connection, context.caller, "bearer", seconds=-1).secret
    assert refusal(http.get("/v1/me", headers=bearer(secret))) == (401, "unauthenticated")


def test_a_user_switches_only_to_their_own_workspaces_with_their_role_there(http_as, context):
    other = context_of(context, "ana", "reviewer", "acme").caller.workspace_id
    ana, switch = http_as(context_of(context, "ana", "operator")), {"Stilltrue-Workspace": other}
    assert (ok(ana.get("/v1/me"))["role"], ok(ana.get("/v1/me", headers=switch))["role"]) == ("operator", "reviewer")
    assert refusal(http_as(context).get("/v1/me", headers=switch)) == (404, "unknown_workspace")


def test_the_first_token_is_kept_private_and_a_changed_one_replaces_the_old(sqlite_context):
    def start(token):
        return access.first_credential(replace(sqlite_context, settings=replace(sqlite_context.settings, token=token)))

    assert start(None) == start(None)
    assert sqlite_context.settings.token_file.stat().st_mode & 0o777 == 0o600
    assert start("old").caller.is_first_operator
    start("new")
    with pytest.raises(StilltrueError):
        access.authenticate(sqlite_context.database, "bearer", "old")


def test_a_link_starts_one_session_which_ends_with_its_token(plain, sqlite_context, cli):
    @plain.app.get("/test-sign-in")
    def sign_in(request: Request, response: Response, code: str):
        state.sign_in(request, response, code)

    secret = plain.headers.pop("Authorization").split()[1]
    credential = access.authenticate(sqlite_context.database, "bearer", secret)
    code = access.link_for(sqlite_context.database, credential)
    assert plain.get("/v1/me", headers=bearer(code)).status_code == 401
    assert "HttpOnly" in plain.get("/test-sign-in", params={"code": code}).headers["Set-Cookie"]
    assert plain.get("/test-sign-in", params={"code": code}).status_code == 401
    assert ok(plain.get("/v1/me"))["name"] == "operator"

    note = {"name": "a", "content": ""}
    assert ok(plain.post("/v1/snapshots", json=note, headers={"Origin": "http://127.0.0.1"}))
    for headers in ({}, {"Origin": "http://127.0.0.1:3000"}, {"Origin": "null"}):
        assert refusal(plain.post("/v1/snapshots", json=note, headers=headers)) == (403, "origin_not_allowed")
    cli("token", "revoke", credential.token_id)
    assert plain.get("/v1/me").status_code == 401


def test_the_server_answers_only_to_its_own_names(http_as, sqlite_context):
    settings = replace(sqlite_context.settings, allowed_hosts=("notes.example.invalid",))
    http = http_as(replace(sqlite_context, settings=settings))
    for host in ("localhost:8765", "[::1]:8765", "NOTES.example.invalid"):
        assert http.get("/v1/me", headers={"Host": host}).status_code == 200
    for host in ("other.example.invalid", "localhost.example.invalid", "127.0.0.1.example.invalid", "[", ""):
        assert refusal(http.get("/v1/me", headers={"Host": host})) == (403, "host_not_allowed")


def test_one_users_flood_is_slowed_and_others_are_not(http_as, sqlite_context):
    context = replace(sqlite_context, settings=replace(sqlite_context.settings, requests_per_minute=1))
    http, other = http_as(context), http_as(context_of(context, "ana"))
    ok(http.get("/v1/me"))
    refused = http.get("/v1/me")
    assert refusal(refused) == (429, "rate_limited")
    assert 0 < int(refused.headers["Retry-After"]) <= 60
    ok(other.get("/v1/me"))


def test_a_bad_body_is_refused_without_being_repeated(plain):
    cases = [
        (b'{"name": "a", "content": "hunter2"', 400, "invalid_json"),
        (b'{"name": "a", "content": "hunter2\\ud800"}', 400, "invalid_json"),
        (b'{"name": "a", "content": "hunter2\xff"}', 400, "invalid_json"),
        (b"[" * 100_000, 400, "invalid_json"),
        (b'{"name": "a", "content": ["hunter2"]}', 422, "invalid_request"),
        (b'{"content": "hunter2"}', 422, "invalid_request"),
        (b'{"name": "a", "content": "", "text": "hunter2"}', 422, "unknown_field"),
        (b'{"version": 2, "name": "a", "content": "hunter2"}', 422, "unsupported_version"),
        (b" " * (MAX_BODY_BYTES + 1), 413, "body_too_large"),
        (iter([b" " * MAX_BODY_BYTES, b"{}"]), 413, "body_too_large"),
    ]
    for body, *expected in cases:
        response = plain.post("/v1/snapshots", content=body, headers={"Content-Type": "application/json"})
        assert list(refusal(response)) == expected
        assert "hunter2" not in response.text
    assert refusal(plain.post("/v1/jobs", data={"a": "b"})) == (415, "unsupported_media_type")
    assert refusal(plain.get("/v1/jobs/%00")) == (422, "invalid_request")
    assert refusal(plain.get("/v1/nothing")) == (404, "not_found")
    assert refusal(plain.put("/v1/jobs")) == (405, "method_not_allowed")


def test_metrics_count_the_queue_and_what_has_ended(http, http_as, context, database):
    queue_job(context, projects=2)
    tasks.fail_task(database, tasks.claim(database), LASTING)
    tasks.finish_task(database, tasks.claim(database), b"", cache_hits=5, cache_misses=2)
    complete_job(context, state="partial")
    queue_job(context, projects=3)
    families = text_string_to_metric_families(http.get("/metrics").text)
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert values["stilltrue_tasks", "queued"] == 3
    assert values["stilltrue_queue_age_seconds",] > 0
    assert values["stilltrue_jobs_finished_total", "partial"] == values["stilltrue_job_duration_seconds_count",] == 1
    assert values["stilltrue_failures_total", "broken"] == 1
    assert values["stilltrue_cache_lookups_total", "hit"] == 5
    assert http_as(context_of(context, "ana", "operator", "acme")).get("/metrics").status_code == 403
