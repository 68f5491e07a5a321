"""Claims that an enum has these members."""

import re
from collections.abc import Iterator
from functools import partial

from analysis.observing.claim import Claim, Observation
from analysis.observing.following.lost import find_lost
from analysis.observing.forms.presence import what_became_of
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.repository.files import File
from analysis.repository.history import last_departure
from analysis.repository.project import Project
from analysis.repository.sightings import Sighting, find_definitions

_MEMBER = r"`?\.?[A-Za-z]\w*`?(?:\s?=\s?\d+)?"
_MEMBERS = re.compile(
    rf"`?\s*(?:enum\s*)?(?:[:(—{{]|-\s)\s*(?:enum:?\s*|values:?\s*)?(?P<members>{_MEMBER}(?:\s?[,/|]\s?{_MEMBER}){{1,60}})"
    r"(?P<closed>\s*(?:$|[)}]|\.(?!\.)))?"
)
_WORD = re.compile(r"[A-Za-z]\w*")
_MAX_VERSIONS = 40


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for reference in scope.references[block]:
        found = reference.name[0].isupper() and _MEMBERS.match(
            block.text, reference.mention.start + len(reference.chain)
        )
        if found and (reference.is_distinctive or "enum" in found[0]):
            members = [Mention(block, *word.span()) for word in _WORD.finditer(block.text, *found.span("members"))]
            names = [reference.name, *(member.text for member in members)]
            for member in members:
                yield Claim("symbol", member, partial(_check_member, reference, member.text, scope.project), names)
            if found["closed"] is not None:
                whole = Mention.spanning(block, *found.span("members"))
                yield Claim("value", whole, partial(_check_list, reference, set(names[1:]), scope.project), names)


def _enum(reference: Reference, project: Project) -> Sighting | None:
    files = project.files_with(reference.name)
    return next(
        find_definitions(project, reference.name, files, lambda _, found: found.kind in ("enum", "class")), None
    )


def _members(project: Project, file: File, enum: str) -> list[str]:
    facts = project.files.facts(file)
    inside = [found for found in facts.definitions if found.container[-1:] == (enum,)] if facts else []
    is_class_of_constants = all(found.kind == "constant" for found in inside)
    return [found.name for found in inside if found.kind == "variant" or is_class_of_constants]


def _check_member(reference: Reference, member: str, project: Project) -> Observation | None:
    enum = _enum(reference, project)
    if enum is None or not _members(project, enum.file, reference.name):
        return None
    for found in find_definitions(project, member, [enum.file], lambda _, one: one.container[-1:] == (reference.name,)):
        return Observation("holds", f"It is a member of {reference.name} in {enum.file.path}.", found=[found])
    lost = find_lost(
        project, member, project.changes_undefining(member), lambda _, old: old.container[-1:] == (reference.name,)
    )
    seen = what_became_of(lost, project) if lost else None
    if seen and seen.verdict == "renamed":
        seen.replacement = seen.now
    return seen


def _check_list(reference: Reference, stated: set[str], project: Project) -> Observation | None:
    """A list that once was all of the members, and that the enum has outgrown."""
    enum = _enum(reference, project)
    members = _members(project, enum.file, reference.name) if enum else []
    if enum is None or not stated < set(members):
        return None
    departure = last_departure(
        project.history.changes_of(enum.file.path)[:_MAX_VERSIONS],
        lambda path, blob: set(_members(project, File(path, blob), reference.name)) == stated,
    )
    now = ", ".join(members)
    return departure and Observation("changed", f"Its members are {now}.", now, departure, [enum], is_minor=True)
