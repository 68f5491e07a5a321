"""Claims of how long a file is. Only one that was about that long, and is far from it now, is an alarm."""

import re
from collections.abc import Iterator
from functools import partial

from analysis.kept import stored
from analysis.observing.claim import Claim, Observation
from analysis.observing.resolving.grounding import earliest, edits_since, left
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.repository.files import File, Files

_DIGITS = r"(?<![\w.,<>≤–-])~?(?P<length>\d{1,2},\d{3}|\d{2,5})"
_IN_WORDS = re.compile(rf"{_DIGITS}\s?(?:lines\b|LOC\b|行|줄|linhas\b)")
_IN_A_CELL = re.compile(rf"(?<=[|\s]){_DIGITS}(?=\s*(?:\||$))")
_LENGTH_COLUMN = re.compile(r"\s*~?(?:lines|loc|行数)\s*", re.IGNORECASE)
_REACH = 60
_MAX_VERSIONS = 40
_CLOSE, _FAR = 0.07, 0.2


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    places = [place for place in scope.places[block] if len(place.located.today) == 1 and not place.is_folder]
    if not places:
        return
    cells = _IN_A_CELL.finditer(block.text if block.columns else "")
    in_column = (found for found in cells if _LENGTH_COLUMN.fullmatch(block.column_title(found.start())))
    for found in (*_IN_WORDS.finditer(block.text), *in_column):
        place = next((place for place in reversed(places) if 0 <= found.start() - place.mention.end < _REACH), None)
        if place and (file := scope.project.file(place.located.today[0])):
            mention, length = Mention.at(block, *found.span()), int(found["length"].replace(",", ""))
            yield Claim("count", mention, partial(_check, mention, length, file, scope), stated=found["length"])


def _check(mention: Mention, stated: int, file: File, scope: Scope) -> Observation | None:
    files = scope.project.files

    def is_within(share: float, blob: str) -> bool:
        return abs(_length(files, blob) - stated) <= stated * share

    if is_within(_CLOSE, file.blob):
        return Observation("holds", f"{file.path} is about that long.", paths=[file.path], scope=file.path)
    changes = edits_since(scope.project, file.path, earliest(mention, scope))
    if is_within(_FAR, file.blob) or not any(is_within(_CLOSE, each.old) for each in changes[-_MAX_VERSIONS:]):
        return None
    now, departure = str(_length(files, file.blob)), left(changes, partial(is_within, _FAR))
    return Observation("changed", f"{file.path} has {now} lines.", now, departure, paths=[file.path], is_minor=True)


@stored
def _length(files: Files, blob: str) -> int:
    return files.content(blob).count(b"\n")
