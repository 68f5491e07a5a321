import hashlib
import json
import shutil

import pytest

from cli.root import run
from tests.support.homes import claude_memory, key_of, write
from tests.support.repos import Repo

CONSENT = ("--include-memories", "--include-memory-content")


@pytest.fixture
def memory(capsys):
    """Runs `stilltrue memory`. Gives the JSON that it prints, or with `status=2` its complaint."""

    def command(*arguments, status=0, output_format="json"):
        result = run(["memory", *map(str, arguments), "--format", output_format])
        output, errors = capsys.readouterr()
        assert result == status, errors
        if status:
            assert output == ""
            return errors
        return json.loads(output) if output_format == "json" else output + errors

    return command


@pytest.fixture
def document(home, repo, memory):
    claude_memory(home, repo.path, {"MEMORY.md": "SECRET one\n"})
    write(home, {".codex/memories/MEMORY.md": "SECRET two\n"})
    return memory("list", "--host", "claude")["documents"][0]


def test_a_listed_document_is_read_by_its_id_or_the_start_that_a_table_shows(memory, document):
    read = memory("read", document["id"], "--scope", "project", *CONSENT)

    assert (read["content"], read["digest"]) == ("SECRET one\n", hashlib.sha256(b"SECRET one\n").hexdigest())
    shown = memory("list", output_format="text").splitlines()[1].split()[0]
    assert memory("read", shown, "--scope", "project", *CONSENT, output_format="text") == "SECRET one\n"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (("--scope", "project"), "consent_required"),
        (("--scope", "project", CONSENT[0]), "consent_required"),
        (("--scope", "project", CONSENT[1]), "consent_required"),
        (("--scope", "user", *CONSENT), "scope_mismatch"),
        (CONSENT, "--scope"),
        (("--scope", "project", *CONSENT, "--force"), "--force"),
    ],
)
def test_a_read_needs_the_scope_and_both_flags_even_from_an_allowed_source(memory, document, options, complaint):
    memory("allow", document["sourceId"])
    errors = memory("read", document["id"], *options, status=2)
    assert complaint in errors
    assert "SECRET" not in errors


@pytest.mark.parametrize("name", ["", "0" * 64, "../MEMORY.md"])
def test_what_is_no_documents_id_is_refused(memory, document, name):
    assert "unknown_document" in memory("read", name, "--scope", "project", *CONSENT, status=2)


@pytest.mark.parametrize("arguments", [("sources",), ("list",), ("search", "x"), ("search", "x", *CONSENT)])
def test_an_unsupported_host_is_refused_rather_than_answered_with_nothing(memory, arguments):
    assert "unsupported_host" in memory(*arguments, "--host", "cursor", status=2)


def test_a_document_found_through_its_project_can_be_read_from_anywhere(memory, repo):
    repo.write({".qwen/team-memory/ours.md": "ours"})
    (document,) = memory("list", "--project", repo.path)["documents"]
    assert memory("read", document["id"], "--scope", "team", *CONSENT)["content"] == "ours"


def test_a_home_on_the_command_line_beats_one_in_the_settings(home, memory, monkeypatch):
    write(home, {"set/memories/set.md": "", "given/memories/given.md": "", ".codex/memories/usual.md": ""})
    monkeypatch.setenv("STILLTRUE_HOST_HOME_CODEX", str(home / "set"))

    assert [one["metadata"]["title"] for one in memory("list")["documents"]] == ["set.md"]
    assert [one["metadata"]["title"] for one in memory("list", "--home", "codex=given")["documents"]] == ["given.md"]
    assert "not a folder" in memory("list", "--home", "codex=mistyped", status=2)
    assert "unsupported_host" in memory("list", "--home", "cursor=given", status=2)


def test_a_search_reads_only_what_the_flags_or_a_standing_consent_cover(database_url, memory, document):
    def found(*options):
        return [match["text"] for match in memory("search", "secret", *options)["matches"]]

    assert "consent_required" in memory("search", "secret", CONSENT[1], status=2)
    assert found(*CONSENT) == ["SECRET one", "SECRET two"]
    assert memory("allow", document["sourceId"])["sources"][0]["allowed"] is True
    assert found() == ["SECRET one"]
    assert [skipped["code"] for skipped in memory("search", "secret")["skipped"]] == ["consent_required"]
    memory("revoke", document["sourceId"])
    assert "consent_required" in memory("search", "secret", status=2)


def test_a_consent_can_be_revoked_after_its_folder_has_gone(home, memory, document):
    memory("allow", document["sourceId"])
    shutil.rmtree(home / ".claude")
    assert memory("revoke", document["sourceId"][:12])["revoked"] == [document["sourceId"]]


def test_an_orphan_belongs_to_no_namesake_until_it_is_bound(database_url, home, repo, worktree, memory):
    claude_memory(home, home / "old/app", {"orphan.md": ""})
    (orphan,) = memory("sources", "--host", "claude")["sources"]

    def listed(project):
        return [one["metadata"]["title"] for one in memory("list", "--project", project)["documents"]]

    assert (orphan["binding"], orphan["workspace"]["identity"]) == ("orphaned", key_of(home / "old/app"))
    assert "memory bind" in memory("sources", output_format="text")
    assert listed(repo.path) == []
    (bound,) = memory("bind", orphan["sourceId"], repo.path)["sources"]
    assert (bound["binding"], bound["allowed"]) == ("project", False)
    assert listed(repo.path) == listed(worktree) == ["orphan.md"]
    assert listed(Repo(home / "other/app").path) == []
    memory("unbind", orphan["sourceId"])
    assert listed(repo.path) == []


def test_memory_that_has_an_owner_cannot_be_bound(repo, memory, document):
    for found in memory("list")["documents"]:
        assert "not_orphaned" in memory("bind", found["sourceId"], repo.path, status=2)


def test_names_and_lines_cannot_send_commands_to_the_terminal(home, memory):
    write(home, {".codex/memories/\x1b]0;title\x07.md": "needle \x1b[2J\n"})
    shown = memory("list", output_format="text") + memory("search", "needle", *CONSENT, output_format="text")
    assert "\x1b" not in shown
    assert "needle \\x1b[2J" in shown
