"""Read line numbers, and the file that each is a line of."""

import re
from collections.abc import Iterator

from msgspec import Struct

from analysis.observing.resolving.homing import subjects
from analysis.observing.resolving.places import Place
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention, Span, of_text_alone
from analysis.repository.roles import Role, role_of

_RANGE = r"\d{1,6}(?!\d)(?:\s?[-–]\s?L?\d{1,6}(?!\d))?"
_NUMBERS = rf"(?P<numbers>{_RANGE}(?:(?:,\s?|\sand\s|/)~?{_RANGE}(?!\s?[a-z]{{2}}\w*s\b))*)"
_ATTACHED = re.compile(rf"`?(?::~?|#L|:L|\sL){_NUMBERS}(?![\w.]\w)")
_DETACHED = re.compile(
    rf"(?:(?<![\w-])~?(?i:lines?|linhas?|líneas?|lignes?|zeilen?|строк[аеи])\s~?|(?<=[`(]):|(?<![\w/#-])L(?=\d\d)|第\s?(?=[\d-]+\s?行))"
    rf"{_NUMBERS}(?![\w%]|\.\d)(?:\s?行)?"
)
_CELL = re.compile(rf"(?<=\|)\s*~?L?{_NUMBERS}\s*(?=\||$)")
_LINE_COLUMN = re.compile(r"\s*(?:lines?|line\(s\)|linhas?|行号?)\s*", re.IGNORECASE)
_TEST_COMMAND = re.compile(r"(?:test|spec|cucumber) +$")
_OF_FILE = re.compile(r"\s*(?:of|in|de|do|da)\s+$")


class LineNumbers(Struct, frozen=True):
    """`ranges` include both ends. `is_beside` says that the file is named in the same sentence."""

    mention: Mention
    numbers: tuple[int, int]
    ranges: list[tuple[int, int]]
    place: Place | None
    is_beside: bool
    is_attached: bool = False

    @property
    def slack(self) -> int:
        """By how many lines it may be off and still be right."""
        is_rough = "~" in self.mention.text or self.mention.before.endswith(("around ", "about ", "near ", "~"))
        first, last = self.ranges[0]
        return 10 if is_rough else min(max(2, (last - first) // 5), 10) * (last > first)


def read_line_numbers(block: Block, scope: Scope) -> Iterator[LineNumbers]:
    files = [place for place in scope.places[block] if not place.is_folder and not place.is_module]
    attached_ends = set()
    for place in files:
        if found := _ATTACHED.match(block.text, place.mention.end):
            attached_ends.add(found.end())
            mention = Mention.at(block, place.mention.start, found.end())
            if _is_argument(mention):
                continue
            yield LineNumbers(mention, found.span("numbers"), _ranges(found), place, is_beside=True, is_attached=True)
    for found, span in _detached_numbers(block):
        if span[1] not in attached_ends:
            mention = Mention.at(block, *span)
            yield LineNumbers(mention, found.span("numbers"), _ranges(found), *_file_of(mention, files, scope))


@of_text_alone
def _detached_numbers(block: Block) -> list[tuple[re.Match[str], Span]]:
    detached = [(found, found.span()) for found in _DETACHED.finditer(block.text if block.kind != "code" else "")]
    if block.columns:
        cells = [
            cell
            for cell in _CELL.finditer(block.text)
            if _is_line_column(block.column_title(cell.start()), cell["numbers"])
        ]
        detached += [
            (cell, cell.span("numbers"))
            for cell in cells
            if cell.end("numbers") not in {end for _, (_, end) in detached}
        ]
    return detached


def _is_line_column(title: str, numbers: str) -> bool:
    """One number under "Lines" is how long the file is."""
    return bool(_LINE_COLUMN.fullmatch(title)) and not (numbers.isdigit() and title.strip().endswith(("s", "S")))


def _is_argument(mention: Mention) -> bool:
    """`rspec user_spec.rb:42` shows how to run one test."""
    span = mention.block.code_span_at(mention.start)
    return span is not None and bool(_TEST_COMMAND.search(mention.block.text, span[0], mention.start))


def _ranges(found: re.Match[str]) -> list[tuple[int, int]]:
    bounds = [[int(number) for number in re.findall(r"\d+", part)] for part in re.findall(_RANGE, found["numbers"])]
    return [(max(1, numbers[0]), max(numbers)) for numbers in bounds]


def _file_of(mention: Mention, files: list[Place], scope: Scope) -> tuple[Place | None, bool]:
    block = mention.block
    before = [place for place in files if place.mention.start < mention.start]
    after = [place for place in files if place.mention.start > mention.start]
    is_in_later_cell = block.kind == "row" and not before and not mention.text.startswith(":")
    if after and (is_in_later_cell or _OF_FILE.match(block.prose, mention.outer[1], after[0].mention.outer[0])):
        return after[0], True
    if before:
        return before[-1], before[-1].mention.start >= mention.sentence[0] or before[-1].leads
    if subject := next(subjects(block, scope), None):
        return subject, True
    sources = (
        place for place in reversed(scope.section_places(block)) if role_of(place.located.paths[0]) is not Role.INERT
    )
    return next(sources, None), False
