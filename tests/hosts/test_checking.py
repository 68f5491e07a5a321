"""`stilltrue check` on native memory, from the command to the findings."""

import json
import os
import pty
import subprocess

import pytest

from tests.support.cli import FORKED_COMMAND, stilltrue, stilltrue_json
from tests.support.homes import claude_memory, write
from tests.support.repos import Repo

NOTE = "Settings are loaded in `src/config.py`.\n"


def stale_project(path):
    repo = Repo(path)
    repo.commit({"src/config.py": "def load_cfg():\n    return 1\n"})
    repo.commit({"src/config.py": None, "src/settings.py": "def load_cfg():\n    return 1\n"})
    return repo.path


@pytest.fixture
def project(home):
    return stale_project(home / "code/app")


def alarms(artifact):
    names = {each["projectId"]: each["repositoryIdentity"].rpartition("/")[2] for each in artifact["projects"]}
    return sorted(
        (names[finding["projectId"]], finding["claim"]["note"].rpartition("/")[2], finding["claim"]["line"])
        for finding in artifact["findings"]
        if finding["severity"] != "none"
    )


def standing_consents():
    return [source for source in stilltrue_json("memory", "sources")["sources"] if source["allowed"]]


def test_off_a_terminal_nothing_is_read_without_the_flag_or_a_standing_consent(home, project):
    claude_memory(home, project, {"topic.md": NOTE})

    refused = stilltrue("check", project, "--format", "json", input=b"y\n", status=0)
    assert json.loads(refused.stdout)["findings"] == []
    assert "1 memory document (Claude Code: 1)" in refused.stderr
    assert alarms(stilltrue_json("check", project, "--include-memory-content", status=1)) == [("app", "topic.md", 1)]
    assert standing_consents() == []

    stilltrue(*refused.stderr.partition("run: stilltrue ")[2].splitlines()[0].split(), status=0)
    artifact = stilltrue_json("check", project, status=1)
    assert alarms(artifact) == [("app", "topic.md", 1)]
    assert [snapshot["discovered"] for snapshot in artifact["input"]["snapshots"]] == [True]


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 1), (b"\n", 0)])
def test_on_a_terminal_the_documents_are_listed_and_one_question_is_asked(home, project, answer, status):
    claude_memory(home, project, {"topic.md": NOTE})
    write(home, {".hermes/memories/USER.md": "Likes short answers.\n"})
    keyboard, terminal = pty.openpty()
    shown = b""
    command = [*FORKED_COMMAND, "check"]
    with subprocess.Popen(command, cwd=project, stdin=terminal, stdout=terminal, stderr=terminal) as check:
        os.close(terminal)
        os.write(keyboard, answer)
        try:
            while chunk := os.read(keyboard, 4096):
                shown += chunk
        except OSError:  # how Linux ends a terminal's output
            pass
        os.close(keyboard)

    listing, question, rest = shown.decode().partition("[y/N]")
    assert check.returncode == status, shown
    assert question and question not in rest
    assert "topic.md" in listing and "USER.md" in listing
    assert standing_consents() == []


def test_all_projects_go_in_one_job_and_no_note_or_block_alarms_another(home, project):
    twin = stale_project(home / "code/twin")
    for path in (project, twin):
        stilltrue("project", "add", path, status=0)
    claude_memory(home, twin, {"topic.md": NOTE})
    blocks = (f"# Task Group: x\napplies_to: cwd={cwd}; reuse_rule=any\n\n{NOTE}\n" for cwd in (project, "/srv/app"))
    write(home, {".codex/memories/MEMORY.md": "".join(blocks)})

    artifact = stilltrue_json("check", "--all", "--include-memory-content", status=1)

    assert alarms(artifact) == [("app", "MEMORY.md", 4), ("twin", "topic.md", 1)]


def test_an_overlong_index_and_an_unreadable_note_are_reported_beside_the_findings(home, project):
    claude_memory(home, project, {"MEMORY.md": "- A line\n" * 201, "latin.md": b"caf\xe9"})

    done = stilltrue("check", project, "--include-memory-content", status=3)

    assert "MEMORY.md has 201 lines, and Claude Code loads only 200." in done.stderr
    assert "latin.md is not UTF-8" in done.stdout + done.stderr


def test_checking_an_unsupported_host_is_refused(project):
    assert "unsupported_host" in stilltrue("check", project, "--host", "cursor", status=2).stderr


def test_a_worktree_is_checked_against_its_main_checkouts_memory_and_a_submodule_against_its_own(
    home, repo, worktree, submodule
):
    claude_memory(home, repo.path, {"outer.md": NOTE})
    claude_memory(home, submodule, {"inner.md": "See `lib.py`.\n"})

    for folder, note in ((worktree, "outer.md"), (submodule, "inner.md")):
        (finding,) = stilltrue_json("check", folder, "--include-memory-content", status=0)["findings"]
        assert (finding["claim"]["note"].rpartition("/")[2], finding["verdict"]) == (note, "holds")


def test_a_server_is_sent_memory_only_with_the_flag_whatever_is_allowed_here(home, project, server, monkeypatch):
    monkeypatch.setenv("STILLTRUE_TOKEN", server.token)
    claude_memory(home, project, {"topic.md": NOTE})
    stilltrue("project", "add", project, status=0)
    stilltrue("memory", "allow", stilltrue_json("memory", "sources")["sources"][0]["sourceId"], status=0)
    check = ("check", project, "--server", server.url)

    assert "to send them to the server" in stilltrue(*check, status=0).stderr
    with server.http() as http:
        assert http.get("/v1/snapshots").json()["items"] == []
    assert alarms(stilltrue_json(*check, "--include-memory-content", status=1)) == [("app", "topic.md", 1)]


def test_the_repositorys_patch_applies_with_git_and_the_memorys_follows(home, project):
    memory = claude_memory(home, project, {"topic.md": NOTE})
    write(project, {"CLAUDE.md": NOTE})
    first = stilltrue("fix", "--include-memory-content", cwd=project, status=0)
    subprocess.run(["git", "apply"], input=first.stdout.encode(), cwd=project, check=True)
    assert "run this again" in first.stderr and "by hand" not in first.stderr

    second = stilltrue("fix", "--include-memory-content", cwd=project, status=0)
    apply = second.stderr.partition("pipe it to: ")[2].splitlines()[0]
    subprocess.run(apply, shell=True, input=second.stdout.encode(), check=True)
    fixed = NOTE.replace("config", "settings")
    assert [(project / "CLAUDE.md").read_text(), (memory / "topic.md").read_text()] == [fixed, fixed]
