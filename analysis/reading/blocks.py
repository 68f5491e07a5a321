"""The units in which a note is read, and the mentions in them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cached_property, wraps
from typing import Literal, TypeVar, cast

from msgspec import Struct

BlockKind = Literal["paragraph", "heading", "row", "code", "tree", "front_matter", "setting"]
Span = tuple[int, int]
Answer = TypeVar("Answer")
Text = TypeVar("Text", "Block", "Mention")

_BACKTICKS = re.compile(r"(?<!\\)`+")
_BOLD = re.compile(r"\*\*(?=\S)([^*\n]{1,300}?(?:\*[^*\n]{1,300}?){0,3})(?<=\S)\*\*")
_UNREAD = re.compile(r"~~[^~\n]{1,2000}~~|\b(?:https?|ftp|wss?|ssh|git|file)://[^\s`<>)|\"']*|\\(?=[_*])")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?](?=\s)|[。！？]")
CODE = "\x01"
"""Stands for each character of a code span in `Block.prose`."""


class Style(IntEnum):
    """How deliberately a mention is marked as code."""

    PROSE = 0
    BOLD = 1
    SNIPPET = 2
    """Part of a longer code span, or of a fenced line."""
    CODE = 3


class Block(Struct, eq=False, dict=True):
    """A paragraph, heading or table row, or one line of fenced code, of a directory tree or of front matter.

    A line of front matter is a `setting` unless it describes the note.

    `parent` introduces it: the item above a nested one, the line before a list or fence, the folder above an entry.
    `columns` is the header of a table row, and `group` holds all the items, rows or lines that stand with it.
    `children` are the entries drawn under a line of a tree.
    """

    kind: BlockKind
    source: str
    start: int
    heading: "Block | None" = None
    parent: "Block | None" = None
    columns: "Block | None" = None
    group: "list[Block]" = []
    children: "list[Block]" = []
    is_item: bool = False
    language: str = ""
    mentions: "dict[Span, Mention]" = {}
    _taken: bytearray = bytearray()

    @property
    def is_shell(self) -> bool:
        return self.language in ("bash", "sh", "shell", "zsh", "console")

    def begin_reading(self) -> None:
        self._taken = bytearray(len(self.source))

    def forget(self) -> None:
        """Drops what has been worked out from its text."""
        vars(self).clear()
        self.mentions.clear()

    @cached_property
    def code_spans(self) -> list[Span]:
        """Without their backticks and padding. Fenced lines are code up to a trailing comment."""
        if self.kind in ("code", "tree"):
            comment = re.search(r"(?:^|\s)(?:#(?![\w!\[])|//|<-|←|—|-- )", self.source)
            return [_trimmed(self.source, 0, comment.start() if comment else len(self.source))]
        runs = [run.span() for run in _BACKTICKS.finditer(self.source)]
        next_alike: dict[int, int] = {}
        latest: dict[int, int] = {}
        for index in reversed(range(len(runs))):
            length = runs[index][1] - runs[index][0]
            if length in latest:
                next_alike[index] = latest[length]
            latest[length] = index
        spans, index = [], 0
        while index < len(runs):
            if index in next_alike:
                spans.append(_trimmed(self.source, runs[index][1], runs[next_alike[index]][0]))
            index = next_alike.get(index, index) + 1
        return spans

    @cached_property
    def _source_without_code(self) -> str:
        return _covered(self.source, self.code_spans, CODE)

    @cached_property
    def bold_spans(self) -> list[Span]:
        return [found.span(1) for found in _BOLD.finditer(self._source_without_code)]

    @cached_property
    def text(self) -> str:
        """The source, position for position, with bold marks, URLs and struck-out text blanked."""
        blanks = [found.span() for found in _UNREAD.finditer(self.source) if self._is_markup(found)]
        blanks += [mark for start, end in self.bold_spans for mark in ((start - 2, start), (end, end + 2))]
        return _covered(self.source, sorted(blanks), " ")

    def _is_markup(self, found: re.Match[str]) -> bool:
        return found[0][0].isalpha() or (len(found[0]) > 1 and not self.code_span_at(found.start()))

    @cached_property
    def prose(self) -> str:
        """`text` with code spans and their backticks hidden, so that words in code are never read as cues."""
        return _covered(self.text, self.code_spans, CODE).replace("`", CODE)

    @cached_property
    def _sentence_ends(self) -> list[int]:
        return [] if self.kind != "paragraph" else [found.end() for found in _SENTENCE_END.finditer(self.prose)]

    def sentence_at(self, at: int) -> Span:
        index = bisect_right(self._sentence_ends, at)
        ends = self._sentence_ends
        return ends[index - 1] if index else 0, ends[index] if index < len(ends) else len(self.source)

    def code_span_at(self, at: int) -> Span | None:
        index = bisect_right(self.code_spans, (at, len(self.source))) - 1
        return self.code_spans[index] if index >= 0 and at < self.code_spans[index][1] else None

    def cell_at(self, at: int) -> int:
        return self.prose.count("|", len(self.prose) - len(self.prose.lstrip("| ")), at)

    def column_title(self, at: int) -> str:
        titles = self.columns.text.strip("| ").split("|") if self.columns else []
        return titles[self.cell_at(at)] if self.cell_at(at) < len(titles) else ""

    def context(self) -> "Iterator[Block]":
        """What introduces the block, nearest first: its parents, then its headings."""
        for link in ("parent", "heading"):
            block = getattr(self, link)
            while block:
                yield block
                block = getattr(block, link)

    def is_free(self, start: int, end: int) -> bool:
        return self._taken.find(1, start, end) < 0

    def take(self, start: int, end: int) -> None:
        """Keep the kinds of claim that are read later from reading this text again."""
        self._taken[start:end] = b"\1" * (end - start)


def _covered(text: str, spans: list[Span], cover: str) -> str:
    pieces, done = [], 0
    for start, end in spans:
        if end > done:
            pieces += [text[done:start], cover * (end - max(start, done))]
            done = end
    return "".join([*pieces, text[done:]])


def _trimmed(source: str, start: int, end: int) -> Span:
    text = source[start:end]
    return start + len(text) - len(text.lstrip()), max(
        start + len(text.rstrip()), start + len(text) - len(text.lstrip())
    )


class Mention(Struct, frozen=True, dict=True):
    block: Block
    start: int
    end: int

    @classmethod
    def at(cls, block: Block, start: int, end: int) -> "Mention":
        """The same one each time, so that what is learnt of its surroundings is learnt once."""
        if (start, end) not in block.mentions:
            block.mentions[start, end] = cls(block, start, end)
        return block.mentions[start, end]

    @classmethod
    def spanning(cls, block: Block, start: int, end: int) -> "Mention":
        """Widened so that it cuts no code span, bold text or parenthesis in half."""
        source = block.source
        for mark in ("`", "**"):
            if source.count(mark, start, end) % 2 and source.endswith(mark, start, end) and block.code_span_at(start):
                end -= len(mark) * (source.count(mark, start, end) == 1)
            first = source.find(mark, start, end)
            if first >= 0 and source.endswith(mark, 0, start):
                start -= len(mark)
            if source.count(mark, start, end) % 2 and source.startswith(mark, end):
                end += len(mark)
        end += source.count("(", start, end) > source.count(")", start, end) and source.startswith(")", end)
        return cls.at(block, start, end)

    @cached_property
    def text(self) -> str:
        return self.block.text[self.start : self.end]

    @cached_property
    def signs(self) -> dict[str, bool]:
        """Those that have been asked about."""
        return {}

    @cached_property
    def style(self) -> Style:
        if span := self.block.code_span_at(self.start):
            rest = self.block.text[span[0] : self.start] + self.block.text[self.end : span[1]]
            is_whole = not rest.strip("@$.#:<>/{}()[]\"'&*;")
            return Style.CODE if is_whole else Style.SNIPPET
        is_bold = any(start <= self.start and self.end <= end for start, end in self.block.bold_spans)
        return Style.BOLD if is_bold else Style.PROSE

    @cached_property
    def outer(self) -> Span:
        """The whole code span that it is in, backticks included, or else itself."""
        start, end = self.block.code_span_at(self.start) or (self.start, self.end)
        end = max(end, self.end)
        while start and self.block.text[start - 1] == "`":
            start -= 1
        while self.block.text[end : end + 1] == "`":
            end += 1
        return start, end

    @cached_property
    def sentence(self) -> Span:
        """Cut short where a sentence runs on for pages."""
        start, end = self.block.sentence_at(self.start)
        return max(start, self.start - 600), min(end, self.end + 600)

    @property
    def is_link_target(self) -> bool:
        return self.block.text.endswith("](", 0, self.start) and not self.block.code_span_at(self.start)

    @property
    def before(self) -> str:
        """The prose of its sentence up to it."""
        return self.block.prose[self.sentence[0] : self.outer[0]]

    @property
    def after(self) -> str:
        return self.block.prose[self.outer[1] : self.sentence[1]]


def of_text_alone(function: Callable[[Text], Answer]) -> Callable[[Text], Answer]:
    """Keeps the answer with the block or the mention, for when the same note is checked at another revision."""

    @wraps(function)
    def answer(text: Text) -> Answer:
        answers = text.__dict__
        if function.__name__ not in answers:
            answers[function.__name__] = function(text)
        return cast(Answer, answers[function.__name__])

    return answer
