"""An error needs proof and a plain statement. What falls short of either is a warning."""

import pytest

from stilltrue.notes import USUAL_NOTES
from tests.support.checks import alarms, analyse
from tests.support.repos import Repo

SKILL = ".claude/skills/ship/SKILL.md"
CODE = {"app/sync.py": "def push_all():\n    return 1\n", "app/main.py": "x = 1\n", "work/plan.json": "{}\n"}


def findings_after(tmp_path, before, change):
    repo = Repo(tmp_path / "shop")
    repo.commit(before)
    repo.commit(change)
    return analyse(repo, note_globs=USUAL_NOTES).findings


@pytest.mark.parametrize(
    ("note", "line", "rule"),
    [
        ("CLAUDE.md", "Orders leave through `push_all`.", "broke_later"),
        (
            "CLAUDE.md",
            "Any module that sends orders must offer a `push_all` or the like for the others.",
            "maybe_advice",
        ),
        (SKILL, "Orders leave through `push_all`.", "maybe_advice"),
        (SKILL, "Orders leave through `app/sync.py`.", "broke_later"),
        ("CLAUDE.md", "The steps are in `work/plan.json`.", "broke_later"),
        ("CLAUDE.md", "We use `work/plan.json`.", "broke_later"),
        ("CLAUDE.md", "- Output: `work/plan.json`", "maybe_an_output"),
        ("CLAUDE.md", "```sh\npython app/sync.py\n```", "broke_later"),
        ("CLAUDE.md", "```sh\nlint sync.py\n```", "maybe_an_output"),
    ],
)
def test_the_same_break_is_an_error_only_in_a_plain_statement(tmp_path, note, line, rule):
    removal = {"app/sync.py": None, "work/plan.json": None}

    findings = findings_after(tmp_path, CODE | {note: f"{line}\n"}, removal)

    assert [each["explanation"]["rule"] for each in findings if each["severity"] != "none"] == [rule]


@pytest.mark.parametrize(
    ("main", "rule"),
    [("# push_all is no more\n", "broke_later"), ("def run(push_all):\n    push_all()\n", "still_in_use")],
)
def test_a_name_that_the_program_still_has_is_no_error(tmp_path, main, rule):
    note = {"CLAUDE.md": "Orders leave through `push_all` in `app/sync.py`.\n"}

    findings = findings_after(tmp_path, CODE | note, {"app/sync.py": "y = 2\n", "app/main.py": main})

    assert [each["explanation"]["rule"] for each in findings if each["severity"] != "none"] == [rule]


@pytest.mark.parametrize(("bound", "severity"), [("", "error"), ("+", "warning"), (" (or newer)", "warning")])
def test_a_lower_bound_that_was_raised_is_no_error(tmp_path, bound, severity):
    before = {"package.json": '{"dependencies": {"vite": "5.1.0"}}', "CLAUDE.md": f"- Vite 5.1{bound}\n"}

    (finding,) = findings_after(tmp_path, before, {"package.json": '{"dependencies": {"vite": "6.0.0"}}'})

    assert finding["severity"] == severity


@pytest.mark.parametrize(
    ("link", "now", "fixed"),
    [
        ("specs/api.md", "docs/specs/api.md", "../docs/specs/api.md"),
        ("./specs/api.md", "web/docs/api.md", "./docs/api.md"),
        ("../web/specs/api.md", "docs/api.md", "../docs/api.md"),
    ],
)
def test_a_link_is_mended_from_its_own_note(tmp_path, link, now, fixed):
    page = "# API\n\nOrders are posted as JSON.\n"
    before = {"web/specs/api.md": page, "web/CLAUDE.md": f"It is [specified]({link}).\n"}

    (finding,) = findings_after(tmp_path, before, {"web/specs/api.md": None, now: page})

    assert (finding["severity"], finding["replacement"]) == ("error", fixed)


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ({"CLAUDE.md": "```\napp/\n├── a.py\n└── Claude.md  # this file\n```\n", "app/a.py": ""}, {"b.py": ""}),
        (
            {"CLAUDE.md": "Mark them `@Tool`.\n", "build.gradle": "dependencies { implementation 'a.b:tool:1.0' }\n"},
            {"build.gradle": "dependencies { }\n"},
        ),
        (
            {"CLAUDE.md": "## In `~/.claude/commands`\n- `/ship-it`\n", ".claude/commands/ship-it.md": "Ship.\n"},
            {".claude/commands/ship-it.md": None},
        ),
    ],
    ids=["the note itself", "an annotation", "a command of the user's own"],
)
def test_a_namesake_raises_no_alarm(tmp_path, before, change):
    assert alarms(findings_after(tmp_path, before, change)) == {}


@pytest.mark.parametrize(
    ("line", "rule"),
    [("- `left-pad`", "broke_later"), ("Text is padded as the library `left-pad` does it.", "package_in_passing")],
)
def test_a_dropped_package_is_no_alarm_where_a_sentence_only_touches_on_it(tmp_path, line, rule):
    before = {"package.json": '{"dependencies": {"left-pad": "1"}}', "CLAUDE.md": f"{line}\n"}

    (finding,) = findings_after(tmp_path, before, {"package.json": "{}"})

    assert finding["explanation"]["rule"] == rule


def test_a_note_that_was_put_away_with_its_code_is_still_true_of_it(tmp_path):
    note = "Orders leave through `app/sync.py`.\n"
    moved = {"legacy/v1/app/sync.py": CODE["app/sync.py"], "legacy/CLAUDE.md": note}

    findings = findings_after(tmp_path, CODE | {"CLAUDE.md": note}, {"app/sync.py": None, "CLAUDE.md": None} | moved)

    assert findings
    assert alarms(findings) == {}


@pytest.mark.parametrize(
    ("note", "more", "stale"),
    [
        (".cursor/rules/python.mdc", "", {"app/sync.py"}),
        (".claude/skills/flask-best-practices/SKILL.md", "", {"app/sync.py"}),
        (".cursor/rules/python.mdc", "This is how storefront does it.\n", {"app/sync.py", "push_all"}),
        (".cursor/rules/orders.mdc", "", {"app/sync.py", "push_all"}),
    ],
)
def test_a_guide_to_a_library_is_held_only_to_the_projects_own_files(tmp_path, note, more, stale):
    text = "- Orders leave through `push_all`.\n- It is in `app/sync.py`, by `app/main.py`.\n" + "- Be brief.\n" * 100
    manifest = '[project]\nname = "storefront"\ndependencies = ["flask"]\n'

    findings = findings_after(tmp_path, CODE | {note: text + more, "pyproject.toml": manifest}, {"app/sync.py": None})

    assert set(alarms(findings)) == stale


@pytest.mark.parametrize(
    ("line", "is_patched"),
    [
        ("- Tests: Vitest 1.4.0", True),
        ("The shared steps that all of these tests build on came with Vitest 1.4.0, and are kept short.", False),
    ],
)
def test_a_version_is_not_patched_where_a_sentence_may_be_about_that_release(tmp_path, line, is_patched):
    before = {"package.json": '{"dependencies": {"vitest": "1.4.0"}}', "CLAUDE.md": f"{line}\n"}

    (finding,) = findings_after(tmp_path, before, {"package.json": '{"dependencies": {"vitest": "2.0.0"}}'})

    assert (finding["verdict"], "replacement" in finding) == ("changed", is_patched)


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("Any module that sends orders must go through `push_all` on its way out of the shop.", "push_all"),
        ("Steps: `plan.json`", "plan.json"),
    ],
)
def test_what_git_proves_stays_an_alarm_among_general_advice(tmp_path, line, mention):
    note = "- Write clear messages.\n" * 12 + f"- {line}\n"

    findings = findings_after(tmp_path, CODE | {"CLAUDE.md": note}, {"app/sync.py": None, "work/plan.json": None})

    assert alarms(findings) == {mention: "gone"}
