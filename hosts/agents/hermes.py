"""Hermes: two files per profile, each a list of entries between lines that hold only `§`."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hosts.contract import Host, Layout, Store, no_folder
from hosts.limits import LoadLimit
from hosts.machine import Machine
from stilltrue.documents import DocumentEntry, RootOrigin, Scope
from stilltrue.formats import dig, parse_yaml
from stilltrue.notes import separated_entries

_LIMITS = {"MEMORY.md": ("memory_char_limit", 2200), "USER.md": ("user_char_limit", 1375)}


def _stores(machine: Machine) -> Iterator[Store]:
    home, origin = machine.home("hermes", ".hermes", "HERMES_HOME")
    root = home.parent.parent if home.parent.name == "profiles" else home
    yield from _profile(machine, root, "default", "user", origin)
    for profile in machine.subfolders(root / "profiles"):
        yield from _profile(machine, profile, profile.name, "agent", origin)


def _profile(machine: Machine, home: Path, name: str, scope: Scope, origin: RootOrigin) -> Iterator[Store]:
    settings = machine.settings(home / "config.yaml", "_char_limit", parse_yaml)
    limits = {}
    for file, (setting, default) in _LIMITS.items():
        value = dig(settings, "memory", setting)
        is_number = isinstance(value, str) and re.fullmatch(r"\d(?:_?\d){0,17}", value)
        limits[file] = LoadLimit(characters=int(value) if is_number else default, refuses_writes=True)
    loaded = Layout(lambda path: "consolidated" if path in _LIMITS else None, no_folder, limits)
    yield Store(home / "memories", scope, loaded, origin, library=name)
    # Hermes exports these with a profile, but its memory tool never loads them.
    if any(os.path.lexists(home / file) for file in _LIMITS):
        yield Store(
            home, scope, Layout(lambda path: "unknown" if path in _LIMITS else None, no_folder), origin, library=name
        )


def _entries(store: Store, path: str, lines: Sequence[str]) -> Iterator[DocumentEntry]:
    for first, last in separated_entries(lines):
        yield {"line": first, "endLine": last, "about": []}


HOST = Host("hermes", "Hermes", _stores, _entries)
