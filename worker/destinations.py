"""Where a workspace other than the default one may send git."""

import re
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple
from urllib.parse import unquote

from stilltrue.errors import StilltrueError
from worker.access import Access

Address = IPv4Address | IPv6Address

# Python, git, curl and ssh each have their own reading of an odd URL. They agree on these.
_LOGIN = r"(?:\w[\w.+-]*@)?"
_HOST = r"(?P<host>\w[\w-]*(?:\.[\w-]+)*|\[[0-9a-fA-F:.]+\])"
_URL = re.compile(rf"(?P<scheme>https?|ssh|git)://{_LOGIN}{_HOST}(?::(?P<port>\d{{1,5}}))?(?P<path>/.*)", re.ASCII)
_SCP_LIKE = re.compile(rf"(?P<scheme>)(?P<port>){_LOGIN}{_HOST}:(?!//|:)(?P<path>.+)", re.ASCII)
_ENDS_IN_A_NUMBER = re.compile(r"(?:.*\.)?(?:\d+|0x[0-9a-f]*)")
_DEFAULT_PORTS = {"ssh": 22, "http": 80, "https": 443, "git": 9418}

_GLOBAL_IPV6 = ip_network("2000::/3")
_ENDS_IN_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))
# Older Pythons call these global: protocol assignments, and the address at which Azure's hosts serve their guests.
_NOT_PUBLIC = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


class Destination(NamedTuple):
    """`addresses` are those that passed, and the only ones to connect to. A host that is allowed by name has none."""

    scheme: str
    host: str = ""
    port: int = 0
    addresses: Sequence[Address] = ()


def admit(access: Access, url: str, seconds: float) -> Destination:
    """Raises `remote_not_allowed`, or where the name has no address within `seconds`, `remote_unreachable`."""
    if url.startswith("file:///"):  # it was registered under STILLTRUE_ALLOW_LOCAL_REMOTES
        path = Path(unquote(url.removeprefix("file://")).replace("\0", "")).resolve()
        if path.is_relative_to(access.mirror_folder.resolve()):
            raise not_allowed("This workspace may not read that folder.")
        return Destination("file")
    named = _parse(url)
    if is_allowed_name(named.host, access.hosts):
        return named
    addresses = _resolve_within(named.host, seconds)
    if not all(is_allowed_address(address, access.hosts) for address in addresses):
        raise not_allowed("This workspace may not reach that host. STILLTRUE_REMOTE_HOSTS lists those that it may.")
    return named._replace(addresses=addresses)


def is_allowed_name(host: str, allowed: Sequence[str]) -> bool:
    return any(host.endswith(each[1:]) if each.startswith("*") else host == each != "public" for each in allowed)


def is_allowed_address(address: Address, allowed: Sequence[str]) -> bool:
    if isinstance(address, IPv6Address):
        if any(address in network for network in _ENDS_IN_IPV4):
            address = IPv4Address(address.packed[-4:])
        else:
            address = address.sixtofour or address
    for each in allowed:
        with suppress(ValueError):  # it is a name
            if _is_public(address) if each == "public" else address in ip_network(each, strict=False):
                return True
    return False


def resolve(host: str) -> list[Address]:
    with suppress(ValueError):
        return [ip_address(host)]
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=socket.AI_ADDRCONFIG)
    return list(dict.fromkeys(ip_address(place[0]) for *_, place in found))


def not_allowed(message: str) -> StilltrueError:
    return StilltrueError("remote_not_allowed", message)


def _is_public(address: Address) -> bool:
    is_unicast = address in _GLOBAL_IPV6 if address.version == 6 else not address.is_multicast
    return address.is_global and is_unicast and not any(address in network for network in _NOT_PUBLIC)


def _parse(url: str) -> Destination:
    found = _URL.fullmatch(url) or _SCP_LIKE.fullmatch(url)
    # Git looks for a bracketed host anywhere in a URL.
    if found and "[" not in unquote(found["path"]):
        scheme, host = found["scheme"] or "ssh", found["host"].lower()
        with suppress(ValueError):
            if host.startswith("[") or _ENDS_IN_A_NUMBER.fullmatch(host):
                host = str(ip_address(host.strip("[]")))
            return Destination(scheme, host, int(found["port"] or _DEFAULT_PORTS[scheme]))
    raise not_allowed("This workspace needs a plain git URL, such as https://host/owner/name.git.")


def _resolve_within(host: str, seconds: float) -> list[Address]:
    """The system's resolver takes no time limit, so it is left behind in a thread."""
    answers: SimpleQueue[list[Address]] = SimpleQueue()

    def look_up() -> None:
        try:
            answers.put(resolve(host))
        except (OSError, ValueError):
            answers.put([])

    threading.Thread(target=look_up, name="resolve", daemon=True).start()
    with suppress(Empty):
        if addresses := answers.get(timeout=max(seconds, 0)):
            return addresses
    raise StilltrueError("remote_unreachable", "The remote's host name could not be resolved.", retryable=True)
