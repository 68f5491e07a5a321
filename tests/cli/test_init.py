import json
import os
import pty
import subprocess
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hosts.machine import Machine
from service.setup.agents import AGENTS
from service.setup.json_text import JsonText
from tests.support.cli import COMMAND, FORKED_COMMAND, stilltrue, stilltrue_json
from tests.support.homes import claude_memory

ROOT = Path(__file__).parents[2]
OWN = {
    ".claude/settings.json": '\ufeff{\r\n\t"hooks": {\r\n\t\t"SessionStart": [\r\n\t\t\t{"hooks": [{"command": "my"}]}'
    '\r\n\t\t]\r\n\t},\r\n\t"env": {"TOKEN": "hunter2"}\r\n}',
    ".claude.json": '{"numStartups": 3, "mcpServers": {"other": {"command": "x"}}}',
    ".codex/config.toml": '# mine\nmodel = "m"  # too\n\n[mcp_servers.other]\ncommand = "x"\n',
    ".gemini/settings.json": '{\n  // my theme\n  "ui": {"theme": "a//b"} // really\n}\n',
}


def settings_in(home):
    files = [path for path in home.rglob("*") if path.is_file() and "stilltrue" not in path.relative_to(home).parts]
    return {str(path.relative_to(home)): path.read_bytes().decode() for path in files}


def write(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_bytes(text.encode())


def test_init_keeps_what_is_there_can_be_repeated_and_is_undone_exactly(shop, home):
    write(home, OWN)
    shown = stilltrue("init", status=2).stdout
    assert "hook --host codex" in shown and "hunter2" not in shown and settings_in(home) == OWN
    stilltrue("init", "--yes", status=0)
    after = settings_in(home)
    assert len(json.loads(after[".claude/settings.json"][1:])["hooks"]["SessionStart"]) == 2
    assert list(json.loads(after[".claude.json"])["mcpServers"]) == ["other", "stilltrue"]
    assert tomllib.loads(after[".codex/config.toml"])["mcp_servers"]["stilltrue"]["args"][-1] == "mcp"
    assert '"a//b"}, // really\n' in after[".gemini/settings.json"] and "AfterTool" in after[".gemini/settings.json"]
    assert "Nothing needed changing" in stilltrue("init", "--yes", status=0).stdout and settings_in(home) == after
    stilltrue("init", "--undo", "--yes", status=0)
    assert settings_in(home) == OWN


@pytest.mark.parametrize(
    "own", ['mcp_servers.other.command = "x"\nmodel = "m"\n', "[mcp_servers.other]\r\n\r\n# On tui\r\n[tui]\r\n", ""]
)
def test_codexs_settings_keep_their_keys_and_comments(home, own):
    write(home, {".codex/config.toml": own})
    for edit in AGENTS["codex"].plan(Machine(), COMMAND):
        edit.apply()
    after = settings_in(home)[".codex/config.toml"]
    assert after.startswith(own) and set(tomllib.loads(after)["mcp_servers"]["stilltrue"]) == {
        "command",
        "args",
        "env_vars",
    }
    later = "\n# Added later\n[later]\n"
    write(home, {".codex/config.toml": f'{after}\n[mcp_servers.stilltrue.env]\nA = "1"\n{later}'})
    for edit in AGENTS["codex"].plan(Machine(), None):
        edit.apply()
    assert settings_in(home) == {".codex/config.toml": own + later}


def test_a_hook_that_was_set_up_by_hand_is_kept_and_a_dead_one_is_replaced(shop, home):
    def group(command):
        return [{"hooks": [{"type": "command", "command": command}]}]

    own = {"SessionStart": group(f"{' '.join(COMMAND)} hook --limit 3"), "PostToolUse": group("/gone/stilltrue hook")}
    write(home, {".claude/settings.json": json.dumps({"hooks": own})})
    stilltrue("init", "--yes", "--host", "claude", status=0)
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    assert hooks["SessionStart"] == own["SessionStart"]
    assert len(hooks["PostToolUse"]) == 1 and "/gone/" not in str(hooks)


@pytest.mark.parametrize(
    "broken",
    [
        {".gemini/settings.json": "{,"},
        {".gemini/settings.json": '{"hooks": []}'},
        {".codex/config.toml": "mcp_servers = 1"},
    ],
)
def test_one_file_that_cannot_be_edited_stops_every_change(shop, home, broken):
    write(home, OWN | broken)
    assert next(iter(broken)) in stilltrue("init", "--yes", status=2).stderr
    assert settings_in(home) == OWN | broken


def test_only_an_answer_at_a_terminal_gives_consent(shop, home):
    def allowed():
        return any(each["allowed"] for each in stilltrue_json("memory", "sources", "--host", "claude")["sources"])

    claude_memory(home, shop.path, {"MEMORY.md": "- A note.\n"})
    assert "memory allow claude" in stilltrue("init", "--yes", "--host", "claude", input=b"y\ny\n", status=0).stdout
    assert not allowed()
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    subprocess.run([*FORKED_COMMAND, "init", "--host", "claude"], stdin=terminal, check=True, timeout=120)
    for end in (keyboard, terminal):
        os.close(end)
    assert allowed()


def test_the_commit_hook_joins_the_users_own_and_stops_a_breaking_commit(shop):
    hook, own = shop.git_dir / "hooks/pre-commit", "#!/bin/sh\nexit 0\n"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(own)
    hook.chmod(0o755)
    stilltrue("init", "--yes", "--pre-commit", status=0)
    shop.write({"app/cart.py": None})
    with pytest.raises(subprocess.CalledProcessError) as refused:
        shop.git("commit", "--all", "--message", "Drop the cart")
    assert b"CLAUDE.md:4" in refused.value.stderr
    stilltrue("init", "--yes", "--undo", status=0)
    assert hook.read_text() == own
    shop.git("config", "core.hooksPath", ".husky")
    assert "[hooks_elsewhere]" in stilltrue("init", "--yes", "--pre-commit", status=2).stderr


def test_the_plugin_has_the_hooks_that_init_installs():
    hooks = json.loads((ROOT / "plugin/hooks/hooks.json").read_text())["hooks"]
    assert hooks == {event: [entry] for event, entry in AGENTS["claude"].hooks(["stilltrue"]).items()}


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\/*,}é', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('a"/', max_size=2), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.dictionaries(st.text('a"/', max_size=2), VALUES, max_size=3), st.sampled_from([None, 2, "\t"]))
def test_adding_to_json_and_taking_it_out_restores_every_character(value, indent):
    text = json.dumps(value, indent=indent)
    edited = JsonText(text)
    edited.add(["hooks", "start"], {"x": 1}, to_list=True)
    assert json.loads(edited.text) == value | {"hooks": {"start": [{"x": 1}]}}
    edited.remove(["hooks", "start", 0])
    assert edited.text == text
    for key in value:
        edited = JsonText(text)
        edited.remove([key])
        assert json.loads(edited.text) == {other: each for other, each in value.items() if other != key}
