"""Qoder: the CLI's user and project stores, and the per-account folders that have only been observed."""

from collections.abc import Iterator
from pathlib import Path

from hosts import keys
from hosts.checkouts import Checkout, repository_folder
from hosts.contract import About, Host, Layout, Store, no_folder
from hosts.instructions import instruction_stores
from hosts.limits import LoadLimit
from hosts.machine import Machine
from hosts.tracing import KeyTracer
from stilltrue.documents import RootOrigin, Scope

_CLI_LAYOUT = Layout(enters=no_folder, limits={"MEMORY.md": LoadLimit(lines=200)})
_EDITIONS = {"QODER": ".qoder", "QODERCN": ".qoder-cn"}


def _homes(machine: Machine) -> Iterator[tuple[Path, RootOrigin]]:
    if "qoder" in machine.homes:
        yield machine.homes["qoder"], "config"
        return
    for prefix, default in _EDITIONS.items():
        parent = machine.variable(f"{prefix}_CLI_HOME") or machine.user_home
        name = machine.environment.get(f"{prefix}_CONFIG_DIR_NAME") or default
        home = machine.variable(f"{prefix}_CONFIG_DIR") or parent / name
        yield home, "default" if home == machine.user_home / default else "config"


def _cli_paths(checkout: Checkout) -> list[Path]:
    """The repository, and the launch directory by which older versions went."""
    repository = repository_folder(checkout.common_dir) if checkout.common_dir else checkout.root
    return [repository, checkout.real]


def _account_paths(checkout: Checkout) -> list[Path]:
    return [checkout.main, checkout.root, checkout.folder]


def _stores(machine: Machine) -> Iterator[Store]:
    cli_tracer = KeyTracer(machine, keys.QODER, _cli_paths, subfolders=True)
    account_tracer = KeyTracer(machine, keys.QODER_ACCOUNT, _account_paths, subfolders=True)
    for home, origin in _homes(machine):
        yield Store(home / "memory", "user", _CLI_LAYOUT, origin, library="cli")
        for root in machine.stores_in(home / "projects", "memory"):
            yield Store(root, "project", _CLI_LAYOUT, origin, cli_tracer.trace(root.parent.name), library="cli")
        for account in machine.subfolders(home / "memories"):
            yield _observed(account, account / "global", "user", About())
            for root in machine.subfolders(account / "projects"):
                yield _observed(account, root, "project", account_tracer.trace(root.name))
        yield from instruction_stores(home, origin, ["AGENTS.md"], ["rules"])


def _observed(account: Path, root: Path, scope: Scope, about: About) -> Store:
    return Store(root, scope, Layout(), "host-discovery", about, library=account.name, support="host-observed")


HOST = Host("qoder", "Qoder", _stores)
