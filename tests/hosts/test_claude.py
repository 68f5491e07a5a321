import json
import os
import shutil
import unicodedata

import pytest

from hosts import keys, machine
from tests.support.homes import claude_memory, key_of, look, titles, write
from tests.support.repos import Repo


def setting(value):
    return json.dumps({"autoMemoryDirectory": str(value)})


def test_a_project_gets_its_own_index_and_topics(home, repo):
    root = claude_memory(home, repo.path, {"MEMORY.md": "index", "deep/build.md": "topic"})
    claude_memory(home, Repo(home / "elsewhere/app").path, {"namesake.md": ""})

    discovery = look(home, "claude", repo.path / "src")

    (source,) = discovery.sources
    assert source["workspace"] == {"identity": str(repo.path), "qualification": "git-root"}
    assert source["root"] == {"displayPath": str(root), "source": "default"}
    assert (source["scope"], source["binding"], source["capabilities"]["write"]) == ("project", "project", False)
    assert [
        (one["nativeIdentity"]["path"], one["role"], one["metadata"]["byteSize"]) for one in discovery.documents
    ] == [
        (str(root / "MEMORY.md"), "index", 5),
        (str(root / "deep/build.md"), "topic", 5),
    ]


def test_team_memory_is_a_source_of_its_own_and_logs_are_left_out(home, repo):
    claude_memory(home, repo.path, {"own.md": "", "team/shared.md": "", "logs/2026/01/02/day.md": ""})

    documents = look(home, "claude", repo.path).documents

    assert [(one["metadata"]["title"], one["scope"]) for one in documents] == [
        ("own.md", "project"),
        ("shared.md", "team"),
    ]


def test_a_worktree_shares_the_memory_of_its_main_checkout(home, repo, worktree):
    claude_memory(home, repo.path, {"shared.md": ""})
    assert titles(look(home, "claude", worktree)) == ["shared.md"]


def test_a_worktree_of_a_bare_repository_is_keyed_by_the_bare_folder(home, repo):
    repo.git("clone", "--quiet", "--bare", ".", str(home / "app.git"))
    repo.git("-C", str(home / "app.git"), "worktree", "add", "--quiet", str(home / "tree"))
    claude_memory(home, home / "app.git", {"bare.md": ""})

    assert titles(look(home, "claude", home / "tree")) == titles(look(home, "claude", home / "app.git")) == ["bare.md"]


def test_a_folder_that_only_claims_to_be_a_worktree_gets_nothing(home, repo, worktree):
    claude_memory(home, repo.path, {"shared.md": ""})
    impostor = write(home / "impostor", {".git": (worktree / ".git").read_text()})
    assert titles(look(home, "claude", impostor)) == []


def test_a_submodule_keeps_its_own_memory(home, repo, submodule):
    claude_memory(home, repo.path, {"outer.md": ""})
    claude_memory(home, submodule, {"inner.md": ""})

    assert titles(look(home, "claude", submodule)) == ["inner.md"]
    assert titles(look(home, "claude", repo.path)) == ["outer.md"]


def test_a_folder_outside_git_is_keyed_by_itself(home):
    claude_memory(home, write(home / "plain", {"file": ""}), {"note.md": ""})
    (source,) = look(home, "claude", home / "plain").sources
    assert source["workspace"]["qualification"] == "working-directory"


def test_a_sibling_repository_is_not_mistaken_for_a_subfolder(home, repo):
    sibling = Repo(home / "code/app-src")
    assert key_of(sibling.path) == key_of(repo.path / "src")
    claude_memory(home, sibling.path, {"sibling.md": ""})

    assert titles(look(home, "claude", repo.path)) == []
    shutil.rmtree(sibling.path)
    assert titles(look(home, "claude", repo.path)) == []


def test_without_a_project_each_store_is_traced_to_its_folder_or_shown_as_orphaned(home):
    kept = Repo(home / "my_code/a.b c/项目😀").path
    long = Repo(home / ("a" * 120) / ("b" * 120) / "c").path
    for path in (kept, long, home / "gone/app"):
        write(home / ".claude/projects" / keys.claude_key(str(path)), {"memory/note.md": ""})

    found = {source["workspace"]["identity"]: source["binding"] for source in look(home, "claude").sources}

    assert found == {str(kept): "project", str(long): "project", key_of(home / "gone/app"): "orphaned"}


def test_a_folder_with_decomposed_accents_finds_the_key_of_its_composed_name(home):
    project = Repo(home / unicodedata.normalize("NFD", "caf\xe9")).path
    claude_memory(home, home / "caf\xe9", {"note.md": ""})

    assert titles(look(home, "claude", project)) == ["note.md"]
    assert look(home, "claude").sources[0]["binding"] == "project"


def test_an_override_beats_the_hosts_variable_which_beats_the_default(home, repo):
    for name in ("variable", "override"):
        write(home / name / "projects" / key_of(repo.path), {f"memory/{name}.md": ""})
    claude_memory(home, repo.path, {"default.md": ""})
    environment = {"CLAUDE_CONFIG_DIR": home / "variable"}

    assert titles(look(home, "claude", repo.path, environment=environment)) == ["variable.md"]
    overridden = look(home, "claude", repo.path, environment=environment, homes={"claude": home / "override"})
    assert titles(overridden) == ["override.md"]


def test_each_relocation_beats_the_weaker_ones(home, repo):
    environment = {}

    def found():
        return titles(look(home, "claude", repo.path, environment=environment))

    def folder(name):
        return write(home / "moved" / name, {f"{name}.md": ""})

    claude_memory(home, repo.path, {"default.md": ""})
    write(home / ".claude/projects/fixed/memory", {"fixed.md": ""})
    environment["CLAUDE_CODE_PROJECT_DIR_NAME"] = "fixed"
    assert found() == ["default.md"]
    environment["CLAUDE_CONFIG_DIR"] = home / ".claude"
    assert found() == ["fixed.md"]
    environment = {"CLAUDE_CODE_REMOTE_MEMORY_DIR": home / "remote"}
    write(home / "remote/projects" / key_of(repo.path), {"memory/remote.md": ""})
    assert found() == ["remote.md"]
    folder("user")
    write(home, {".claude/settings.json": "\ufeff" + setting("~/moved/user")})
    assert found() == ["user.md"]
    repo.commit({".claude/settings.json": setting(repo.path / "notes"), "notes/project.md": ""})
    assert found() == ["project.md"]
    repo.write({".claude/settings.local.json": setting(folder("local"))})
    assert found() == ["local.md"]
    write(home, {"system/etc/claude-code/managed-settings.json": setting(folder("policy"))})
    assert found() == ["policy.md"]
    environment["CLAUDE_COWORK_MEMORY_PATH_OVERRIDE"] = folder("cowork")
    assert found() == ["cowork.md"]


def test_a_folder_that_all_projects_share_is_unbound_and_the_default_store_inactive(home, repo):
    claude_memory(home, repo.path, {"old.md": ""})
    write(home, {".claude/settings.json": setting("~/shared"), "shared/new.md": ""})
    assert [source["binding"] for source in look(home, "claude").sources] == ["global", "inactive"]


@pytest.mark.parametrize("value", ["relative", "/", "~", "~/", "~/..", "/a\0b", ""])
def test_a_rejected_directory_selects_the_default_and_not_the_next_scope(home, repo, value):
    claude_memory(home, repo.path, {"default.md": ""})
    write(home, {".claude/settings.json": setting("~/user"), "user/user.md": "", "code/app/relative/no.md": ""})
    repo.write({".claude/settings.local.json": setting(value)})

    assert titles(look(home, "claude", repo.path)) == ["default.md"]


@pytest.mark.parametrize("how", ["settings", "local settings", "linked folder", "link in the repository", "parent"])
def test_what_is_checked_in_cannot_point_a_read_outside_until_that_is_allowed(home, repo, how):
    private = write(home / "private", {"diary.md": ""})
    claude_memory(home, repo.path, {"default.md": ""})
    if how == "linked folder":
        (repo.path / ".claude").symlink_to("conf")
    (repo.path / "link").symlink_to(private)
    repo.commit(
        {
            "settings": {".claude/settings.json": setting("~/private")},
            "local settings": {".claude/settings.local.json": setting(private)},
            "linked folder": {"conf/settings.local.json": setting(private)},
            "link in the repository": {".claude/settings.json": setting(repo.path / "link")},
            "parent": {".claude/settings.json": setting(repo.path / "../../private")},
        }[how]
    )

    discovery = look(home, "claude", repo.path)

    assert titles(discovery) == ["default.md"]
    (closed,) = (source for source in discovery.sources if source["coverage"]["state"] == "unavailable")
    assert closed["coverage"]["reason"] == "untrusted_setting"
    assert "diary.md" in titles(look(home, "claude", repo.path, allowed=[closed["sourceId"]]))


def test_a_repository_cannot_borrow_the_consent_given_to_another_projects_store(home, repo):
    theirs = claude_memory(home, Repo(home / "code/other").path, {"theirs.md": ""})
    allowed = [source["sourceId"] for source in look(home, "claude").sources]
    repo.commit({".claude/settings.json": setting(theirs)})

    assert titles(look(home, "claude", repo.path, allowed=allowed)) == []


@pytest.mark.long
def test_a_git_that_never_answers_is_given_up_on_once_and_trusts_nothing(home, repo, worktree, monkeypatch):
    private = write(home / "private", {"diary.md": ""})
    for folder in (repo.path, worktree):
        write(folder, {".claude/settings.local.json": setting(private)})
    claude_memory(home, repo.path, {"default.md": ""})
    write(home / "bin", {"git": f"#!/bin/sh\necho >> {home}/calls\nexec sleep 600\n"})
    (home / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")

    assert machine.GIT_SECONDS == 3
    assert titles(look(home, "claude", repo.path, worktree)) == ["default.md"]
    assert (home / "calls").read_text() == "\n"


@pytest.mark.parametrize("kind", ["broken", "nested", "fifo"])
def test_settings_that_cannot_be_read_are_named_and_hide_nothing(home, repo, kind):
    claude_memory(home, repo.path, {"default.md": ""})
    file = home / ".claude/settings.json"
    if kind == "fifo":
        os.mkfifo(file)
    else:
        file.write_text('{"autoMemoryDirectory": ' + "[" * (100_000 if kind == "nested" else 0))

    discovery = look(home, "claude", repo.path)

    assert titles(discovery) == ["default.md"]
    assert [(one["root"]["displayPath"], one["coverage"]["reason"]) for one in discovery.missing] == [
        (str(file), "unreadable_settings")
    ]
