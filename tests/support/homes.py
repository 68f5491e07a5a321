"""Agents' homes, made for a test."""

import re
from pathlib import Path

from hosts.checkouts import find_checkout
from hosts.discovery import discover
from hosts.machine import Machine


def write(folder, files):
    """Text or bytes under each relative name. Returns the folder."""
    for name, content in files.items():
        path = Path(folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(folder)


def key_of(project):
    """For short paths without emoji, the key that Claude Code, Qoder's CLI and Qwen Code all give."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(project))


def claude_memory(home, project, files):
    return write(home / ".claude/projects" / key_of(project) / "memory", files)


def look(home, host=None, *projects, environment=None, homes=None, allowed=()):
    """Discovery for these projects, or for the whole machine."""
    machine = Machine(
        user_home=home,
        environment={name: str(value) for name, value in (environment or {}).items()},
        homes=homes or {},
        checkouts=[find_checkout(project) for project in projects],
        focused=bool(projects),
        system_root=home / "system",
    )
    return discover(machine, [host] if host else [], allowed=allowed)


def titles(discovery):
    return sorted(document["metadata"]["title"] for document in discovery.documents)
