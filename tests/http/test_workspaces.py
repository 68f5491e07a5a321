"""These walk the whole route table, so that a new route is covered without being named here."""

import re
from dataclasses import replace
from functools import cache

import pytest

from api.http.app import OPEN_PATHS, create_app
from service.projects.registry import add_project
from stilltrue.settings import Settings
from tests.support.api import job_body, ok, refusal, upload
from tests.support.databases import context_of


@cache
def described():
    """The routes are the same in every application, and describing them takes longer than calling them."""
    return create_app(Settings.from_environment(), None).openapi()


def operations():
    """Those that change least come first, so that the owner still finds what the later ones name."""
    table = [(method.upper(), path, each) for path, by in described()["paths"].items() for method, each in by.items()]
    return sorted(table, key=lambda entry: (entry[0] != "GET", entry[0] == "DELETE", entry[1]))


def call(http, method, path, operation, owned):
    """Fills in what the route requires. A route that requires a new field of its body needs a value here."""
    values = owned | {"action": "dismiss", "expectedVersion": 1, "form": "adr", "scope": "project"}
    query = {
        each["name"]: values[each["name"]]
        for each in operation.get("parameters", [])
        if each["in"] == "query" and each["required"]
    }
    body = None
    if operation.get("requestBody", {}).get("required"):
        name = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        body = {field: values[field] for field in described()["components"]["schemas"][name].get("required", [])}
    return http.request(method, path.format(**owned), params=query, json=body)


@pytest.fixture(params=["another user", "the same user"])
def stranger(request, http_as, context):
    """An operator of another workspace."""
    return http_as(context_of(context, "operator" if request.param == "the same user" else "ana", "operator", "acme"))


def test_every_route_that_names_a_thing_gives_404_in_another_workspace(http, stranger, owned):
    named = [entry for entry in operations() if "{" in entry[1]]
    assert {entry[:2]: call(stranger, *entry, owned).status_code for entry in named} == {
        entry[:2]: 404 for entry in named
    }
    # The same requests find their thing in its own workspace, so the answers above were not for want of one.
    answers = {entry[:2]: call(http, *entry, owned) for entry in named}
    assert {route: each.text for route, each in answers.items() if each.status_code in (404, 422)} == {}


def test_no_list_shows_anything_of_another_workspace(http, stranger, owned):
    identifiers = {value for value in owned.values() if isinstance(value, str)}
    for method, path, operation in operations():
        if method == "GET" and "{" not in path:
            assert not [value for value in identifiers if value in stranger.get(path).text], path
            for name in {each["name"] for each in operation.get("parameters", [])} & owned.keys():
                shown = stranger.get(path, params={name: owned[name]}).text
                assert not [value for value in identifiers - {owned[name]} if value in shown], (path, name)


def test_digests_and_idempotency_keys_do_not_cross_workspaces(http, context, http_as, owned, sample_repo):
    other = context_of(context, "ana", "operator", "acme")
    stranger, project_id = http_as(other), owned["projectId"]
    assert refusal(stranger.post("/v1/jobs", json=job_body(project_id))) == (404, "unknown_project")
    add_project(replace(other, caller=replace(other.caller, local=True)), sample_repo.path)
    overlay = ok(http.post("/v1/overlays", json={"deleted": ["a"]}))["workingTreeDigest"]
    with_note = job_body(project_id, snapshots=[upload(http, shared=True)])
    with_overlay = job_body(project_id, project={"workingTreeDigest": overlay})
    assert refusal(stranger.post("/v1/jobs", json=with_note)) == (404, "unknown_snapshot")
    assert refusal(stranger.post("/v1/jobs", json=with_overlay)) == (404, "unknown_overlay")
    digest = ok(http.get(f"/v1/jobs/{owned['jobId']}"))["result"]["digest"]
    assert refusal(stranger.get(f"/v1/artifacts/{digest}")) == (404, "unknown_artifact")
    jobs = [
        ok(each.post("/v1/jobs", json=job_body(project_id), headers={"Idempotency-Key": "k"}))
        for each in (http, stranger)
    ]
    assert jobs[0]["jobId"] != jobs[1]["jobId"]


@pytest.mark.parametrize("header", [None, "Bearer wrong", "Bearer ", "Basic b3BlcmF0b3I6"])
def test_every_route_but_the_probes_needs_a_token(http_as, sqlite_context, header):
    http = http_as(sqlite_context)
    del http.headers["Authorization"]
    for method, path, _ in operations():
        headers = {"Authorization": header} if header else {}
        response = http.request(method, re.sub(r"\{\w+\}", "1", path), headers=headers, content=b"{")
        assert response.status_code == (200 if path in OPEN_PATHS else 401), path
