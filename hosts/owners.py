"""Find the project that a key stands for.

A key cannot be decoded, so paths are encoded and compared: those of the known projects first, then the folders on
disk whose spelling leads towards the key.
"""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from hosts.checkouts import Checkout, find_checkout
from hosts.contract import Owner
from hosts.files import is_folder, real_path
from hosts.keys import KeyScheme
from hosts.machine import Machine

MAX_FOLDERS_PER_KEY = 2000


class Owners:
    """`keyed` gives the paths by which the host may know a checkout. `subfolders` is whether it keys those too."""

    def __init__(
        self, machine: Machine, scheme: KeyScheme, keyed: Callable[[Checkout], Iterable[Path]], *, subfolders: bool
    ) -> None:
        self._focused = machine.focused
        self._scheme = scheme
        self._subfolders = subfolders
        self._listings: dict[str, list[tuple[str, str]] | None] = {}
        self._known: dict[str, dict[Checkout, None]] = {}
        for checkout in machine.checkouts:
            for path in keyed(checkout):
                for key in self._keys(str(path)):
                    self._known.setdefault(key, {})[checkout] = None
        roots = (str(path) for checkout in machine.checkouts for path in (checkout.root, *keyed(checkout)))
        shortest = min(scheme.cuts, default=None)
        self._prefixes = tuple({scheme.spell(form)[:shortest] for root in roots for form in _forms(root)})

    def of(self, key: str) -> Owner:
        if key in self._known:
            return Owner("project", tuple(self._known[key]), key)
        if self._focused and not key.startswith(self._prefixes):
            return Owner("unknown", key=key)
        folders, complete = self._search(key)
        checkouts = [find_checkout(folder) for folder in folders]
        # `app-api` and `app/api` share a key, and the repository is far likelier than the subfolder.
        roots = [checkout for checkout in checkouts if checkout.root == real_path(checkout.folder)]
        if owners := roots or (checkouts if self._subfolders else []):
            return Owner("project", tuple(owners), key)
        return Owner("orphaned" if complete else "unknown", key=key)

    def _keys(self, path: str) -> Iterator[str]:
        return (key for form in _forms(path) for key in self._scheme.keys(form))

    def _search(self, key: str) -> tuple[list[Path], bool]:
        """The folders that have this key, and whether every place where one could be was seen."""
        stems = tuple(key[:cut] for cut in self._scheme.cuts if key[cut : cut + 1] == "-" and len(key) <= cut + 17)
        found: list[Path] = []
        complete, pending = True, ["/"]
        for visited, folder in enumerate(pending):
            if visited == MAX_FOLDERS_PER_KEY:
                return found, False
            if key in self._keys(folder):
                found.append(Path(folder))
                continue
            children = self._children(folder)
            complete &= children is not None
            pending += dict.fromkeys(
                child
                for spelling, child in children or ()
                if (f"{key}-".startswith(f"{spelling}-") or spelling.startswith(stems)) and is_folder(child)
            )
        return found, complete

    def _children(self, folder: str) -> list[tuple[str, str]] | None:
        if folder not in self._listings:
            try:
                with os.scandir(folder) as entries:
                    paths = [entry.path for entry in entries if entry.is_symlink() or entry.is_dir()]
                self._listings[folder] = [(self._scheme.spell(form), path) for path in paths for form in _forms(path)]
            except OSError:
                self._listings[folder] = None
        return self._listings[folder]


def _forms(path: str) -> set[str]:
    """macOS may keep a name with its accents decomposed, while the host saw them composed."""
    return {path, unicodedata.normalize("NFC", path)}
