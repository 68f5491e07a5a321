"""Drive the makers' own commands through `init`, a start, a breaking edit and an MCP call, with no account.

`pytest -s` prints what reached the model at each turn. docs/hosts.md names the versions.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from stilltrue.system import kill_group
from tests.agents.model_mock import serving
from tests.support.cli import COMMAND
from tests.support.repos import Repo

pytestmark = [pytest.mark.needs_agents, pytest.mark.timeout(600)]

ROOT = Path(__file__).parents[2]
VERSIONS = {"claude": "2.1.358", "codex": "0.177.4", "gemini": "0.72.0"}
NOTES = {"claude": "CLAUDE.md", "codex": "AGENTS.md", "gemini": "GEMINI.md"}
CONFIG = "def load_settings(path):\n    with open(path) as file:\n        return file.read().splitlines()\n"
CART = "def total(items):\n    prices = [item.price for item in items]\n    return sum(prices)\n"
RENAME = {"old_string": "def total(", "new_string": "def grand_total("}
SINCE = {"since": "HEAD"}


class Session:
    """One host in a home of its own, with nothing of this machine's environment."""

    def __init__(self, host, home, folder):
        self.host, self.home, self.repo = host, home, Repo(folder)
        note = "- Settings are in `app/config.py`.\n- `total()` adds the prices up.\n"
        self.repo.commit({NOTES[host]: note, "app/config.py": CONFIG, "app/cart.py": CART})
        self.repo.commit({"app/config.py": None, "app/settings.py": CONFIG})
        self.cart = str(folder / "app/cart.py")
        programs = [
            sys.executable,
            *(shutil.which(name) or pytest.fail(f"No {name}") for name in (host, "node", "git")),
        ]
        path = os.pathsep.join([*(str(Path(each).parent) for each in programs), os.defpath])
        self.environment = {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "STILLTRUE_HOME": str(home / "state")}

    def write(self, name, text):
        (self.home / name).parent.mkdir(exist_ok=True)
        (self.home / name).write_text(text)

    def aim_at(self, model, **variables):
        proxies = {name: model.url for each in ("http_proxy", "https_proxy") for name in (each, each.upper())}
        self.environment |= proxies | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"} | variables

    def run(self, *command):
        with (self.home / "log").open("w+") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(
                command, cwd=self.repo.path, env=self.environment, start_new_session=True, **streams
            )
            try:
                process.wait(300)
            finally:
                kill_group(process.pid)
        printed = (self.home / "log").read_text()
        assert process.returncode == 0, printed[-3000:]
        return printed

    def init(self):
        assert VERSIONS[self.host] in self.run(self.host, "--version")
        self.run(*COMMAND, "init", "--yes", "--host", self.host)


def texts_in(value):
    if isinstance(value, str):
        return [value]
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for child in children for text in texts_in(child)]


def assert_the_model_was_told(model, note):
    """The last four requests: before the edit, after it, after a harmless command, and after the MCP call."""
    assert len(model.turns) == len(model.calls) + 1
    turns = ["\n".join(texts_in(request | {"tools": None})).replace('\\"', '"') for request in model.turns]
    for number, turn in enumerate(turns):
        lines = (line for line in turn.splitlines() if "Stilltrue" in line or f'"{note}:' in line or "claims:" in line)
        print(f"--- request {number + 1}", *lines, sep="\n")
    broken = f'"{note}:2" [renamed] "total'
    assert f'"{note}:1" [moved] "app/config.py"' in turns[0]
    assert [turn.count(broken) for turn in turns[-4:]] == [0, 1, 1, 2]
    assert "1 stale before this change" in turns[-1]
    assert "this project's notes" not in turns[-1], "what is meant for the user reached the model"


@pytest.mark.parametrize("set_up_by", ["init", "plugin"])
def test_claude_code(home, tmp_path, set_up_by):
    session = Session("claude", home, tmp_path / "shop")
    tool = "mcp__stilltrue__check" if set_up_by == "init" else "mcp__plugin_stilltrue_stilltrue__check"
    edit = {"file_path": session.cart, **RENAME}
    calls = [("Read", {"file_path": session.cart}), ("Edit", edit), ("Bash", {"command": "ls"}), (tool, SINCE)]
    with serving(calls) as model:
        switched_off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        session.aim_at(
            model, ANTHROPIC_BASE_URL=model.url, ANTHROPIC_API_KEY="mock", **dict.fromkeys(switched_off, "1")
        )
        if set_up_by == "init":
            session.init()
        else:
            session.run("claude", "plugin", "marketplace", "add", str(ROOT))
            session.run("claude", "plugin", "install", "stilltrue@stilltrue")
            assert "already set up" in session.run(*COMMAND, "init", "--yes", "--host", "claude")
        options = ("--allowedTools", f"Read,Edit,Bash(ls),{tool}", "--output-format", "stream-json", "--verbose")
        printed = session.run("claude", "--print", "Rename total.", *options)
    assert_the_model_was_told(model, "CLAUDE.md")
    assert "1 stale statement in this project's notes" in printed


def test_codex(home, tmp_path):
    session = Session("codex", home, tmp_path / "shop")
    patch = (
        "*** Begin Patch\n*** Update File: app/cart.py\n@@\n-def total(items):\n+def grand_total(items):\n*** End Patch"
    )
    edit = {"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF\n"}
    with serving([("exec_command", edit), ("exec_command", {"cmd": "ls"}), ("mcp__stilltrue.check", SINCE)]) as model:
        session.aim_at(model)
        session.write(
            ".codex/config.toml",
            f"""model = "mock"
model_provider = "mock"
openai_base_url = "{model.url}/v1"
chatgpt_base_url = "{model.url}"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
mcp_optional_startup_grace_ms = 60000  # on a busy machine, no Python starts within the usual second

[model_providers.mock]
name = "mock"
base_url = "{model.url}/v1"
""",
        )
        session.init()
        # Codex's option for automation stands for the user's review of the two hooks under /hooks.
        session.run("codex", "exec", "--sandbox=workspace-write", "--dangerously-bypass-hook-trust", "Rename total.")
    assert_the_model_was_told(model, "AGENTS.md")


def test_gemini_cli(home, tmp_path):
    session = Session("gemini", home, tmp_path / "shop")
    edit = {"file_path": session.cart, "instruction": "Rename total.", **RENAME}
    check = ("mcp_stilltrue_check", SINCE | {"wait_for_previous": True})
    with serving([("replace", edit), ("run_shell_command", {"command": "ls"}), check]) as model:
        urls = dict.fromkeys(("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT"), model.url)
        session.aim_at(model, GEMINI_API_KEY="mock", GEMINI_CLI_TRUST_WORKSPACE="true", **urls)
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        session.write(".gemini/settings.json", json.dumps(settings, indent=2))
        session.init()
        printed = session.run("gemini", "--model=gemini-2.5-flash", "--approval-mode=yolo", "--prompt=Rename total.")
    assert_the_model_was_told(model, "GEMINI.md")
    assert "1 stale statement in this project's notes" in printed
