"""Claude Code: one store per repository, shared by its worktrees, unless a setting moves it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from hosts import keys
from hosts.checkouts import Checkout, find_checkout
from hosts.contract import About, Host, Layout, Store
from hosts.files import real_path
from hosts.instructions import instruction_stores, stores_above
from hosts.limits import LoadLimit
from hosts.machine import Machine
from hosts.relocation import checkouts_to_search, relocated
from hosts.tracing import KeyTracer
from stilltrue.conventions import CLAUDE
from stilltrue.documents import RootOrigin
from stilltrue.formats import dig

_SETTING = "autoMemoryDirectory"
_LOCAL_SETTINGS = ".claude/settings.local.json"
_POLICY_FOLDERS = ("Library/Application Support/ClaudeCode", "etc/claude-code")
_LIMITS = {"MEMORY.md": LoadLimit(lines=200, characters=25_000)}
_LAYOUT = Layout(enters=lambda path: path not in ("logs", "team"), limits=_LIMITS)


def _stores(machine: Machine) -> Iterator[Store]:
    for store in _project_stores(machine):
        yield store
        if not store.untrusted:
            yield replace(store, root=store.root / "team", scope="team", anchor=store.anchor or store.root)
    yield from instruction_stores(*_home(machine), ["CLAUDE.md"], ["rules"])
    yield from stores_above(machine, CLAUDE)


def _home(machine: Machine) -> tuple[Path, RootOrigin]:
    return machine.home("claude", ".claude", "CLAUDE_CONFIG_DIR")


def _project_stores(machine: Machine) -> Iterator[Store]:
    home, origin = _home(machine)
    environment = {} if "claude" in machine.homes else machine.environment
    forced = environment.get("CLAUDE_COWORK_MEMORY_PATH_OVERRIDE") or _policy(machine)
    shared = _accepted(machine, _setting(machine, home / "settings.json") if forced is None else forced)
    fixed_key = _fixed_key(environment)
    if remote := machine.path(environment.get("CLAUDE_CODE_REMOTE_MEMORY_DIR")):
        home, origin = remote, "config"
    keyed = list(_keyed_stores(machine, home, origin, fixed_key))

    moved: dict[Checkout, bool] = {}  # for each project whose own settings decide: whether they move its memory
    for checkout in checkouts_to_search(machine, keyed) if forced is None else ():
        for store in _chosen_by_project(machine, checkout):
            if store:
                yield store
            if not (store and store.untrusted):
                moved[checkout] = store is not None
                break
    if shared and not (machine.focused and all(checkout in moved for checkout in machine.checkouts)):
        yield Store(shared, "project", _LAYOUT, "config")
    for store in keyed:
        checkouts = store.about.checkouts
        unused = checkouts and all(moved.get(checkout, bool(shared)) or fixed_key for checkout in checkouts)
        yield replace(store, about=replace(store.about, binding="inactive")) if unused else store


def _keyed_stores(machine: Machine, home: Path, origin: RootOrigin, fixed_key: str | None) -> Iterator[Store]:
    tracer = KeyTracer(machine, keys.CLAUDE, lambda checkout: [checkout.main], subfolders=False)
    for root in machine.stores_in(home / "projects", "memory"):
        key = root.parent.name
        yield Store(root, "project", _LAYOUT, origin, About() if key == fixed_key else tracer.trace(key))


def _fixed_key(environment: Mapping[str, str]) -> str | None:
    """A name that replaces every project's key."""
    name = environment.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")
    return name if environment.get("CLAUDE_CONFIG_DIR") and re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) else None


def _policy(machine: Machine) -> object:
    values = (_setting(machine, machine.system_root / folder / "managed-settings.json") for folder in _POLICY_FOLDERS)
    return next((value for value in values if value is not None), None)


def _chosen_by_project(machine: Machine, checkout: Checkout) -> Iterator[Store | None]:
    """Strongest first. None is a value that Claude Code rejects, which selects the default store."""
    for holder, file in _settings_files(checkout):
        if file.parent.parent == machine.real_home or (value := _setting(machine, file)) is None:
            continue
        if root := _accepted(machine, value):
            store = Store(root, "project", _LAYOUT, "config", About("project", (checkout,)))
            yield relocated(machine, holder, file, store)
        else:
            yield None


def _settings_files(checkout: Checkout) -> Iterator[tuple[Checkout, Path]]:
    """Each with the checkout that holds it. Every worktree and subfolder shares the main checkout's local settings."""
    if checkout.main != checkout.root and checkout.common_dir == checkout.main / ".git":
        yield find_checkout(checkout.main), checkout.main / _LOCAL_SETTINGS
    for name in (_LOCAL_SETTINGS, ".claude/settings.json"):
        folders = reversed(checkout.launch_folders) if name == _LOCAL_SETTINGS else checkout.launch_folders
        yield from ((checkout, folder / name) for folder in folders)


def _setting(machine: Machine, file: Path) -> object:
    return dig(machine.settings(file, _SETTING), _SETTING)


def _accepted(machine: Machine, value: object) -> Path | None:
    path = machine.path(value)
    return None if path is None or machine.real_home.is_relative_to(real_path(path)) else path


HOST = Host("claude", "Claude Code", _stores, aliases=("claude-code",))
