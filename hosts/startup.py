"""The notes that a host puts in its model's context when it starts in a folder."""

from dataclasses import replace
from pathlib import Path

from hosts.checkouts import find_checkout
from hosts.discovery import discover
from hosts.files import real_path
from hosts.machine import Machine
from hosts.registry import HOSTS, host_named
from hosts.work_tree import WorkTreeFolder
from stilltrue.conventions import CONVENTIONS
from stilltrue.loading import loaded_at_start

_CONVENTIONS = {each.name: each for each in CONVENTIONS}
_LOADED_ROLES = ("instructions", "index", "pinned")


def notes_at_start(host: str, folder: Path, machine: Machine | None = None) -> list[Path]:
    """Real paths: the project's instructions, rules and imports, then the host's memory and the user's instructions.

    Only files of the checkout are opened, so this needs no consent. Skills and rules for some files load later.
    """
    host = host if host in _CONVENTIONS else host_named(host).name
    convention = _CONVENTIONS.get(host)
    checkout = find_checkout(folder.absolute())
    inside = "/".join(checkout.real.relative_to(checkout.root).parts) if checkout.root in checkout.real.parents else ""
    own = loaded_at_start(convention, WorkTreeFolder(checkout.root), inside) if convention else []
    paths = [checkout.root / path for path in own]
    if any(each.name == host for each in HOSTS):
        documents = discover(replace(machine or Machine(), checkouts=[checkout], focused=True), [host]).documents
        # Codex searches its consolidated memory on demand. The others have nothing else, and load it whole.
        roles = _LOADED_ROLES if host == "codex" else (*_LOADED_ROLES, "consolidated")
        paths += [real_path(Path(each["nativeIdentity"]["path"])) for each in documents if each["role"] in roles]
    return list(dict.fromkeys(paths))
