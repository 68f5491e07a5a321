"""Roo Code keeps no memory, only the user's rules: a folder for all modes, and one for each."""

from collections.abc import Iterator

from hosts.contract import Host, Store
from hosts.instructions import instruction_stores
from hosts.machine import Machine


def _stores(machine: Machine) -> Iterator[Store]:
    home, origin = machine.home("roo", ".roo")
    rules = [folder.name for folder in machine.subfolders(home) if folder.name.partition("-")[0] == "rules"]
    yield from instruction_stores(home, origin, rules=rules)


HOST = Host("roo", "Roo Code", _stores)
