"""Tie a project to the clones that agents remember, by their remotes. One that was added by URL has no other."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path

from analysis.pinning import locate_repository
from hosts.checkouts import Checkout
from hosts.machine import Machine
from hosts.registry import HOSTS, host_named
from service.context import Context
from stilltrue.errors import StilltrueError
from store.projects import find_project_id, list_projects


def unregistered_clones(context: Context, registered: Collection[Path]) -> dict[str, list[Path]]:
    """By project. They stay unregistered, or a job on the project's URL would read a clone that may lag behind."""
    workspace_id = context.caller.workspace_id
    with context.database.read() as connection:
        if not list_projects(connection, workspace_id, text=None, identity=None, cursor=None, limit=1)[0]:
            return {}
    others = {each.main: each for each in _remembered(context) if each.main not in registered}
    remotes = {folder: remote for folder, checkout in others.items() if (remote := _remote_of(checkout))}
    clones: dict[str, list[Path]] = {}
    with context.database.read() as connection:
        for folder, remote in remotes.items():
            if project_id := find_project_id(connection, workspace_id, remote=remote):
                clones.setdefault(project_id, []).append(folder)
    return clones


def _remembered(context: Context) -> Iterator[Checkout]:
    machine = Machine(homes={host_named(name).name: home for name, home in context.settings.host_homes.items()})
    for host in HOSTS:
        for store in host.stores(machine):
            yield from store.about.checkouts


def _remote_of(checkout: Checkout) -> str | None:
    try:
        changed = (checkout.common_dir / "config").stat().st_mtime_ns if checkout.common_dir else None
        return _remote_at(checkout.main, changed) if changed else None
    except (OSError, StilltrueError):
        return None


@lru_cache(maxsize=1024)
def _remote_at(folder: Path, _settings_changed: int) -> str | None:
    """Asking git takes processes, and a page of sources asks about every clone."""
    return locate_repository(folder).remote
