"""The hosts whose memory can be read, and why that of others cannot."""

from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules

from hosts import agents
from hosts.contract import Host
from stilltrue.errors import StilltrueError

HOSTS: tuple[Host, ...] = tuple(
    import_module(f"{agents.__name__}.{module.name}").HOST for module in iter_modules(agents.__path__)
)

UNSUPPORTED = {
    "amazonq": "Its rules are part of the project, and are checked with the committed notes.",
    "cline": "Its memory bank is part of the project, and is checked with the committed notes.",
    "copilot": "It keeps memory in the editor's storage or on GitHub, and neither is read.",
    "cursor": "It documents no memory files.",
    "opencode": "It has no known memory files.",
    "pi": "It documents no memory files.",
    "serena": "Its memories are part of the project, and are checked with the committed notes.",
    "windsurf": "The format of its memories is not published.",
}

_BY_NAME = {name: host for host in HOSTS for name in (host.name, *host.aliases)}


def host_named(name: str) -> Host:
    if host := _BY_NAME.get(name.lower()):
        return host
    reason = UNSUPPORTED.get(name.lower(), "No such host is known.")
    supported = ", ".join(host.name for host in HOSTS)
    raise StilltrueError("unsupported_host", f"{name[:80]!r} is not supported. {reason} Supported hosts: {supported}.")


def hosts_named(names: Iterable[str]) -> tuple[Host, ...]:
    """All of them, if no name is given."""
    chosen = {host_named(name).name for name in names}
    return tuple(host for host in HOSTS if not chosen or host.name in chosen)
