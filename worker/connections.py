"""How git is started to reach a remote for a workspace: with whose credentials, and bound to which addresses."""

import os
import re
import shlex
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit, urlunsplit

from stilltrue.git import git_environment, run_git
from worker.access import Access
from worker.destinations import Address, Destination, admit, not_allowed

TRANSPORTS = ("https", "http", "ssh", "git", "file")

_OWN_VARIABLES = ("GIT_ASKPASS", "GIT_EXEC_PATH", "GIT_HTTP_", "GIT_PROXY_", "GIT_SSH", "GIT_SSL_")
# These say where programs, trusted certificates and the network are. None opens a repository.
_SHARED_VARIABLES = frozenset(
    {"PATH", "TMPDIR", "LD_LIBRARY_PATH", "GIT_EXEC_PATH"}
    | {"GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR"}
    | {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}
)
_FIRST_GIT_TO_PIN = (2, 37)


class Connection(NamedTuple):
    """`options` go before git's command, and `url` in the place of the registered one."""

    url: str
    options: list[str]
    environment: dict[str, str]


def connection_to(access: Access, url: str, seconds: float) -> Connection:
    protocols = {"GIT_ALLOW_PROTOCOL": ":".join(TRANSPORTS)}
    if access.uses_own_account:
        own = {name: value for name, value in os.environ.items() if name.startswith(_OWN_VARIABLES)}
        return Connection(url, [], git_environment(user_config=True) | protocols | own)
    destination, home = admit(access, url, seconds), access.git_home
    environment = {name: value for name, value in os.environ.items() if name.upper() in _SHARED_VARIABLES}
    environment |= {name: value for name, value in git_environment().items() if name.startswith(("GIT_", "LC_ALL"))}
    environment |= protocols | {
        "HOME": str(home),
        "GIT_CONFIG_GLOBAL": str(home / ".gitconfig"),
        "GIT_SSH_COMMAND": _ssh_command(home / ".ssh", destination),
        "KRB5CCNAME": f"FILE:{home / 'krb5cc'}",
    }
    # A redirect, or a dumb server's list of alternates, would lead to a host that nobody has looked at.
    options = ["-c", "http.followRedirects=false"]
    # Git would look the name up again, and might be given another answer.
    if destination.addresses and destination.host != str(destination.addresses[0]):
        if destination.scheme == "git":
            environment["GIT_OVERRIDE_VIRTUAL_HOST"] = (parts := urlsplit(url)).netloc
            url = urlunsplit(parts._replace(netloc=f"{_in_url(destination.addresses[0])}:{destination.port}"))
        elif destination.scheme != "ssh":
            # Under https, another server would lack the certificate.
            if destination.scheme == "http" and _git_version() < _FIRST_GIT_TO_PIN:
                raise not_allowed("With git before 2.37, use https, or name the host in STILLTRUE_REMOTE_HOSTS.")
            addresses = ",".join(map(_in_url, destination.addresses))
            options += ["-c", f"http.curloptResolve={destination.host}:{destination.port}:{addresses}"]
    return Connection(url, options, environment)


def _ssh_command(folder: Path, destination: Destination) -> str:
    """ssh finds the account's files whatever HOME says, so each of them is named."""
    keys = [_quoted(key) for key in sorted(folder.glob("id_*")) if key.suffix != ".pub"]
    settings = [f"IdentityFile={key}" for key in keys or ["none"]]
    settings += ["IdentitiesOnly=yes", "IdentityAgent=none", "ControlPath=none", "BatchMode=yes"]
    settings += [f"UserKnownHostsFile={_quoted(folder / 'known_hosts')}"]
    if destination.scheme == "ssh" and destination.addresses:
        known_as = destination.host if destination.port == 22 else f"[{destination.host}]:{destination.port}"
        settings += [f"HostName={destination.addresses[0]}", f"HostKeyAlias={known_as}"]
    configuration = str(folder / "config") if (folder / "config").is_file() else os.devnull
    return shlex.join(["ssh", "-F", configuration, *(f"-o{setting}" for setting in settings)])


def _quoted(path: Path) -> str:
    return '"{}"'.format(str(path).replace("%", "%%"))


def _in_url(address: Address) -> str:
    return f"[{address}]" if address.version == 6 else str(address)


@cache
def _git_version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(rb"\d+", run_git("version").stdout)[:2]))
