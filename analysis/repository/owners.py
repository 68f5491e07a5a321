"""Resolve a qualified name: a member of a class or of its ancestors, of a module, or of an instance."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from analysis.facts import Definition
from analysis.repository.files import File
from analysis.repository.project import Project
from analysis.repository.sightings import Defined, find_definitions
from analysis.repository.tree import stem_of
from analysis.repository.words import folded

SELF = ("self", "this", "cls", "Self", "super", "crate", "window", "globalThis", "env", "environ")
"""Qualifiers that say nothing of where a name is defined."""
_TYPES = ("class", "interface", "enum", "type", "module", "extension")
_MAX_ANCESTORS = 24


class Inheritance(NamedTuple):
    """`is_all_known` says that every ancestor is defined in the project, so that none can hide a member."""

    member: Defined | None
    is_all_known: bool


def find_members(project: Project, parts: Sequence[str]) -> Iterator[Defined]:
    """Today's definitions that a name, qualified or not, could mean: the surest first."""
    *qualifiers, name = parts
    files = project.files_with(name)
    if not qualifiers or qualifiers[-1] in SELF:
        yield from find_definitions(project, name, files)
        return
    owner = qualifiers[-1]
    with_owner = set(project.files_with(owner))
    near = [file for file in files if file in with_owner or folded(owner) in folded(file.path)]
    near.sort(key=lambda file: folded(stem_of(file.path)) != folded(owner))
    yield from find_definitions(project, name, near, lambda file, found: is_inside(qualifiers, file, found))
    if not any(types_named(project, owner)):
        yield from find_definitions(project, name, files[:40], lambda _, found: _is_instance_of(owner, found))


def is_inside(qualifiers: Sequence[str], file: File, definition: Definition) -> bool:
    """Whether the qualifiers name its containers, its file or its folders."""
    *namespaces, owner = qualifiers
    surroundings = {folded(word) for word in (*definition.container, *re.split(r"[/.]", file.path))}
    if not (owner[0].isupper() and definition.container and definition.kind != "key"):
        return folded(owner) in surroundings
    # Only namespaces that are written out are compared: a lower-case qualifier may be any instance.
    written_out = {folded(namespace) for namespace in namespaces if namespace[0].isupper()}
    return owner in definition.container and (len(definition.container) < 2 or written_out <= surroundings)


def is_module(owner: str, file: File) -> bool:
    """Whether the file, or the package that it is in, has that name."""
    return folded(owner) in map(folded, re.split(r"[/.]", file.path)[-3:-1])


def _is_instance_of(owner: str, definition: Definition) -> bool:
    """Whether `repo` could be a `UserRepository`, or `Settings` be short for `AppSettings`."""
    container = folded(definition.container[-1]) if definition.container else ""
    return len(owner) > 2 and bool(container) and (folded(owner) in container or container in folded(owner))


def types_named(project: Project, name: str) -> Iterator[Defined]:
    files = [] if name[0].islower() else project.files_with(name)
    return find_definitions(project, name, files, lambda _, found: found.kind in _TYPES)


def inherited(project: Project, types: Sequence[Defined], name: str) -> Inheritance:
    seen = {""}
    pending = list(types)
    is_all_known = bool(types) and all(found.definition.kind != "extension" for found in types)
    while pending and len(seen) < _MAX_ANCESTORS:
        bases = {re.split(r"\W+", re.split(r"[<\[(]", base)[0])[-1] for base in pending.pop().definition.bases} - seen
        seen |= bases
        project.expect(bases)
        for base in sorted(bases):
            if found := next(find_members(project, (base, name)), None):
                return Inheritance(found, is_all_known)
            parents = list(islice(types_named(project, base), 2))
            is_all_known &= bool(parents)
            pending += parents
    return Inheritance(None, is_all_known and not pending)
