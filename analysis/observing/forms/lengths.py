"""Claims of how long a file is. Only one that is far from it is an alarm."""

import re
from collections.abc import Iterator
from functools import partial

from analysis.kept import stored
from analysis.observing.claim import Claim, Observation
from analysis.observing.resolving.grounding import earliest, edits_since, left
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.repository.files import File, Files

_DIGITS = r"(?<![\w.,<>≤–-])~?(?P<length>\d{1,2},\d{3}|\d{2,5}|\d{1,2}(?:\.\d)?k)"
_IN_WORDS = re.compile(rf"{_DIGITS}\s?(?:lines\b|LOC\b|行|줄|linhas\b)")
_IN_A_CELL = re.compile(rf"(?<=[|\s]){_DIGITS}(?=\s*(?:\||$))")
_LENGTH_COLUMN = re.compile(r"\s*~?(?:lines|loc|行数)\s*", re.IGNORECASE)
_LIMIT = re.compile(r"\b(?:under|below|over|above|within|than|max(?:imum)?|most|least|up to|exceeds?):? $", re.I)
_BESIDE = re.compile(r"[\s(—–:|#-]*")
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
        if _LIMIT.search(block.text, max(0, found.start() - 20), found.start()):
            continue
        place = next((place for place in reversed(places) if 0 <= found.start() - place.mention.end < _REACH), None)
        if place and (file := scope.project.file(place.located.today[0])):
            mention, length = Mention.at(block, *found.span()), _number(found["length"])
            is_plain = found.re is _IN_A_CELL or bool(
                _BESIDE.fullmatch(block.prose, place.mention.outer[1], found.start())
            )
            check = partial(_check, mention, length, file, is_plain, scope)
            yield Claim("count", mention, check, stated=found["length"])


def _number(text: str) -> int:
    return round(float(text[:-1]) * 1000) if text.endswith("k") else int(text.replace(",", ""))


def _check(mention: Mention, stated: int, file: File, is_plain: bool, scope: Scope) -> Observation | None:
    """`is_plain` says that the number can be nothing but the file's length."""
    files = scope.project.files

    def is_within(share: float, blob: str) -> bool:
        return abs(_length(files, blob) - stated) <= max(1, stated * share)

    is_rounded = mention.text.startswith("~") or stated % 10 == 0
    if is_within(_CLOSE if is_rounded else 0, file.blob):
        return Observation("holds", f"{file.path} is about that long.", paths=[file.path], scope=file.path)
    changes = edits_since(scope.project, file.path, earliest(mention, scope))
    was_so = (is_within(_CLOSE, each.old) for each in changes[-_MAX_VERSIONS:])
    if is_within(_FAR, file.blob) or not (is_plain or any(was_so)):
        return None
    now, departure = str(_length(files, file.blob)), left(changes, partial(is_within, _FAR))
    message = f"{file.path} has {now} lines."
    return Observation("changed", message, now, departure, paths=[file.path], is_minor=True, scope=file.path)


@stored
def _length(files: Files, blob: str) -> int:
    return files.content(blob).count(b"\n")
