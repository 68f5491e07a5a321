"""Which registered project a source is about, and the consents that outlive or cover it."""

import json
import shutil

import pytest

from local.native_notes import MemoryRequest
from service.notes.browsing import list_documents, list_sources, read_allowed_document
from service.notes.consents import allow_sources, bind_source, revoke_consents
from service.notes.discovered import authorised_notes
from stilltrue.errors import StilltrueError
from store.projects import register_project, remove_project
from tests.support.cli import stilltrue, stilltrue_json
from tests.support.homes import claude_memory, write

CONSENT = {"includeMemories": True, "includeMemoryContent": True}


@pytest.fixture
def http(sqlite_context, http_as):
    return http_as(sqlite_context)


@pytest.fixture
def by_url(sqlite_context):
    with sqlite_context.database.write() as connection:
        return register_project(connection, sqlite_context.caller, remote="example.org/ana/app")


def names_read(context, folder):
    found = authorised_notes(context, [folder], MemoryRequest(include_content=True))
    return sorted(note.path.name for note in found.read), found.notices


def test_a_project_added_by_url_gets_the_memory_and_ignored_notes_of_its_clone(
    home, repo, by_url, http, sqlite_context
):
    repo.git("remote", "add", "origin", "git@example.org:ana/app.git")
    repo.write({".git/info/exclude": "CLAUDE.local.md\n", "CLAUDE.local.md": "Mine.\n"})
    claude_memory(home, repo.path, {"cart.md": "Carts.\n"})
    claude_memory(home, write(home / "other", {"a": ""}), {"other.md": ""})

    def snapshots(**request):
        return http.post("/v1/sources/snapshots", json={"projectIds": [by_url], **request})

    [source] = [each for each in http.get("/v1/sources").json()["sources"] if each.get("projectIds") == [by_url]]
    assert len(http.get("/v1/documents", params={"projectId": by_url}).json()["documents"]) == 1
    before = snapshots().json()
    assert [each["repositoryPath"] for each in before["snapshots"]] == ["CLAUDE.local.md"]
    assert "lack of consent: 1 memory document" in before["notices"][0]
    assert snapshots(sourceId=source["sourceId"]).status_code == 403
    assert len(snapshots(sourceId=source["sourceId"], **CONSENT).json()["snapshots"]) == 1

    allow_sources(sqlite_context, "claude")
    after = snapshots().json()["snapshots"]
    assert [(each["projectIds"], each.get("discovered")) for each in after] == [([by_url], None), ([by_url], True)]


@pytest.mark.parametrize("binding", ["orphaned", "unknown", "inactive"])
def test_a_source_without_a_project_can_be_bound_to_one_without_a_clone(
    home, repo, by_url, http, sqlite_context, binding
):
    if binding == "unknown":
        write(home, {".gemini/tmp/lost/memory/a.md": ""})
    else:
        claude_memory(home, repo.path if binding == "inactive" else home / "gone", {"a.md": ""})
        write(home, {".claude/settings.json": json.dumps({"autoMemoryDirectory": "~/moved"})})
    source = list_sources(sqlite_context)["sources"][0]
    assert source["binding"] == binding

    assert bind_source(sqlite_context, source["sourceId"], by_url)["projectIds"] == [by_url]

    [document] = http.get("/v1/documents", params={"projectId": by_url}).json()["documents"]
    reference = http.post("/v1/snapshots", json={"documentId": document["id"], "scope": "project", **CONSENT}).json()
    assert reference["projectIds"] == [by_url]
    with sqlite_context.database.write() as connection:
        remove_project(connection, sqlite_context.caller.workspace_id, by_url)
    assert list_sources(sqlite_context)["sources"][0]["binding"] == binding


def test_consent_is_withdrawn_from_a_source_whose_folder_is_gone(home, repo, http, sqlite_context):
    folder = claude_memory(home, repo.path, {"a.md": "Text.\n"})
    [source], [document] = allow_sources(sqlite_context, "claude"), list_documents(sqlite_context)["documents"]
    digest = http.post("/v1/snapshots", json={"documentId": document["id"], "scope": "project", **CONSENT}).json()[
        "digest"
    ]
    shutil.rmtree(folder)

    [lost] = [each for each in list_sources(sqlite_context)["sources"] if each["allowed"]]
    assert (lost["sourceId"], lost["host"], lost["coverage"]["reason"]) == (source["sourceId"], "claude", "folder_gone")
    assert revoke_consents(sqlite_context, "claude") == [source["sourceId"]]
    assert not any(each["allowed"] for each in list_sources(sqlite_context)["sources"])
    assert http.get(f"/v1/snapshots/{digest}").status_code == 404


def test_after_a_withdrawal_a_read_is_refused_again(home, repo, sqlite_context):
    claude_memory(home, repo.path, {"a.md": "Text.\n"})
    [document] = list_documents(sqlite_context)["documents"]
    allow_sources(sqlite_context, "claude")
    assert read_allowed_document(sqlite_context, document["id"])["content"] == "Text.\n"

    revoke_consents(sqlite_context, document["sourceId"])

    with pytest.raises(StilltrueError) as refusal:
        read_allowed_document(sqlite_context, document["id"])
    assert refusal.value.code == "consent_required"


def test_a_name_allows_that_hosts_sources_but_none_that_a_repository_chose(home, repo):
    claude_memory(home, repo.path, {"a.md": ""})
    write(home, {".claude/CLAUDE.md": "", ".codex/memories/b.md": "", "diary/c.md": ""})
    repo.commit({".claude/settings.json": json.dumps({"autoMemoryDirectory": "~/diary"})})

    allowed = stilltrue_json("memory", "allow", "claude", cwd=repo.path, status=0)["sources"]

    assert [each["root"]["displayPath"].rpartition("/")[2] for each in allowed] == ["memory", ".claude"]
    assert "nothing to allow" in stilltrue("memory", "allow", "qwen", status=2).stderr


def test_a_subfolders_own_setting_is_found_from_there_and_then_from_anywhere(home, repo, sqlite_context, monkeypatch):
    write(home, {"moved/web.md": ""})
    repo.write({"src/.claude/settings.local.json": json.dumps({"autoMemoryDirectory": "~/moved"})})

    for folder in (repo.path / "src", home):
        monkeypatch.chdir(folder)
        assert names_read(sqlite_context, repo.path) == (["web.md"], [])


def test_what_personal_instructions_import_is_read_inside_their_source_and_named_outside(home, repo, sqlite_context):
    imports = "@style/a.md @~/diary.md @missing.md @~/code/app/AGENTS.md"
    write(home, {".claude/CLAUDE.md": imports, ".claude/style/a.md": "@../CLAUDE.md", "diary.md": ""})

    names, [notice] = names_read(sqlite_context, repo.path)

    assert names == ["CLAUDE.md", "a.md"]
    assert notice.startswith("Not checked: ~/diary.md, which ~/.claude/CLAUDE.md imports")


def test_a_codex_summary_that_is_cut_short_is_warned_of(home, repo, sqlite_context):
    write(home / ".codex", {"memories/memory_summary.md": "é" * 5001, "memories_v2/memory_summary.md": "é" * 5000})

    _, notices = names_read(sqlite_context, repo.path)

    assert notices == ["~/.codex/memories/memory_summary.md has 10,002 bytes, and Codex loads only 10,000."]
