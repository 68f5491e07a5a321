"""OpenClaw: memory lies in each agent's workspace, and an entry may carry a comment that names its project."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from hosts.contract import Host, Layout, Store, any_folder, no_folder
from hosts.files import is_folder, may_exist
from hosts.limits import LoadLimit
from hosts.machine import Machine
from stilltrue.documents import DocumentEntry, DocumentRole, RootOrigin
from stilltrue.formats import dig, parse_json5
from stilltrue.globs import matches_any

_PROJECT = re.compile(r"<!--\s{0,8}project:([^<>]{1,4096})-->")
_HEADING = re.compile(r"#{1,6}\s")
_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s")


def _role(path: str) -> DocumentRole | None:
    if path.startswith("memory/dreaming/") or path.lower() == "dreams.md":
        return "generated"
    if path.startswith("memory/"):
        return "topic"
    return "consolidated" if path in ("MEMORY.md", "USER.md") else None


def _stores(machine: Machine) -> Iterator[Store]:
    overridden = machine.homes.get("openclaw")
    tilde = machine.variable("OPENCLAW_HOME") or machine.user_home
    profile = machine.environment.get("OPENCLAW_PROFILE", "").strip()
    usual = tilde / (".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}")
    state = overridden or machine.variable("OPENCLAW_STATE_DIR")
    origin: RootOrigin = "default" if not state and usual == machine.user_home / ".openclaw" else "config"
    if state is None:
        legacy = tilde / ".clawdbot"
        state = legacy if is_folder(legacy) and not is_folder(usual) else usual
    file = (not overridden and machine.variable("OPENCLAW_CONFIG_PATH")) or state / "openclaw.json"
    configuration = machine.settings(file, ("agents", "extraPaths"), parse_json5)
    settings = dig(configuration, "agents")

    def path(value: object) -> Path | None:
        expanded = f"{tilde}{value[1:]}" if isinstance(value, str) and value.startswith("~/") else value
        return machine.path(expanded, relative_to=state)

    def store(agent: str, root: Path, origin: RootOrigin, entry: Any = None) -> Store:
        limit = dig(entry, "bootstrapMaxChars") or dig(settings, "defaults", "bootstrapMaxChars")
        limits = {
            "MEMORY.md": LoadLimit(characters=limit if isinstance(limit, int) else 20_000),
            "USER.md": LoadLimit(characters=4000),
        }
        layout = Layout(_role, lambda path: path.partition("/")[0] == "memory", limits)
        return Store(root, "agent", layout, origin, library=agent)

    agents = _agents(settings)
    default = next((agent for agent, entry in agents.items() if dig(entry, "default") is True), next(iter(agents)))
    common = path(dig(settings, "defaults", "workspace"))
    workspaces, extras = list[Store](), list[tuple[Path, str]]()
    for agent, entry in agents.items():
        if agent == default:
            chosen = common or (None if overridden else machine.variable("OPENCLAW_WORKSPACE_DIR"))
        else:
            chosen = common and common / agent
        chosen = path(dig(entry, "workspace")) or chosen
        usual_name = "workspace" if agent == default else f"workspace-{agent}"
        workspace = chosen or state / usual_name
        workspaces.append(store(agent, workspace, "config" if chosen else origin, entry))
        for holder in (configuration, dig(settings, "defaults"), entry):
            extras += _extra_paths(machine, holder, workspace)
    for folder in machine.subfolders(state):
        agent = folder.name.removeprefix("workspace-")
        if agent != folder.name and agent not in agents:
            workspaces.append(store(agent, folder, "host-discovery"))
    yield from workspaces
    yield from _extra_stores(extras, workspaces)


def _extra_paths(machine: Machine, holder: Any, workspace: Path) -> Iterator[tuple[Path, str]]:
    """Each folder, with a glob for what counts in it. Older versions call the setting `memorySearch`."""
    listed = dig(holder, "memory", "search", "extraPaths") or dig(holder, "memorySearch", "extraPaths")
    for entry in listed if isinstance(listed, list) else ():
        path, pattern = machine.path(dig(entry, "path") or entry, relative_to=workspace), dig(entry, "pattern")
        if path is None or os.path.islink(path):  # noqa: PTH114 (Path raises for a forbidden one)
            continue
        if is_folder(path):
            yield path, pattern.strip().replace("\\", "/") if isinstance(pattern, str) and pattern.strip() else "**"
        elif path.suffix == ".md" and may_exist(path):
            yield path.parent, glob.escape(path.name)


def _extra_stores(extras: Iterable[tuple[Path, str]], workspaces: Sequence[Store]) -> list[Store]:
    """Sources of their own, which a workspace's consent does not cover. Where they overlap, the outer has the file."""
    globs: dict[Path, list[str]] = {}
    for folder, pattern in extras:
        globs.setdefault(folder, []).append(pattern)

    def lister_of(file: Path) -> Path | None:
        if any(file.is_relative_to(each.root) and _role(str(file.relative_to(each.root))) for each in workspaces):
            return None
        around = (folder for folder in reversed(file.parents) if folder in globs)
        return next((each for each in around if matches_any(str(file.relative_to(each)), globs[each])), None)

    def store(folder: Path) -> Store:
        enters = any_folder if any("/" in each or "**" in each for each in globs[folder]) else no_folder
        layout = Layout(lambda path: "topic" if lister_of(folder / path) == folder else None, enters)
        return Store(folder, "user", layout, "config", library="extra")

    return list(map(store, globs))


def _agents(settings: Any) -> dict[str, Any]:
    entries, listed = dig(settings, "entries"), dig(settings, "list")
    if isinstance(entries, dict):
        named = list(entries.items())
    else:
        named = [(dig(entry, "id"), entry) for entry in listed] if isinstance(listed, list) else []
    return {_agent_id(name): entry for name, entry in named if isinstance(name, str)} or {"main": None}


def _agent_id(name: str) -> str:
    name = name.strip().lower()
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        return name
    return re.sub(r"[^a-z0-9_-]+", "-", name).strip("-")[:64] or "main"


def _entries(store: Store, path: str, lines: Sequence[str]) -> Iterator[DocumentEntry]:
    """A comment covers its paragraph or list item. On a heading, or standing alone, it covers the section."""
    for _, section in groupby(_blocks(lines), key=lambda block: block[0]):
        blocks = [(start, end, "\n".join(lines[start:end])) for _, start, end in section]
        general = (text for _, _, text in blocks if _HEADING.match(text) or not _PROJECT.sub("", text).strip())
        inherited = next(filter(None, map(_projects, general)), [])
        for start, end, text in blocks:
            if about := _projects(text) or inherited:
                yield {"line": start + 1, "endLine": end, "about": about}


def _blocks(lines: Sequence[str]) -> list[tuple[int, int, int]]:
    """The section, start and end of each heading, paragraph and outermost list item."""
    blocks: list[tuple[int, int, int]] = []
    section = 0
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        heading = _HEADING.match(line) is not None
        section += heading
        adjoins = blocks and blocks[-1][2] == number and not _HEADING.match(lines[number - 1])
        if blocks and (line[0].isspace() or (adjoins and not heading and not _ITEM.match(line))):
            blocks[-1] = (section, blocks[-1][1], number + 1)
        else:
            blocks.append((section, number, number + 1))
    return blocks


def _projects(text: str) -> list[str]:
    names = (name.strip().removeprefix("path:") for comment in _PROJECT.findall(text) for name in comment.split(";"))
    return list(dict.fromkeys(filter(None, names)))[:16]


HOST = Host("openclaw", "OpenClaw", _stores, _entries)
