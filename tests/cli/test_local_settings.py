"""Settings that git ignores name the scripts of hooks, beside secrets that must go nowhere."""

import json

import pytest

from service.checks.direct import check_here
from service.checks.request import Check
from tests.support.cli import stilltrue

SECRET = "hunter2"
COMMANDS = [
    f'"$CLAUDE_PROJECT_DIR"/app/config.py --token {SECRET}',
    f"KEY={SECRET} python3 app/cart.py",
    '"app/never"',
    "[ -f app/mine.sh ] && app/mine.sh",
    "cd web && node app/lint.js",
]
SETTINGS = {"env": {"TOKEN": SECRET}, "hooks": {"Stop": [{"hooks": [{"command": each} for each in COMMANDS]}]}}


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".claude/settings.local.json", json.dumps(SETTINGS, indent=2)),
        (".qoder/settings.local.json", "\ufeff" + json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n")),
        (".claude/settings.local.json", json.dumps(SETTINGS)),
    ],
    ids=["plain", "windows", "one line"],
)
def test_only_the_scripts_of_hooks_are_read(shop, path, text, named):
    shop.commit({".gitignore": "*.local.json\n"})
    shop.write({path: text.encode()})

    result = check_here(Check(notes=[path] if named else []))

    findings = [each for each in result.artifact["findings"] if each["claim"]["note"] == path]
    assert {each["claim"]["text"]: each["verdict"] for each in findings} == {
        "app/config.py": "moved",
        "app/cart.py": "holds",
        "app/never": "never_existed",
        "app/mine.sh": "unchecked",
    }
    lines = text.removeprefix("\ufeff").splitlines()
    for claim in (each["claim"] for each in findings):
        assert lines[claim["line"] - 1].startswith(claim["text"], claim["column"] - 1)
    assert [SECRET.encode() in note.content for note in result.notes.read] == [False]


def test_no_patch_shows_them_and_those_without_hooks_are_no_note(shop):
    shop.commit({".gitignore": "*.local.json\n"})
    shop.write({".claude/settings.local.json": json.dumps(SETTINGS)})
    fixed = stilltrue("fix")
    assert "CLAUDE.md" in fixed.stdout and "settings.local" not in fixed.stdout + fixed.stderr

    shop.write({".claude/settings.local.json": json.dumps({"env": SETTINGS["env"]})})
    assert check_here(Check()).notes.read == []
