"""Claims of how many files a folder has, or how many members a type or a list has.

What is counted is whatever came to that number when the line was written.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from analysis.facts import Definition
from analysis.observing.claim import Claim, Observation
from analysis.observing.following.tallies import Tally, files_over_time
from analysis.observing.forms.presence import is_own
from analysis.observing.resolving.grounding import earliest, edits_since
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.reading.tokens import parts_of
from analysis.repository.files import File
from analysis.repository.history import Departure, FileChange
from analysis.repository.owners import find_members
from analysis.repository.project import Project
from analysis.repository.roles import is_peripheral
from analysis.repository.sightings import definitions_in
from analysis.repository.tree import folder_of, name_of

_SPELT = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COUNT = re.compile(
    rf"(?<![\w.,~#/+<>≈–-])(?<!about )(?<!up to )(?<!least )(?<!max )(?<!last )(?<!top )"
    rf"(?P<count>[1-9]\d{{0,2}}|{'|'.join(_SPELT)})"
    r"(?: (?P<nouns>(?:[\w-]+ ){0,2}?[a-z]{3,}s)\b|\s?(?P<unspaced>[个個])|(?P<bare>(?=\)|\s*\|)))",
    re.IGNORECASE,
)
_WORD_BEFORE = re.compile(r"\b([A-Z][\w.]+) $")
_FILES = parts_of(
    "files modules scripts packages crates folders directories subdirectories apps projects documents docs"
)
_MEMBERS = parts_of("variants members values cases entries items options fields properties methods types kinds states")
_PLAINLY_FILES = (parts_of("files"), parts_of("modules"))
_FAR = 0.2
_NESTED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|\"[^\"]*\"|'[^']*'|(?://|#).*")
_MAX_FILES = 3000
_MAX_VERSIONS = 20
_REACH = 100
_TELLING = 8
_MAX_NAMESAKES = 3


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for found in _COUNT.finditer(block.text):
        is_bare = found["bare"] is not None
        if is_bare and not block.text[: found.start()].rstrip().endswith(("(", "|")):
            continue
        if is_bare and block.columns and block.cell_at(found.start()) == 0:
            continue  # it numbers the row
        word = _WORD_BEFORE.search(block.text, max(0, found.start() - 30), found.start())
        if word and scope.declarations.named(word[1]):
            continue  # it is that product's version
        count = int(found["count"]) if found["count"].isdigit() else _SPELT.index(found["count"].lower()) + 2
        mention, nouns = Mention.at(block, *found.span()), parts_of(found["nouns"] or "")
        if count > 1 and (scope.places[block] or scope.references[block]):
            yield Claim("count", mention, partial(_check, mention, count, nouns, scope), stated=found["count"])
        if count >= _TELLING and nouns:
            check = partial(_check_by_noun, mention, count, found["nouns"].split()[-1].lower(), scope)
            yield Claim("count", mention, check, stated=found["count"])


def _check_by_noun(mention: Mention, count: int, noun: str, scope: Scope) -> Observation | None:
    """In "12 routers" only the word points to a folder, which must have had just so many when that was written."""
    project, paths = scope.project, scope.project.tree.paths
    named = (path for path in paths.named(noun) if path in paths.folders and not is_peripheral(f"{path}/"))
    folders = [path for path in named if len(paths.under(path)) <= _MAX_FILES]
    if not 0 < len(folders) <= _MAX_NAMESAKES or "tests" in noun:
        return None
    time = scope.first_mentioned(mention)
    for folder in folders:
        tallies = list(files_over_time(project, folder, time + 1))
        if count in tallies[-1][0].values():
            return _compare(count, folder, tallies)
    return None


def _check(mention: Mention, count: int, nouns: frozenset[str], scope: Scope) -> Observation | None:
    def distance(other: Mention) -> int:
        is_near = mention.sentence[0] <= other.start < mention.sentence[1]
        return min(abs(other.end - mention.start), abs(other.start - mention.end)) if is_near else _REACH

    block, project, time = mention.block, scope.project, earliest(mention, scope)
    place = min(scope.places[block], key=lambda place: distance(place.mention), default=None)
    if place and place.located.today and distance(place.mention) < (_REACH if nouns else 60 if block.columns else 8):
        is_pattern = "*" in name_of(place.written) and len(set(map(folder_of, place.located.today))) == 1
        folder = folder_of(place.located.today[0]) if is_pattern else place.located.today[0]
        is_one_folder = is_pattern or (place.is_folder and len(place.located.today) == 1)
        is_of_files = not nouns or nouns & _FILES or nouns & (parts_of(folder) - {"test"})
        if is_one_folder and is_of_files and len(project.tree.paths.under(folder)) <= _MAX_FILES:
            seen = _compare(count, folder, files_over_time(project, folder, time))
            is_plain = place.leads and nouns in _PLAINLY_FILES and len(scope.places[block]) == 1
            return seen or (_far_off(count, folder, project) if is_plain else None)
    for reference in sorted(scope.references[block], key=lambda reference: distance(reference.mention))[:2]:
        is_of_members = nouns & (_MEMBERS | parts_of(reference.name)) or (
            not nouns and not block.columns and distance(reference.mention) < 4
        )
        if (
            is_of_members
            and distance(reference.mention) < _REACH
            and (seen := _check_members(count, reference, nouns, time, project))
        ):
            return seen
    return None


def _compare(count: int, path: str, tallies: Iterable[tuple[Tally, FileChange | None]]) -> Observation | None:
    """`tallies` begins with today's, and goes on with the one before each change."""
    steps = iter(tallies)
    today, _ = next(steps)
    if count in today.values():
        return Observation("holds", f"That is how many {path} has.", paths=[path], scope=path)
    for tally, change in steps:
        if change and (what := next((what for what, number in tally.items() if number == count), None)):
            now, departure = str(today.get(what, 0)), Departure(change, change.landing)
            message = f"{path} now has {now} {what}."
            return Observation("changed", message, now, departure, paths=[path], is_minor=True, scope=path)
    return None


def _far_off(count: int, folder: str, project: Project) -> Observation | None:
    """For a number that was never right, where no way of counting comes near it today."""
    tally = next(files_over_time(project, folder, 0))[0]
    if any(abs(number - count) <= max(1, count * _FAR) for number in tally.values()):
        return None
    now = str(tally["files in all"])
    return Observation("changed", f"{folder} has {now} files in all.", now, paths=[folder], is_minor=True, scope=folder)


def _check_members(
    count: int, reference: Reference, nouns: frozenset[str], time: int, project: Project
) -> Observation | None:
    found = next(
        (one for one in islice(find_members(project, reference.parts), 5) if is_own(one.file, one.definition)), None
    )
    if found is None:
        return None
    changes = edits_since(project, found.file.path, time)[:_MAX_VERSIONS]
    earlier = (
        (_tally_members(project, File(change.path, change.old), reference.name, nouns), change)
        for change in changes
        if change.old
    )
    seen = _compare(
        count, reference.name, chain([(_tally_members(project, found.file, reference.name, nouns), None)], earlier)
    )
    if seen:
        seen.paths, seen.found, seen.scope = (), [found], found.file.path
    return seen


def _tally_members(project: Project, file: File, name: str, nouns: frozenset[str]) -> Tally:
    facts, definitions = project.files.facts(file), definitions_in(project, file, name)
    members = [each for each in facts.definitions if each.container[-1:] == (name,) and not each.local] if facts else []
    kinds = Counter(f"{each.kind}s" for each in members if each.kind == "variant" or nouns & _MEMBERS)
    return dict(kinds) | (
        {"entries": length} if definitions and (length := _length(definitions[0], file, project)) else {}
    )


def _length(definition: Definition, file: File, project: Project) -> int:
    """Of the list that it is set to."""
    text = project.files.content(file.blob)[definition.start_byte : definition.end_byte][:20_000].decode(
        errors="replace"
    )
    inner = re.search(r"=[^\[({]*[\[({]+(.*?)[\])}]+[^\])}]*$", text, re.DOTALL) if definition.value else None
    items = inner[1] if inner else ""
    for _ in range(4):
        items = _NESTED.sub(lambda found: "" if found[0][0] in "/#" else "x", items)
    return sum(bool(item.strip()) for item in items.split(","))
