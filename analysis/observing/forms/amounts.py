"""Claims that name no constant but describe one, as "a 10s timeout" and "port 3000" do of the file beside them."""

import re
from collections.abc import Iterator
from functools import partial

from analysis.facts import Definition
from analysis.observing.claim import Claim, Observation
from analysis.observing.following.lost import find_lost
from analysis.observing.resolving.homing import subjects
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.reading.quantities import NUMBER, Stated, evaluate
from analysis.repository.files import File
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.sightings import Defined

_NOUN = r"(?P<noun>[A-Za-z]{3,20})"
_AMOUNTS = (
    re.compile(rf"(?<![\w.-])(?P<amount>{NUMBER})[ -]{_NOUN}\b"),
    re.compile(rf"\b{_NOUN}(?: (?:is|of)|:)? (?P<amount>{NUMBER})"),
)
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_NO_SETTING = ("line", "lines", "step", "phase", "the", "and", "for", "version")


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    places = [place for place in scope.places[block] if not place.is_folder] or list(subjects(block, scope))[:1]
    paths = [place.located.today[0] for place in places[:3] if len(place.located.today) == 1]
    files = [
        file for path in paths if role_of(path) in (Role.SOURCE, Role.CONFIG) and (file := scope.project.file(path))
    ]
    for pattern in _AMOUNTS if files else ():
        for found in pattern.finditer(block.prose):
            if found["noun"].lower() not in _NO_SETTING and block.is_free(*found.span()):
                check = partial(_check, found["noun"].lower(), Stated(found["amount"]), files, scope.project)
                yield Claim("value", Mention.at(block, *found.span()), check, stated=found["amount"])


def _described(noun: str, file: File, project: Project) -> list[Definition]:
    facts = project.files.facts(file) if noun.encode() in project.files.content(file.blob).lower() else None
    return [
        definition
        for definition in (facts.definitions if facts else ())
        if (definition.name.isupper() or definition.kind in ("constant", "key"))
        and noun in map(str.lower, _NAME_WORD.findall(definition.name))
        and evaluate(definition.value or "") is not None
    ]


def _check(noun: str, stated: Stated, files: list[File], project: Project) -> Observation | None:
    """Only history can show that such words meant this constant: it once had that very value."""
    described = [Defined.at(file, definition) for file in files for definition in _described(noun, file, project)]
    for found in described:
        if stated.agrees_with(found.definition.value or ""):
            return Observation("holds", f"{found.definition.name} has that value in {found.file.path}.", found=[found])
    for found in described[:3]:
        name, now = found.definition.name, found.definition.value
        changes = project.history.changes_of(found.file.path)
        if lost := find_lost(
            project, name, changes, lambda _, old: stated.agrees_with(old.value or ""), in_detail=True
        ):
            return Observation(
                "changed", f"{name} is {now} in {found.file.path}.", now, lost.departure, [found], lost=lost
            )
    return None
