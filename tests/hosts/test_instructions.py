"""Instruction files outside the repository, Gemini CLI's memory, and the settings that worktrees share."""

import json

from tests.support.homes import look, titles, write


def roots(discovery):
    return {found.store.root: found.source["binding"] for found in discovery.found}


def test_each_hosts_own_instructions_are_personal_sources(home, repo):
    own = [".claude/CLAUDE.md", ".claude/rules/a/b.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".qwen/QWEN.md"]
    own += [".qwen/rules/a.md", ".qoder/AGENTS.md", ".roo/rules-code/a.md", ".continue/rules/a.md"]
    write(home, dict.fromkeys([*own, ".claude/plans/a.md", ".claude/diary.md", ".codex/prompts/a.md"], ""))

    discovery = look(home, None, repo.path)

    assert {each["nativeIdentity"]["path"] for each in discovery.documents} == {str(home / path) for path in own}
    assert {(each["role"], each["scope"]) for each in discovery.documents} == {("instructions", "user")}
    assert set(roots(discovery).values()) == {"global"}


def test_a_linked_instruction_file_is_a_source_where_it_really_lies(home, repo):
    write(home, {"dotfiles/agent.md": "", "dotfiles/other.md": "", ".claude/settings.json": "{}"})
    (home / ".claude/CLAUDE.md").symlink_to(home / "dotfiles/agent.md")

    discovery = look(home, "claude", repo.path)

    assert (list(roots(discovery)), titles(discovery)) == ([home / "dotfiles"], ["agent.md"])


def test_a_claude_md_above_the_repository_is_a_source_but_not_the_main_checkouts_own(home, repo):
    write(home, {"code/CLAUDE.md": "", "code/README.md": "", "code/app/CLAUDE.md": "", "elsewhere/CLAUDE.md": ""})
    repo.git("worktree", "add", "--quiet", ".claude/worktrees/fix")

    for project in (repo.path, repo.path / ".claude/worktrees/fix"):
        discovery = look(home, "claude", project)
        assert (roots(discovery), titles(discovery)) == ({home / "code": "global"}, ["CLAUDE.md"])


def test_gemini_memory_is_found_by_the_registry_or_the_marker_and_never_by_its_name(home, repo, worktree):
    registry = {str(repo.path): "app-1", str(home / "gone/app"): "app"}
    gemini = write(home / ".gemini", {"projects.json": json.dumps({"projects": registry})})
    files = ["app-1/memory/MEMORY.md", "app-1/memory/skills/draft/SKILL.md", "app/memory/a.md", "lost/memory/b.md"]
    write(gemini / "tmp", dict.fromkeys(files, "") | {"f/memory/GEMINI.md": "", "f/.project_root": f"{worktree}\n"})

    assert titles(look(home, "gemini", repo.path)) == ["MEMORY.md"]
    assert titles(look(home, "gemini", worktree)) == ["GEMINI.md"]
    assert {root.parent.name: binding for root, binding in roots(look(home, "gemini")).items()} == {
        "app": "orphaned",
        "app-1": "project",
        "f": "project",
        "lost": "unknown",
    }
    assert titles(look(home, "gemini", repo.path, environment={"GEMINI_CLI_HOME": home / "other"})) == []


def test_a_worktree_follows_the_main_checkouts_local_settings(home, repo, worktree):
    moved = write(home / "moved", {"topic.md": ""})
    repo.write({".claude/settings.local.json": json.dumps({"autoMemoryDirectory": str(moved)})})

    for folder in (worktree, worktree / "src", repo.path / "src"):
        assert titles(look(home, "claude", folder)) == ["topic.md"]


def test_a_link_above_the_repository_cannot_aim_a_read(home, repo):
    (home / "code/CLAUDE.md").symlink_to(write(home, {"private/diary.md": ""}) / "private/diary.md")

    discovery = look(home, "claude", repo.path)

    assert (titles(discovery), discovery.sources[0]["coverage"]["reason"]) == ([], "untrusted_setting")
