"""Follow a definition through moves and renames."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice

from rapidfuzz import fuzz

from analysis.facts import Definition
from analysis.following.files import heirs_of
from analysis.following.words import MAX_HOPS, changed_with, name_likeness, replacements_of
from analysis.repository.declaring import Odds, declaring_lines
from analysis.repository.files import File
from analysis.repository.history import Change, Departure, last_departure
from analysis.repository.project import Project
from analysis.repository.roles import Role, is_test, role_of
from analysis.repository.sightings import Sighting, Use, definitions_in, find_definitions, sight
from analysis.repository.tree import extension_of

Accept = Callable[[File, Definition], bool]

_MAX_SUSPECTS = 30
_STATEMENT_END = re.compile(rb"\)[^\n(),]*[:{;]\s*\n|;\s*\n|\n\s*\n")
_MAX_BODY_BYTES = 20_000
_TELLING_TOKENS = 14
_TOKEN = re.compile(rb"\w+|[^\w\s]")
_CALLABLE = ("function", "method", "macro")


@dataclass(frozen=True)
class Lost:
    """A definition as it last stood, and the change that took it away."""

    departure: Departure
    file: File
    definition: Definition


def find_lost(
    project: Project, name: str, changes: Iterable[Change], accept: Accept, *, in_detail: bool = False
) -> Lost | None:
    """The newest of `changes` that took away an accepted definition of `name`.

    `in_detail` is for values and parameters. They may change below the definition's first line, or be keys of a
    configuration file, so more versions have to be parsed.
    """
    files = project.files

    def accepted(path: str, blob: str) -> list[Definition]:
        file = File(path, blob)
        if files.odds_of_defining(name, blob) is None:
            return []
        return [definition for definition in definitions_in(project, file, name) if accept(file, definition)]

    def may_have_lost(change: Change) -> bool:
        if role_of(change.path) is not Role.SOURCE and not (in_detail and role_of(change.path) is Role.CONFIG):
            return False
        before = _declarations(name, files.content(change.old), in_detail)
        return bool(before and before - _declarations(name, files.content(change.new), in_detail))

    departure = last_departure(
        islice(filter(may_have_lost, changes), _MAX_SUSPECTS), lambda path, blob: bool(accepted(path, blob))
    )
    if departure is None:
        return None
    file = File(departure.change.path, departure.change.old)
    return Lost(departure, file, accepted(*file)[0])


def _declarations(name: str, content: bytes, in_detail: bool) -> Counter[bytes]:
    """The lines that may define it; in detail, each with the lines that continue it."""
    found: Counter[bytes] = Counter()
    for _, line in declaring_lines(name, content):
        if in_detail and line.rstrip().endswith((b"(", b"[", b"{", b",", b"=")):
            rest = content[content.find(line) :][:2000]
            line = _STATEMENT_END.split(rest, maxsplit=1)[0]
        found[line] += 1
    return found


def follow_definition(project: Project, lost: Lost) -> tuple[Sighting | None, Lost]:
    """The definition that it has become today, if any, and the last one that was lost on the way."""
    for _ in range(MAX_HOPS):
        heir = _heir(project, lost)
        if heir is None or heir.definition is None:
            break
        name = heir.definition.name
        today = project.file(heir.file.path)
        if today and (found := sight(project, today, name)) and found.definition:
            return found, lost
        later = [change for change in project.history.changes_of(heir.file.path) if change < lost.departure.change]
        next_lost = find_lost(project, name, later, partial(_is_like, heir.definition))
        if next_lost is None:
            break
        lost = next_lost
    return _namesake_today(project, lost), lost


def _is_like(model: Definition, _: File, definition: Definition) -> bool:
    return definition.local == model.local and _same_sort(model, definition)


def body_of(project: Project, file: File, definition: Definition) -> list[bytes]:
    """Its tokens, with its own name left out."""
    text = project.files.content(file.blob)[definition.start_byte : definition.end_byte][:_MAX_BODY_BYTES]
    name = definition.name.encode()
    return [token for token in _TOKEN.findall(text) if token != name]


def likeness(one: list[bytes], other: list[bytes]) -> float:
    """By words alone: any two definitions share their punctuation."""
    words = [[token for token in tokens if token[:1].isalnum() or token[:1] == b"_"] for tokens in (one, other)]
    return fuzz.ratio(*words) / 100


def _namesake_today(project: Project, lost: Lost) -> Sighting | None:
    """Covers a definition that was copied in one commit and deleted in another."""
    name = lost.definition.name
    body = body_of(project, lost.file, lost.definition)
    for found in find_definitions(project, name, project.files_with(name), lambda _, other: not other.local):
        if (
            found.definition
            and found.file.path != lost.file.path
            and is_test(found.file.path) <= is_test(lost.file.path)
        ):
            if (
                _same_sort(lost.definition, found.definition)
                and found.definition.container == lost.definition.container
            ):
                if likeness(body, body_of(project, found.file, found.definition)) >= 0.5:
                    return found
    return None


def _same_sort(one: Definition, other: Definition) -> bool:
    def sort(definition: Definition) -> str:
        if definition.kind in _CALLABLE or definition.parameters is not None:
            return "callable"
        return "value" if definition.kind in ("constant", "variable", "field", "key", "variant") else "type"

    return sort(one) == sort(other)


def _heir(project: Project, lost: Lost) -> Sighting | None:
    """What the definition became in the commit that took it away."""
    change, old = lost.departure.change, lost.definition
    changes = changed_with(project, change)
    body = body_of(project, lost.file, old)

    def newcomers(name: str, candidates: Iterable[Change]) -> list[Sighting]:
        found = []
        for candidate in candidates:
            odds = project.files.odds_of_defining(name, candidate.new)
            is_source = role_of(candidate.path) is Role.SOURCE
            if is_source and odds is not None and (odds > Odds.SLIGHT or old.kind in ("method", "variant", "field")):
                found += [
                    new for new in _newcomers(project, candidate) if new.definition and new.definition.name == name
                ]
        return found

    def similarity(found: Sighting) -> float:
        return likeness(body, body_of(project, found.file, found.definition)) if found.definition else 0

    moved = [found for found in newcomers(old.name, changes) if is_test(found.file.path) <= is_test(change.path)]
    if moved and (best := max(moved, key=similarity)).definition:
        if similarity(best) >= 0.5 or (_same_sort(old, best.definition) and best.definition.container == old.container):
            return best

    votes = replacements_of(project, old.name, changes)
    candidates = [found for name, _ in votes.most_common(3) for found in newcomers(name, changes)]
    added = [other.path for other in changes if not other.old and extension_of(other.path) == extension_of(change.path)]
    successors = [change.path, *added[:3]] if change.new else heirs_of(project, change)[:5] or added[:3]
    candidates += [found for other in changes if other.path in successors for found in _newcomers(project, other)]
    scored = [
        (score, found)
        for found in candidates
        if found.definition and (score := _rename_score(old, found.definition, len(body), similarity(found), votes))
    ]
    scored.sort(key=lambda entry: -entry[0])
    rivals = {found.definition.name for score, found in scored if found.definition and score > scored[0][0] - 0.05}
    return scored[0][1] if len(rivals) == 1 else None


def _rename_score(old: Definition, new: Definition, size: int, similarity: float, votes: Counter[str]) -> float:
    """Zero unless enough agrees: the body, the places that used the name, the name itself."""
    spelling = name_likeness(old.name, new.name)
    if new.name == old.name or not (_same_sort(old, new) or votes[new.name] >= 2 or spelling == 1):
        return 0
    # One vote may be the definition's own first line, which any newcomer in its place would match.
    has_callers = votes[new.name] >= 2
    is_telling = size >= _TELLING_TOKENS and new.container[-1:] == old.container[-1:]
    enough = (
        (has_callers and (similarity >= 0.5 or spelling >= 0.6))
        or (is_telling and similarity >= 0.85)
        or (is_telling and similarity >= 0.5 and spelling >= 0.6)
        or (votes[new.name] and similarity == 1 and (spelling >= 0.5 or old.parameters is not None))
        or (spelling >= 0.85 and similarity >= 0.3)
    )
    return similarity + spelling / 2 + has_callers / 2 if enough else 0


def _newcomers(project: Project, change: Change) -> list[Sighting]:
    file = File(change.path, change.new)
    after = project.files.facts(file)
    before = project.files.facts(File(change.path, change.old)) if change.old else None
    known = {(definition.container, definition.name) for definition in before.definitions} if before else set()
    return [
        Sighting(Use.DEFINED, file, definition.line, definition)
        for definition in (after.definitions if after else ())
        if not definition.local and (definition.container, definition.name) not in known
    ]
