"""Which notes a check finds, which it passes over, and what a host will not load."""

import pytest

from analysis.pinning import locate_repository
from hosts.machine import Machine
from hosts.startup import notes_at_start
from local.ignored_notes import ignored_notes
from stilltrue.notes import DOC_NOTES, OTHER_PEOPLES_NOTES, USUAL_NOTES
from tests.support.checks import analyse
from tests.support.homes import claude_memory, write

CHAIN = {"CLAUDE.md": "@ai/1.md\n"} | {f"ai/{hop}.md": f"@{hop + 1}.md\n" for hop in range(1, 6)}


def summary_of(repo, files, globs=USUAL_NOTES):
    repo.commit(files)
    return analyse(repo, note_globs=globs).summary


def read(summary):
    return sorted(note["note"] for note in summary["notes"])


def passed_over(summary):
    return {each["reason"]: each["paths"] for each in summary.get("passedOver", [])}


def warnings(summary):
    return [(each["path"], each["host"], each["reason"]) for each in summary.get("loadingWarnings", [])]


def test_the_files_of_every_host_are_read_and_the_rest_is_named(repo):
    notes = [
        *(".claude/skills/a/SKILL.md", ".claude/skills/a/references/b.md", ".claude/agents/c.md", "claude.md"),
        *(".claude/commands/d/e.md", ".qwen/rules/a.md", ".qoder/rules/a.md", "AGENTS.local.md", ".hermes.md"),
        *(".roo/rules/a.txt", ".roo/rules-code/a.md", ".roorules-code", ".continue/rules/a.md", ".amazonq/rules/a.md"),
    ]
    others = {
        "name_case": ["web/Claude.md"],
        "not_markdown": [".gemini/commands/ship.toml"],
        "not_loaded": ["plugin/skills/a/SKILL.md"],
        "other_peoples": ["node_modules/a/.claude/skills/b/SKILL.md", "vendor/a/AGENTS.md"],
        "doc": ["README.md", "docs/agents.md"],
    }
    no_notes = [".claude/skills/a/run.py", "CHANGELOG.md", "vendor/a/README.md", ".claude/settings.json"]

    summary = summary_of(
        repo, dict.fromkeys([*notes, *no_notes, *(each for some in others.values() for each in some)], "")
    )

    assert read(summary) == sorted(notes)
    assert passed_over(summary) == others
    assert summary["coverage"]["state"] == "available"


def test_docs_are_added_and_settings_take_notes_out(repo):
    files = dict.fromkeys(["CLAUDE.md", "README.md", "docs/a/b.mdx", ".claude/skills/a/SKILL.md"], "")

    summary = summary_of(repo, files, (*USUAL_NOTES, *DOC_NOTES, "!.claude/skills"))

    assert read(summary) == ["CLAUDE.md", "README.md", "docs/a/b.mdx"]
    assert passed_over(summary) == {"not_selected": [".claude/skills/a/SKILL.md"]}


def test_a_recheck_that_an_earlier_version_set_up_reads_todays_notes(repo):
    files = {".stilltrue.toml": 'notes = ["lore.md"]', "lore.md": "", ".claude/agents/a.md": ""}
    assert read(summary_of(repo, files, ("CLAUDE.md", "AGENT.md", *OTHER_PEOPLES_NOTES))) == [
        ".claude/agents/a.md",
        "lore.md",
    ]


def test_skills_are_found_through_links_that_stay_inside(repo):
    (repo.path / ".claude/skills").mkdir(parents=True)
    (repo.path / ".claude/skills/ship").symlink_to("../../skills/ship")
    (repo.path / ".claude/skills/mine").symlink_to("/home/ana/skills/mine")
    (repo.path / ".agents").symlink_to(".claude")

    summary = summary_of(repo, {"skills/ship/SKILL.md": "", "CLAUDE.md": "@~/.claude/mine.md"})

    assert read(summary) == ["CLAUDE.md", "skills/ship/SKILL.md"]
    assert passed_over(summary) == {"outside_repository": [".claude/skills/mine", "~/.claude/mine.md"]}
    assert summary["coverage"]["state"] == "available"


def test_imports_are_read_to_the_hosts_depth_and_never_from_code(repo):
    code = "`@ai/x.md`\n\n```\n@ai/x.md\n```\n<!-- @ai/x.md -->\n@package.json\n"

    summary = summary_of(repo, CHAIN | {"CLAUDE.md": code + "@ai/1.md", "ai/x.md": "", "package.json": "{}"})

    assert read(summary) == ["CLAUDE.md", "ai/1.md", "ai/2.md", "ai/3.md", "ai/4.md"]
    assert warnings(summary) == [("ai/5.md", "claude", "import_too_deep")]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_note_in_another_encoding_is_named_with_the_cause(repo, encoding):
    [skipped] = summary_of(repo, {"CLAUDE.md": "The café’s menu.".encode(encoding)})["coverage"]["skipped"]
    assert (skipped["path"], skipped["reason"]) == ("CLAUDE.md", "note_not_utf8")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"CLAUDE.md": "Ours.", "AGENTS.md": "Shared."}, [("AGENTS.md", "claude", "shadowed")]),
        ({".claude/CLAUDE.md": "@AGENTS.md", "AGENTS.md": "Shared."}, [("AGENTS.md", "claude", "shadowed")]),
        ({"CLAUDE.md": "@AGENTS.md\nOurs.", "AGENTS.md": "Shared."}, []),
        ({"CLAUDE.md": "Shared.\nOurs.", "AGENTS.md": "Shared."}, []),
        ({"AGENTS.md": "Shared."}, []),
        ({"CLAUDE.md": "See @a.md.", "a.md": "More."}, [("a.md", "claude", "import_misspelt")]),
        ({"AGENTS.md": "Shared.", "AGENTS.override.md": "Mine."}, [("AGENTS.md", "codex", "shadowed")]),
        ({"AGENTS.md": "x" * 32_768}, []),
        ({"AGENTS.md": "x" * 32_769, "a/AGENTS.md": "y"}, [("AGENTS.md", "codex", "cut_off")]),
        ({"AGENTS.md": "x" * 30_000, "a/AGENTS.md": "é" * 1500}, [("a/AGENTS.md", "codex", "cut_off")]),
        ({"AGENTS.md": "x" * 40_000, ".codex/config.toml": "project_doc_max_bytes = 65536"}, []),
        ({"claude.md": "Ours."}, [("claude.md", "claude", "name_case")]),
    ],
)
def test_a_note_that_a_host_will_not_load_whole_is_warned_of(repo, files, expected):
    assert warnings(summary_of(repo, files)) == expected


def test_ignored_notes_are_found_at_any_depth_but_only_in_the_usual_places(repo):
    repo.commit({".gitignore": ".claude/\n*.local.md\nprivate/\nbuild/\n.env\n", "CLAUDE.md": "@private/me.md @.env"})
    wanted = [".claude/rules/a/b.md", ".claude/skills/a/SKILL.md", "private/me.md", "src/CLAUDE.local.md"]
    unwanted = [".claude/worktrees/a/CLAUDE.md", "build/CLAUDE.md", "private/diary.md", ".env", "todo.local.md"]
    write(repo.path, dict.fromkeys([*wanted, *unwanted], ""))

    assert ignored_notes(locate_repository(repo.path), (*USUAL_NOTES, ".env", "private")) == wanted


@pytest.mark.parametrize(
    ("host", "folder", "expected"),
    [
        ("claude", "", ["CLAUDE.md", ".claude/rules/all.md", "ai/style.md", "MEMORY.md", "CLAUDE.md"]),
        ("codex", "", ["AGENTS.md", "memory_summary.md"]),
        ("codex", "src", ["AGENTS.md", "src/AGENTS.override.md", "memory_summary.md"]),
        ("gemini-cli", "", ["AGENTS.md"]),
        ("cursor", "", ["AGENTS.md", ".cursor/rules/all.mdc"]),
    ],
)
def test_each_host_starts_with_its_own_notes(home, repo, host, folder, expected):
    repo.write(
        dict.fromkeys(["AGENTS.md", "src/AGENTS.md", "src/AGENTS.override.md", "ai/style.md"], "Text.")
        | {"CLAUDE.md": "@ai/style.md", ".claude/rules/all.md": "", ".claude/rules/py.md": "---\npaths: '*.py'\n---\n"}
        | {
            ".cursor/rules/all.mdc": "---\nalwaysApply: true\n---",
            ".cursor/rules/a.mdc": "---\nalwaysApply: false\n---",
        }
        | {".claude/skills/a/SKILL.md": "", ".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}
    )
    claude_memory(home, repo.path, {"MEMORY.md": "", "topic.md": ""})
    write(home, {".claude/CLAUDE.md": "", ".codex/memories/memory_summary.md": "", ".codex/memories/MEMORY.md": ""})

    paths = notes_at_start(host, repo.path / folder, Machine(user_home=home, environment={}))

    inside = [path.relative_to(repo.path if repo.path in path.parents else path.parent) for path in paths]
    assert list(map(str, inside)) == expected
