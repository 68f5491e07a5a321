"""What a host's module says about that host. Listing, reading and searching are the same for all of them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from hosts.checkouts import Checkout
from hosts.limits import LoadLimit
from hosts.machine import Machine
from stilltrue.documents import Binding, DocumentEntry, DocumentRole, RootOrigin, Scope, Support


def index_or_topic(path: str) -> DocumentRole | None:
    return "index" if path == "MEMORY.md" else "topic"


def any_folder(path: str) -> bool:
    return True


def no_folder(path: str) -> bool:
    return False


@dataclass(frozen=True)
class Layout:
    """What a store holds. Paths are relative to its root.

    `role` is asked about each Markdown file, and gives None for one that is not memory. A file named like
    CLAUDE.md is none, unless the store `holds_instructions`.
    """

    role: Callable[[str], DocumentRole | None] = index_or_topic
    enters: Callable[[str], bool] = any_folder
    limits: Mapping[str, LoadLimit] = field(default_factory=dict)
    holds_instructions: bool = False


@dataclass(frozen=True)
class About:
    """What a store is about. `key` is the host's name for the project. Worktrees share it unless `per_checkout`."""

    binding: Binding = "global"
    checkouts: tuple[Checkout, ...] = ()
    key: str | None = None
    per_checkout: bool = False

    def __post_init__(self) -> None:
        if self.binding == "project" and not (self.checkouts or self.key):
            raise ValueError("A project's store must name its checkout, or else have a key.")

    def includes(self, checkout: Checkout) -> bool:
        return self.binding == "project" and any(
            own.root == checkout.root if self.per_checkout else own.main == checkout.main for own in self.checkouts
        )


@dataclass(frozen=True)
class Store:
    """A folder where the host would keep memory; it need not exist.

    Symbolic links are followed as far as `anchor`, which is the root unless something less trusted than the user
    controls a folder above it. An `untrusted` store was named by a repository, and stays closed until it is allowed.
    """

    root: Path
    scope: Scope
    layout: Layout
    origin: RootOrigin = "default"
    about: About = field(default_factory=About)
    library: str | None = None
    support: Support = "filesystem-native"
    anchor: Path | None = None
    untrusted: bool = False

    def __post_init__(self) -> None:
        if not self.root.is_absolute() or not self.root.is_relative_to(self.anchor or self.root):
            raise ValueError("A store's root must be absolute, and below its anchor.")
        for value, allowed in ((self.scope, Scope), (self.origin, RootOrigin), (self.support, Support)):
            if value not in get_args(allowed):
                raise ValueError(f"{value!r} is not one of {get_args(allowed)}.")


def no_entries(store: Store, path: str, lines: Sequence[str]) -> Iterable[DocumentEntry]:
    return ()


@dataclass(frozen=True)
class Host:
    """`stores` may read settings but no document. `entries` divides a document that has been read."""

    name: str
    title: str
    stores: Callable[[Machine], Iterable[Store]]
    entries: Callable[[Store, str, Sequence[str]], Iterable[DocumentEntry]] = no_entries
    aliases: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not all(re.fullmatch(r"[a-z][a-z0-9-]*", name) for name in (self.name, *self.aliases)):
            raise ValueError(f"The names of {self.title} must be lowercase letters, digits and dashes.")
