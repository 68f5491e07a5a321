"""Find the project that a key stands for.

A key cannot be decoded, so paths are encoded and compared: those of the known projects first, then the folders on
disk whose spelling leads towards the key.
"""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from pathlib import Path

from hosts.checkouts import Checkout, find_checkout
from hosts.contract import About
from hosts.files import is_folder
from hosts.keys import KeyScheme
from hosts.machine import Machine

MAX_FOLDERS_PER_KEY = 2000


class KeyTracer:
    """`keyed` gives the paths by which the host may know a checkout. `subfolders` is whether it keys those too."""

    def __init__(
        self, machine: Machine, scheme: KeyScheme, keyed: Callable[[Checkout], Iterable[Path]], *, subfolders: bool
    ) -> None:
        self._machine = machine
        self._keyed = keyed
        self._scheme = scheme
        self._subfolders = subfolders
        self._listings: dict[str, dict[str, list[str]] | None] = {}
        self._keys = cache(lambda path: {key for form in _forms(path) for key in scheme.keys(form)})

    def trace(self, key: str) -> About:
        if key in self._known:
            return About("project", tuple(self._known[key]), key)
        if self._machine.focused and not key.startswith(self._prefixes):
            return About("unknown", key=key)
        folders, complete = self._search(key)
        checkouts = [find_checkout(folder) for folder in folders]
        # `app-api` and `app/api` share a key, and the repository is far likelier than the subfolder.
        roots = [checkout for checkout in checkouts if checkout.root == checkout.real]
        if likeliest := roots or (checkouts if self._subfolders else []):
            return About("project", tuple(likeliest), key)
        return About("orphaned" if complete else "unknown", key=key)

    @cached_property
    def _known(self) -> dict[str, dict[Checkout, None]]:
        known: dict[str, dict[Checkout, None]] = {}
        for checkout in self._machine.checkouts:
            for path in self._keyed(checkout):
                for key in self._keys(str(path)):
                    known.setdefault(key, {})[checkout] = None
        return known

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        """How the key of anything inside a known project begins."""
        roots = (str(path) for checkout in self._machine.checkouts for path in (checkout.root, *self._keyed(checkout)))
        shortest = min(self._scheme.cuts, default=None)
        return tuple({self._scheme.spell(form)[:shortest] for root in roots for form in _forms(root)})

    def _search(self, key: str) -> tuple[list[Path], bool]:
        """The folders that have this key, and whether every place where one could be was seen."""
        stems = tuple(key[:cut] for cut in self._scheme.cuts if key[cut : cut + 1] == "-" and len(key) <= cut + 17)
        starts = {key, *(key[:end] for end, character in enumerate(key) if character == "-")}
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
            if children:
                leading = children.keys() & starts
                leading.update(spelling for spelling in (children if stems else ()) if spelling.startswith(stems))
                pending += sorted({child for spelling in leading for child in children[spelling] if is_folder(child)})
        return found, complete

    def _children(self, folder: str) -> dict[str, list[str]] | None:
        """A folder's subfolders by their spelling; None if it cannot be listed."""
        if folder not in self._listings:
            self._listings[folder] = children = defaultdict[str, list[str]](list)
            try:
                with os.scandir(folder) as entries:
                    for path in (entry.path for entry in entries if entry.is_symlink() or entry.is_dir()):
                        for form in _forms(path):
                            children[self._scheme.spell(form)].append(path)
            except OSError:
                self._listings[folder] = None
        return self._listings[folder]


def _forms(path: str) -> set[str]:
    """macOS may keep a name with its accents decomposed, while the host saw them composed."""
    return {path, unicodedata.normalize("NFC", path)}
