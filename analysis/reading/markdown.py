"""Split a note into blocks. markdown-it gives the structure; it has no columns, so inline marks are `Block`'s job."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.token import Token

from analysis.reading.blocks import Block, BlockKind
from analysis.reading.trees import arrange_tree, is_tree
from stilltrue.notes import ENTRY_SEPARATOR, front_matter

MAX_BLOCK_CHARACTERS = 50_000

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
_AS_TYPED = (
    dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000\u200b\ufeff\0\x01", " ")
    | dict.fromkeys("‘’", "'")
    | dict.fromkeys("“”", '"')
    | {"\u2011": "-", "（": "(", "）": ")", "：": ":", "，": ",", "；": ";", "、": ","}
)
_TYPOGRAPHIC = re.compile(f"[{''.join(_AS_TYPED)}]")
_FRONT_MATTER_LINE = re.compile(r"^(?:(?:description|summary|title):(.*)|.+)$", re.MULTILINE)
_ENTRY_DELIMITER = re.compile(f"^{ENTRY_SEPARATOR}$", re.MULTILINE)
_JSON = re.compile(r'\s*\{\s*"')
_MARKERS = re.compile(r"(?:\s*(?:>|#{1,6}(?=\s)|[-*+](?=\s)|\d{1,9}[.)](?=\s)))*\s*")
_LEADS_IN = re.compile(r":[\s*]*$|^\s*\*\*[^*]+\*\*[^.\n]{0,80}$")


def as_typed(text: str) -> str:
    """Typographic spaces and marks become plain ones, each in its place."""
    return _TYPOGRAPHIC.sub(lambda found: _AS_TYPED[found[0]], text)


class ParsedNote:
    """`oversized` counts the blocks that were too long to read."""

    def __init__(self, content: str) -> None:
        self.written = content.replace("\r\n", "\n").replace("\r", "\n")
        self._text = _without_comments(_ENTRY_DELIMITER.sub(" ", as_typed(self.written)))
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self._text.split("\n"))]
        self.blocks: list[Block] = []
        self.oversized = 0
        self._headings: list[tuple[str, Block]] = []
        if _JSON.match(self._text):
            settings: list[Block] = []
            for line in re.finditer(r"(?m)^.+", self._text):
                self._add("setting", *line.span(), None, settings)
        else:
            self._read(_PARSER.parse(self._body()))

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def line(self, number: int) -> str:
        return self.written[self._line_starts[number - 1] : self._line_starts[number] - 1]

    def _body(self) -> str:
        if not (front := front_matter(self._text)):
            return self._text
        settings: list[Block] = []
        for found in _FRONT_MATTER_LINE.finditer(self._text, *front.span(1)):
            if found[1] is None:
                self._add("setting", *found.span(), None, settings)
            else:
                self._add("front_matter", *found.span(1), None, [])
        return "\n" * front[0].count("\n") + self._text[front.end() :]

    def _add(self, kind: BlockKind, start: int, end: int, parent: Block | None, group: list[Block]) -> Block:
        if end - start > MAX_BLOCK_CHARACTERS:
            self.oversized += 1
            end = start
        heading = self._headings[-1][1] if self._headings else None
        block = Block(kind, self._text[start:end], start, heading, parent, group=group)
        group.append(block)
        self.blocks.append(block)
        return block

    def _span(self, first: int, after_last: int, *, markers: bool = False) -> tuple[int, int]:
        start, end = self._line_starts[first], self._line_starts[after_last] - 1
        skipped = None if markers else _MARKERS.match(self._text, start, min(end, start + 200))
        return skipped.end() if skipped else start, end

    def _read(self, tokens: Sequence[Token]) -> None:
        lists: list[tuple[Block | None, list[Block]]] = []
        items: list[Block | None] = []
        lead_in: Block | None = None
        rows: list[Block] = []
        for token in tokens:
            parent = lead_in or (items[-1] if items else None)
            first, after_last = token.map or (0, 0)
            match token.type:
                case "heading_open":
                    while self._headings and self._headings[-1][0] >= token.tag:
                        self._headings.pop()
                    self._headings.append((token.tag, self._add("heading", *self._span(first, first + 1), None, [])))
                    lead_in = None
                case "bullet_list_open" | "ordered_list_open":
                    lists.append((parent, []))
                case "bullet_list_close" | "ordered_list_close":
                    lists.pop()
                case "list_item_open":
                    items.append(None)
                    lead_in = None
                case "list_item_close":
                    # The last item may lead into a fence that is not indented under it.
                    last = items.pop()
                    lead_in = last if last and last is self.blocks[-1] and last.source.endswith(":") else None
                case "paragraph_open" if is_tree(self._lines(first, after_last), fenced=False):
                    self._add_lines(first, after_last, parent, "")
                case "paragraph_open" if items and items[-1] is None:
                    items[-1] = item = self._add("paragraph", *self._span(first, after_last), *lists[-1])
                    item.is_item = True
                case "paragraph_open":
                    block = self._add("paragraph", *self._span(first, after_last), items[-1] if items else None, [])
                    lead_in = block if _LEADS_IN.search(block.source[-300:].rsplit("\n", 1)[-1]) else None
                case "table_open":
                    rows = []
                case "tr_open":
                    row = self._add("row", *self._span(first, after_last), parent, rows)
                    row.columns = rows[0] if row is not rows[0] else None
                case "table_close" | "hr":
                    lead_in = None
                case "fence":
                    after_last = first + 1 + token.content.count("\n") + (not token.content.endswith("\n"))
                    language = token.info.strip().lower().partition(" ")[0]
                    self._add_lines(first + 1, min(after_last, len(self._line_starts) - 1), parent, language)
                    lead_in = None
                case "code_block":
                    self._add_lines(first, after_last, parent, "")

    def _lines(self, first: int, after_last: int) -> list[str]:
        return self._text[self._line_starts[first] : self._line_starts[after_last] - 1].split("\n")

    def _add_lines(self, first: int, after_last: int, parent: Block | None, language: str) -> None:
        if first >= after_last:
            return
        lines = self._lines(first, after_last)
        kind: BlockKind = "tree" if is_tree(lines, fenced=True) else "code"
        group: list[Block] = []
        for number, line in enumerate(lines, first):
            if line.strip():
                self._add(kind, *self._span(number, number + 1, markers=True), parent, group).language = language
        if kind == "tree":
            arrange_tree(group)


def _without_comments(text: str) -> str:
    pieces, done = [], 0
    while (start := text.find("<!--", done)) >= 0 and (end := text.find("-->", start)) >= 0:
        is_quoted = text.count("`", max(done, text.rfind("\n", done, start)), start) % 2
        end = start + 4 if is_quoted else end + 3
        pieces += [text[done:start], text[start:end] if is_quoted else re.sub(r"[^\n]", " ", text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])
