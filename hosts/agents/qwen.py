"""Qwen Code: a store per checkout, one for the user, a team's inside the repository, and what was imported."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from hosts import keys
from hosts.checkouts import Checkout
from hosts.contract import About, Host, Layout, Store, index_or_topic
from hosts.instructions import instruction_stores
from hosts.limits import LoadLimit
from hosts.machine import Machine
from hosts.relocation import checkouts_to_search, relocated
from hosts.tracing import KeyTracer
from stilltrue.documents import DocumentRole, RootOrigin
from stilltrue.formats import dig, parse_json5

_SETTING = "runtimeOutputDir"
_IMPORTED = "imported-project-memory"


def _role(path: str) -> DocumentRole | None:
    return "pinned" if path.startswith("pinned/") else index_or_topic(path)


_LAYOUT = Layout(_role, lambda path: path != "archive", {"MEMORY.md": LoadLimit(lines=200, characters=25_000)})


def _stores(machine: Machine) -> Iterator[Store]:
    home, origin = machine.home("qwen", ".qwen", "QWEN_HOME")
    forced, memory_base = (
        None if "qwen" in machine.homes else machine.variable(name)
        for name in ("QWEN_RUNTIME_DIR", "QWEN_CODE_MEMORY_BASE_DIR")
    )
    users_choice = None if forced else _setting(machine, home / "settings.json")
    runtime = forced or machine.path(users_choice) or home
    base = memory_base or runtime
    stores = list(_stores_under(machine, base, origin if base == home else "config"))
    yield from stores
    yield from instruction_stores(home, origin, ["QWEN.md", "AGENTS.md"], ["rules"])

    checkouts = checkouts_to_search(machine, stores)
    for root in machine.subfolders(runtime / _IMPORTED):
        owners = tuple(checkout for checkout in checkouts if _import_key(checkout) == root.name)
        about = About("project" if owners else "unknown", owners, root.name)
        yield Store(root, "project", _LAYOUT, origin if runtime == home else "config", about, library="imported")

    for checkout in checkouts:
        about = About("project", (checkout,), per_checkout=True)
        yield Store(checkout.root / ".qwen/team-memory", "team", _LAYOUT, about=about, anchor=checkout.root)
        for folder in checkout.launch_folders:
            yield Store(folder / ".qwen/memory", "project", _LAYOUT, about=about, anchor=checkout.root)
            file = folder / ".qwen/settings.json"
            choice = None if forced or folder == machine.real_home else _setting(machine, file)
            chosen = machine.path(choice or users_choice, relative_to=folder)
            for store in _stores_of(checkout, chosen, bool(memory_base)) if chosen and chosen != runtime else ():
                yield relocated(machine, checkout, file if choice else None, store)


def _stores_under(machine: Machine, base: Path, origin: RootOrigin) -> Iterator[Store]:
    yield Store(base / "memories", "user", _LAYOUT, origin)
    tracer = KeyTracer(machine, keys.QWEN, lambda checkout: checkout.launch_folders, subfolders=True)
    keyed = {root: tracer.trace(root.parent.name) for root in machine.stores_in(base / "projects", "memory")}
    served = {checkout.root for about in keyed.values() for checkout in about.checkouts}
    without_store = [checkout for checkout in machine.checkouts if checkout.root not in served]
    for root, about in keyed.items():
        # Older versions shared the main checkout's store, so a worktree that has none of its own gets that one.
        heirs = tuple(each for each in without_store if about.key == keys.qwen_key(str(each.main)))
        if checkouts := about.checkouts + heirs:
            about = About("project", checkouts, about.key, per_checkout=True)
        yield Store(root, "project", _LAYOUT, origin, about)


def _import_key(checkout: Checkout) -> str:
    """Of the git directory that worktrees share. A submodule, like a plain folder, goes by its own path."""
    is_shared = checkout.main != checkout.root or checkout.common_dir == checkout.root / ".git"
    return sha256(bytes(checkout.common_dir if is_shared and checkout.common_dir else checkout.root)).hexdigest()


def _stores_of(checkout: Checkout, base: Path, only_imported: bool) -> Iterator[Store]:
    """What a runtime folder holds when only this checkout uses it."""
    about = About("project", (checkout,), per_checkout=True)
    yield Store(base / _IMPORTED / _import_key(checkout), "project", _LAYOUT, "config", about, library="imported")
    if only_imported:
        return
    yield Store(base / "memories", "user", _LAYOUT, "config", about)
    for key in dict.fromkeys(key for path in checkout.launch_folders for key in keys.QWEN.keys(str(path))):
        yield Store(base / "projects" / key / "memory", "project", _LAYOUT, "config", about)


def _setting(machine: Machine, file: Path) -> object:
    return dig(machine.settings(file, _SETTING, parse_json5), "advanced", _SETTING)


HOST = Host("qwen", "Qwen Code", _stores, aliases=("qwen-code",))
