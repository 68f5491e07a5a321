import hashlib
from dataclasses import replace

import pytest

from service.projects.registry import add_project
from stilltrue import Client
from stilltrue.errors import StilltrueError
from stilltrue.native_requests import LineSearchRequest, ReadRequest
from tests.support.databases import context_of
from tests.support.homes import claude_memory, write

CONSENT = {"includeMemories": True, "includeMemoryContent": True}


@pytest.fixture
def http(sqlite_context, http_as):
    return http_as(sqlite_context)


@pytest.fixture
def document(home, repo, http):
    claude_memory(home, repo.path, {"MEMORY.md": "SECRET\n"})
    return http.get("/v1/documents").json()["documents"][0]


def every_call(http, document):
    source, read = f"/v1/sources/{document['sourceId']}", {"scope": "project", **CONSENT}
    return [
        http.get("/v1/sources"),
        http.get("/v1/documents"),
        http.post(f"/v1/documents/{document['id']}/read", json=read),
        http.post("/v1/documents/search", json={"query": "secret", **CONSENT}),
        http.post("/v1/snapshots", json={"documentId": document["id"], **read}),
        http.put(f"{source}/consent"),
        http.delete(f"{source}/consent"),
        http.delete(f"{source}/binding"),
    ]


def test_every_reply_is_no_store_and_for_this_origin_only(http, document):
    replies = every_call(http, document)

    assert [reply.status_code for reply in replies] == [200, 200, 200, 200, 200, 200, 204, 200]
    assert {reply.headers["cache-control"] for reply in replies} == {"no-store"}
    assert not any("access-control-allow-origin" in reply.headers for reply in replies)
    http.headers["Origin"] = "https://pages.example"
    assert {reply.status_code for reply in every_call(http, document)} == {403}


@pytest.mark.parametrize(("who", "status"), [("another operator", 403), ("another workspace", 404), ("fleet", 403)])
def test_only_the_first_operator_of_a_local_server_reaches_its_memory(sqlite_context, http_as, document, who, status):
    workspace = "other" if who == "another workspace" else "default"
    http = http_as(context_of(sqlite_context, "bea", "operator", workspace) if who != "fleet" else sqlite_context)
    if who == "fleet":
        object.__setattr__(sqlite_context.settings, "redis_url", "redis://unused.invalid")  # the app's own settings

    replies = every_call(http, document)

    assert {(reply.status_code, reply.json()["code"]) for reply in replies} == {(status, "no_native_memory")}


@pytest.mark.parametrize(
    ("change", "status", "code"),
    [
        ({"includeMemories": False}, 403, "consent_required"),
        ({"includeMemoryContent": False}, 403, "consent_required"),
        ({"includeMemoryContent": "yes"}, 422, "invalid_request"),
        ({"scope": "user"}, 403, "scope_mismatch"),
        ({"home": "/"}, 422, "unknown_field"),
    ],
)
def test_a_read_or_a_snapshot_is_refused_unless_it_is_asked_for_exactly(http, document, change, status, code):
    body = {"scope": "project", **CONSENT, **change}
    read = http.post(f"/v1/documents/{document['id']}/read", json=body)
    snapshot = http.post("/v1/snapshots", json={"documentId": document["id"], **body})

    for reply in (read, snapshot):
        assert (reply.status_code, reply.json()["code"]) == (status, code)
        assert "SECRET" not in reply.text
    assert http.get("/v1/snapshots").json()["items"] == []


@pytest.mark.parametrize("query", [{"home": "/"}, {"project": "/"}, {"host": "cursor"}])
def test_a_listing_takes_no_path_no_home_and_no_unsupported_host(http, query):
    assert http.get("/v1/documents", params=query).status_code == 422


def test_the_servers_settings_can_move_a_home(home, sqlite_context, http_as):
    write(home, {"moved/memories/a.md": ""})
    settings = replace(sqlite_context.settings, host_homes={"codex": home / "moved"})
    (document,) = http_as(replace(sqlite_context, settings=settings)).get("/v1/documents").json()["documents"]
    assert document["nativeIdentity"]["path"] == str(home / "moved/memories/a.md")


def test_a_snapshot_comes_bound_gives_no_standing_consent_and_goes_when_revoked(sqlite_context, repo, http, document):
    project = add_project(sqlite_context, repo.path)

    reference = http.post("/v1/snapshots", json={"documentId": document["id"], "scope": "project", **CONSENT}).json()

    assert reference["digest"] == hashlib.sha256(b"SECRET\n").hexdigest()
    assert (reference["documentId"], reference["sourceId"]) == (document["id"], document["sourceId"])
    assert reference["projectIds"] == [project.project_id]
    assert not any(source["allowed"] for source in http.get("/v1/sources").json()["sources"])
    http.delete(f"/v1/sources/{document['sourceId']}/consent")
    assert http.get(f"/v1/snapshots/{reference['digest']}").status_code == 404


def test_the_client_does_it_all_against_a_real_server_whose_log_holds_no_body(home, repo, sqlite_context, server):
    claude_memory(home, home / "gone", {"good.md": "SECRET\n", "latin.md": b"SECRET caf\xe9"})
    project_id = add_project(sqlite_context, repo.path).project_id
    consent = {"scope": "project", "include_memories": True, "include_memory_content": True}

    with Client(server.url, server.token) as client:
        source_id = client.list_sources(hosts=["claude"])["sources"][0]["sourceId"]
        assert client.list_documents(project_id=project_id)["documents"] == []
        assert client.bind_source(source_id, project_id)["projectId"] == project_id
        good, latin = client.list_documents(project_id=project_id)["documents"]
        assert client.read_document(good["id"], **consent)["content"] == "SECRET\n"
        assert client.snapshot_document(ReadRequest(document_id=good["id"], **consent)).project_ids == [project_id]
        with pytest.raises(StilltrueError, match=r"latin\.md is not UTF-8 text: see line 1\.$"):
            client.read_document(latin["id"], **consent)
        assert client.allow_source(source_id)["allowed"]
        assert len(client.search_documents(LineSearchRequest(query="SECRET"))["matches"]) == 1
        client.revoke_source(source_id)
        assert client.unbind_source(source_id)["binding"] == "orphaned"
    assert "SECRET" not in server.output
