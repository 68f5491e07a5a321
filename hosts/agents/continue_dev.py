"""Continue keeps no memory, only the user's rules."""

from collections.abc import Iterator

from hosts.contract import Host, Store
from hosts.instructions import instruction_stores
from hosts.machine import Machine


def _stores(machine: Machine) -> Iterator[Store]:
    yield from instruction_stores(*machine.home("continue", ".continue", "CONTINUE_GLOBAL_DIR"), rules=["rules"])


HOST = Host("continue", "Continue", _stores)
