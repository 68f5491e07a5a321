"""The hooks and the MCP server, in each agent's settings for this user."""

import json
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hosts.machine import Machine
from service.setup.edits import Edit, is_installed, plan_edit, runs_stilltrue, words_of
from service.setup.json_text import JsonText
from stilltrue.formats import dig, parse_toml

_SERVER = "stilltrue"
_TIMEOUT_SECONDS = 60
# With the blank line above it, and without the comments below it, which are the next table's.
_TOML_TABLE = re.compile(
    rf'(?m)(?:^\r?\n)?^\[mcp_servers\."?{_SERVER}"?[\].].*\n?(?:(?:^[ \t]*(?:#.*|\r)?\n)*+^[ \t]*[^\s#\[].*\n?)*'
)
# Codex gives a server only a few variables, and these say where the store and the agents' memory are.
_PASSED_ON = ["STILLTRUE_HOME", "STILLTRUE_DATABASE_URL", "XDG_DATA_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"]


@dataclass(frozen=True)
class Agent:
    """`editing_tools` include the shell, through which files are moved and deleted."""

    name: str
    title: str
    after_tool: str
    editing_tools: str
    timeout: int
    next_step: str = ""

    def hooks(self, program: Sequence[str]) -> dict[str, dict[str, Any]]:
        """By event."""
        command = shlex.join([*program, "hook", "--host", self.name])
        handlers = {"hooks": [{"type": "command", "command": command, "timeout": self.timeout}]}
        return {"SessionStart": handlers, self.after_tool: {"matcher": self.editing_tools, **handlers}}

    def home(self, machine: Machine) -> Path:
        if self.name == "gemini":
            return (machine.variable("GEMINI_CLI_HOME") or machine.user_home) / ".gemini"
        variable = "CLAUDE_CONFIG_DIR" if self.name == "claude" else "CODEX_HOME"
        return machine.variable(variable) or machine.user_home / f".{self.name}"

    def is_in_use(self, machine: Machine) -> bool:
        return self.home(machine).is_dir() or bool(shutil.which(self.name))

    def plan(self, machine: Machine, program: Sequence[str] | None) -> list[Edit]:
        """The edits that make it run `program`, or with None, those that take Stilltrue out."""
        home = self.home(machine)
        hooks = partial(_edit_hooks, self.hooks(program) if program else {})
        server = {"command": program[0], "args": [*program[1:], "mcp"]} if program else None
        if self.name == "gemini":
            return plan_edit(home / "settings.json", hooks, partial(_edit_json_server, server))
        if self.name == "codex":
            in_toml = partial(_edit_toml_server, server and {**server, "env_vars": _PASSED_ON})
            return plan_edit(home / "hooks.json", hooks) + plan_edit(home / "config.toml", in_toml)
        plugins = dig(machine.settings(home / "settings.json", f"{_SERVER}@"), "enabledPlugins")
        if (
            program
            and isinstance(plugins, dict)
            and any(on and key.startswith(f"{_SERVER}@") for key, on in plugins.items())
        ):
            return []
        state = (machine.variable("CLAUDE_CONFIG_DIR") or machine.user_home) / ".claude.json"
        in_state = partial(_edit_json_server, server and {"type": "stdio", **server})
        return plan_edit(home / "settings.json", hooks) + plan_edit(state, in_state)


AGENTS = {
    agent.name: agent
    for agent in (
        Agent("claude", "Claude Code", "PostToolUse", "Edit|MultiEdit|Write|NotebookEdit|Bash", _TIMEOUT_SECONDS),
        Agent(
            "codex",
            "Codex",
            "PostToolUse",
            "apply_patch|Bash",
            _TIMEOUT_SECONDS,
            "Codex runs a new hook only once you have trusted it: start codex, and open /hooks.",
        ),
        Agent(
            "gemini",
            "Gemini CLI",
            "AfterTool",
            "^(replace|write_file|run_shell_command)$",
            _TIMEOUT_SECONDS * 1000,
            "Gemini CLI starts an MCP server only in a folder that you have trusted.",
        ),
    )
}


def _edit_hooks(wanted: dict[str, dict[str, Any]], text: str, steps: list[str]) -> str:
    """A hook of ours that still runs is kept, with whatever options the user has given it."""
    settings, kept = JsonText(text), set()
    for event, group, index, command in reversed(_our_hooks(settings.get(["hooks"]))):
        if wanted and is_installed(words_of(command)[0]):
            kept.add(event)
            continue
        is_alone = len(settings.get(["hooks", event])[group]["hooks"]) == 1
        settings.remove(["hooks", event, group] if is_alone else ["hooks", event, group, "hooks", index])
        steps.append(f"- {event} hook: {command}")
    for event, entry in wanted.items():
        if event not in kept:
            settings.add(["hooks", event], entry, to_list=True)
            tools = f" ({entry['matcher']})" if "matcher" in entry else ""
            steps.append(f"+ {event} hook{tools}: {entry['hooks'][0]['command']}")
    return settings.text


def _our_hooks(events: Any) -> list[tuple[str, int, int, str]]:
    def numbered(value: Any) -> enumerate[Any]:
        return enumerate(value if isinstance(value, list) else ())

    return [
        (event, group, index, handler["command"])
        for event, groups in (events.items() if isinstance(events, dict) else ())
        for group, entry in numbered(groups)
        for index, handler in numbered(dig(entry, "hooks"))
        if runs_stilltrue(dig(handler, "command"), "hook")
    ]


def _server_steps(present: Any, wanted: dict[str, Any] | None, steps: list[str]) -> tuple[bool, bool]:
    """Whether to remove the entry that is there, and whether to add ours."""
    works = is_installed(dig(present, "command")) or (present and not dig(present, "command"))
    removes, adds = present is not None and not (wanted and works), bool(wanted) and not works
    steps += [f"- MCP server {_SERVER}"] * removes
    steps += [f"+ MCP server {_SERVER}: {shlex.join([wanted['command'], *wanted['args']])}"] if wanted and adds else []
    return removes, adds


def _edit_json_server(wanted: dict[str, Any] | None, text: str, steps: list[str]) -> str:
    settings, path = JsonText(text), ["mcpServers", _SERVER]
    removes, adds = _server_steps(settings.get(path), wanted, steps)
    if removes:
        settings.remove(path)
    if adds:
        settings.add(path, wanted)
    return settings.text


def _edit_toml_server(wanted: dict[str, Any] | None, text: str, steps: list[str]) -> str:
    """As text, at the end of the file: a TOML writer moves comments, and can take other keys into a new table."""
    settings = parse_toml(text)
    removes, adds = _server_steps(dig(settings, "mcp_servers", _SERVER), wanted, steps)
    text = _TOML_TABLE.sub("", text) if removes else text
    if wanted and adds:
        keys = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in wanted.items()]
        lines = [*[""] * (bool(text) + (text[-1:] not in "\n")), f"[mcp_servers.{_SERVER}]", *keys, ""]
        text += ("\r\n" if "\r\n" in text else "\n").join(lines)
    with suppress(ValueError):
        edited = parse_toml(text)
        is_done = not removes or adds or dig(edited, "mcp_servers", _SERVER) is None
        if is_done and _without_server(edited) == _without_server(settings):
            return text
    raise ValueError("write each of its MCP servers as a table of its own, such as [mcp_servers.NAME]")


def _without_server(settings: dict[str, Any]) -> dict[str, Any]:
    servers = settings.get("mcp_servers", {})
    others = {name: each for name, each in servers.items() if name != _SERVER} if isinstance(servers, dict) else servers
    return settings | {"mcp_servers": others}
