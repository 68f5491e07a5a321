"""Gemini CLI: a store for each folder that it was started in, named by an id that only its registry explains."""

from collections.abc import Iterator
from pathlib import Path

from hosts.checkouts import find_checkout
from hosts.contract import About, Host, Layout, Store
from hosts.files import is_folder, read_settings_file
from hosts.instructions import instruction_stores
from hosts.machine import Machine
from stilltrue.documents import DocumentRole, RootOrigin
from stilltrue.errors import StilltrueError
from stilltrue.formats import dig


def _role(path: str) -> DocumentRole:
    """GEMINI.md is what older versions wrote in place of the index."""
    return "index" if path in ("MEMORY.md", "GEMINI.md") else "topic"


# `skills` holds drafts, which are not loaded until the user accepts them.
_LAYOUT = Layout(_role, lambda path: path != "skills", holds_instructions=True)


def _stores(machine: Machine) -> Iterator[Store]:
    home, origin = _home(machine)
    if roots := machine.stores_in(home / "tmp", "memory"):
        projects = dig(machine.settings(home / "projects.json", "projects"), "projects")
        registered = {str(key): path for path, key in projects.items()} if isinstance(projects, dict) else {}
        for root in roots:
            folder = machine.path(_marked_folder(root.parent) or registered.get(root.parent.name))
            yield Store(root, "project", _LAYOUT, origin, _about(folder, root.parent.name))
    yield from instruction_stores(home, origin, ["GEMINI.md"])


def _home(machine: Machine) -> tuple[Path, RootOrigin]:
    """Its variable stands for the user's home, not for its own."""
    if "gemini" not in machine.homes and (parent := machine.variable("GEMINI_CLI_HOME")):
        return parent / ".gemini", "config"
    return machine.home("gemini", ".gemini")


def _marked_folder(project: Path) -> str | None:
    """The host believes this marker over the registry."""
    try:
        return read_settings_file(project / ".project_root")
    except StilltrueError:
        return None


def _about(folder: Path | None, key: str) -> About:
    if folder is None or not is_folder(folder):
        return About("orphaned" if folder else "unknown", key=key)
    return About("project", (find_checkout(folder),), key, per_checkout=True)


HOST = Host("gemini", "Gemini CLI", _stores, aliases=("gemini-cli",))
