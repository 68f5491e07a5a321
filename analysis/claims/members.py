"""Whether a qualified name holds: this member on that class, in that module, or on such an instance."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from analysis.claims.claim import Outcome, not_here
from analysis.claims.names import check_name, wherever_it_went
from analysis.claims.presence import best_sighting, holds, is_own, is_visible, what_became_of
from analysis.claims.unseen import never_seen
from analysis.facts import Definition
from analysis.following.names import find_lost
from analysis.mentions.references import Reference, is_distinctive
from analysis.mentions.scope import Scope
from analysis.notes.blocks import Style
from analysis.repository.files import File
from analysis.repository.project import Project
from analysis.repository.roles import is_test
from analysis.repository.sightings import Sighting, Use, find_definitions
from analysis.repository.tree import stem_of

_SELF = ("self", "this", "cls", "Self", "super", "crate", "window", "globalThis")
_TYPES = ("class", "interface", "enum", "type", "module", "extension")
_MAX_ANCESTORS = 24


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _surroundings(file: File, definition: Definition) -> set[str]:
    return {_plain(word) for word in (*definition.container, *re.split(r"[/.]", file.path))}


def is_inside(qualifiers: Sequence[str], file: File, definition: Definition) -> bool:
    """Whether the qualifiers name its containers, its file or its folders."""
    owner = qualifiers[-1]
    if owner[0].isupper() and definition.container and definition.kind != "key":
        return owner in definition.container and _is_under(qualifiers[:-1], file, definition)
    return _plain(owner) in _surroundings(file, definition)


def _is_under(namespaces: Sequence[str], file: File, definition: Definition) -> bool:
    """Only namespaces that are written out are compared: a lower-case qualifier may be any instance."""
    written_out = {_plain(namespace) for namespace in namespaces if namespace[0].isupper()}
    return len(definition.container) < 2 or written_out <= _surroundings(file, definition)


def is_instance_of(owner: str, definition: Definition) -> bool:
    """Whether `repo` could be a `UserRepository`, or `Settings` be short for `AppSettings`."""
    container = _plain(definition.container[-1]) if definition.container else ""
    return len(owner) > 2 and bool(container) and (_plain(owner) in container or container in _plain(owner))


def find_members(project: Project, parts: Sequence[str]) -> Iterator[Sighting]:
    """Today's definitions that a qualified name could mean, the surest first."""
    *qualifiers, name = parts
    files = project.files_with(name)
    if not qualifiers or qualifiers[-1] in _SELF:
        yield from find_definitions(project, name, files)
        return
    owner = qualifiers[-1]
    near = set(project.files_with(owner))
    files = [file for file in files if file in near or _plain(owner) in _plain(file.path)]
    files.sort(key=lambda file: _plain(stem_of(file.path)) != _plain(owner))
    yield from find_definitions(project, name, files, lambda file, found: is_inside(qualifiers, file, found))
    if not any(_types_named(project, owner)):
        files = project.files_with(name)[:40]
        yield from find_definitions(project, name, files, lambda _, found: is_instance_of(owner, found))


def check_member(reference: Reference, scope: Scope) -> Outcome | None:
    project = scope.project
    *qualifiers, name = reference.parts
    owner = qualifiers[-1]
    if owner in _SELF:
        return check_name(replace(reference, parts=(name,)), scope)
    if found := next(find_members(project, reference.parts), None):
        return holds(found, project)
    types = list(islice(_types_named(project, owner), 8))
    inherited, knows_all_bases = _inherited(project, types, name)
    if inherited:
        return holds(inherited, project)
    written = best_sighting(project, tail_of(reference))
    if written and written.use >= Use.TEXT and not is_test(written.file.path):
        return holds(written, project)
    modules = [file for file in project.files_with(name) if not types and _is_module(owner, file)]
    if (found := best_sighting(project, name, modules)) and found.use >= Use.CODE:
        return holds(found, project)

    def was_inside(file: File, definition: Definition) -> bool:
        is_meant = is_inside(qualifiers, file, definition) and (types or len(owner) > 2)
        return bool(is_visible(file, definition) and is_meant) and not is_test(file.path)

    owner_blobs = {change.old for change in project.changes_with(owner)}
    changes = [
        change
        for change in project.changes_with(name)
        if change.old in owner_blobs or _plain(owner) in _plain(change.path)
    ]
    if outcome := _owner_lost(reference, scope, qualifiers):
        return outcome
    if lost := find_lost(project, name, changes, was_inside):
        outcome = what_became_of(lost, project)
        if outcome.verdict == "moved" and _is_in_place(outcome.found[0], qualifiers, lost.file.path, project):
            return holds(outcome.found[0], project)
        if outcome.verdict == "renamed" and outcome.now and outcome.found[0].file.path == lost.file.path:
            outcome.replacement = reference.with_name(name, outcome.now)
        return outcome
    if written:
        return holds(written, project)
    if types:
        if (found := best_sighting(project, name, [found.file for found in types])) and found.use >= Use.TEXT:
            return holds(found, project)
        return never_seen(reference, scope, is_tied=knows_all_bases and is_distinctive(owner))
    return _on_instance(reference, scope)


def _is_in_place(heir: Sighting, qualifiers: Sequence[str], former_path: str, project: Project) -> bool:
    """Whether it moved along with its owner. Around a syntax error a parser may mistake the owner."""
    facts = project.files.facts(heir.file)
    is_misread = heir.file.path == former_path and facts is not None and facts.has_errors
    return is_misread or (heir.definition is not None and is_inside(qualifiers, heir.file, heir.definition))


def tail_of(reference: Reference) -> str:
    """The last two parts, with the separator that the note puts between them."""
    chain = reference.chain
    return chain[chain.rindex(reference.parts[-2], 0, len(chain) - len(reference.name)) :]


def _is_module(owner: str, file: File) -> bool:
    return _plain(owner) in map(_plain, re.split(r"[/.]", file.path)[-3:-1])


def _types_named(project: Project, name: str) -> Iterator[Sighting]:
    if name[0].islower():
        return iter(())
    return find_definitions(project, name, project.files_with(name), lambda _, found: found.kind in _TYPES)


def _inherited(project: Project, types: list[Sighting], name: str) -> tuple[Sighting | None, bool]:
    """The member on an ancestor, and whether every ancestor is defined here."""
    seen: set[str] = set()
    pending, knows_all = list(types), bool(types)
    while pending and len(seen) < _MAX_ANCESTORS:
        child = pending.pop()
        bases = (
            {re.split(r"\W+", re.split(r"[<\[(]", base)[0])[-1] for base in child.definition.bases}
            if child.definition
            else set()
        )
        project.expect(bases - seen - {""})
        for base in sorted(bases - seen - {""}):
            seen.add(base)
            if found := next(find_members(project, (base, name)), None):
                return found, True
            parents = list(islice(_types_named(project, base), 2))
            knows_all &= bool(parents)
            pending += parents
    return None, knows_all and not pending and all(
        found.definition and found.definition.kind != "extension" for found in types
    )


def _owner_lost(reference: Reference, scope: Scope, qualifiers: Sequence[str]) -> Outcome | None:
    """A member cannot hold where the thing that it is on has left."""
    project = scope.project
    for qualifier in qualifiers:
        if is_distinctive(qualifier) or qualifier[0].isupper():
            found = best_sighting(project, qualifier)
            if found is None and (lost := find_lost(project, qualifier, project.changes_with(qualifier), is_own)):
                return wherever_it_went(lost, reference, project)
    return None


def _on_instance(reference: Reference, scope: Scope) -> Outcome | None:
    """The owner's type is unknown, so the name is checked alone where the program has such an owner."""
    project, owner = scope.project, reference.parts[-2]
    is_known = any(project.files_with(owner))
    outcome = check_name(replace(reference, parts=(reference.name,), home=None), scope) if is_known else None
    if outcome and outcome.verdict == "holds" and outcome.found and outcome.found[0].definition and owner[0].islower():
        return outcome
    if outcome and outcome.verdict in ("gone", "renamed") and reference.is_distinctive:
        return outcome
    return not_here() if reference.style is Style.CODE else None
