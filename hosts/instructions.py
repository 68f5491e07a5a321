"""Instruction files that lie outside any checked repository: a user's own, and those in the folders above a project."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hosts.contract import About, Layout, Store, no_folder
from hosts.files import is_folder, real_path
from hosts.machine import Machine
from stilltrue.conventions import Convention
from stilltrue.documents import RootOrigin

_LIBRARY = "instructions"
_RULES = Layout(lambda path: "instructions", holds_instructions=True)


def instruction_stores(
    folder: Path, origin: RootOrigin, names: Sequence[str] = (), rules: Sequence[str] = ()
) -> Iterator[Store]:
    """Those of the files in `names` that are there, and the folders in `rules`.

    Dotfile managers make links of such files. The source is then where the link leads, so that a consent stays there.
    """
    by_folder: dict[Path, set[str]] = {}
    for file in (folder / name for name in names):
        file = real_path(file) if os.path.islink(file) else file  # noqa: PTH114 (Path raises where it may not look)
        if os.path.lexists(file):
            by_folder.setdefault(file.parent, set()).add(file.name)
    for root, present in by_folder.items():
        yield Store(root, "user", _only(present), origin, library=_LIBRARY)
    for root in filter(is_folder, (folder / name for name in rules)):
        yield Store(root, "user", _RULES, origin, library=_LIBRARY)


def _only(names: set[str]) -> Layout:
    return Layout(lambda path: "instructions" if path in names else None, no_folder, holds_instructions=True)


def stores_above(machine: Machine, host: Convention) -> Iterator[Store]:
    """What a host loads from the folders above a project. It speaks for all that lies below, so it is not bound."""
    names = host.instructions[0]
    rules = [glob.partition("/**")[0] for glob in host.rules]
    for checkout in machine.checkouts:
        # Above a worktree that lies in its main checkout, they are another version of the project's own notes.
        for folder in (each for each in checkout.root.parents if not each.is_relative_to(checkout.main)):
            is_home = folder == machine.real_home  # where the host's folder holds the user's own files
            outside = [name for name in names if not (is_home and "/" in name)]
            for store in instruction_stores(folder, "default", outside, [] if is_home else rules):
                # The folder may be another repository, whose links must not aim a read.
                leads_out = not real_path(store.root).is_relative_to(folder)
                yield replace(store, scope="project", about=About("global", (checkout,)), untrusted=leads_out)
