"""A note, split into the entries that a reviewer keeps or drops one at a time."""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, list_block
from markdown_it.token import Token

from stilltrue.artifact import QUIET_VERDICTS, Finding
from stilltrue.memory import CATEGORIES, Category
from stilltrue.notes import ENTRY_SEPARATOR, front_matter, note_lines, separated_entries

# Agents write front matter that is often not valid YAML, so its two fields of interest are read by line.
_DECLARED_TYPE = re.compile(r"^([ \t]*)type:\s*[\"']?(\w+)", re.MULTILINE)
_DESCRIPTION = re.compile(r"^description:[ \t]*[\"']?([^\s|>].*)", re.MULTILINE)
_LIST_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s*")
# A bullet with text, and so no rule such as `- - -`.
_PLAIN_BULLET = re.compile(r"[-*+] [-* ]*[^-*\s]")


@dataclass(frozen=True)
class Entry:
    """Lines count from 1 and include the last. `headings` are the Markdown lines that it stands under."""

    line: int
    end_line: int
    text: str
    headings: str = ""
    declared_category: Category | None = None
    heading_lines: tuple[int, ...] = ()


def split_entries(content: str) -> list[Entry]:
    """A top-level list item, a table row, a paragraph with the code that it introduces, or the text between two `§`."""
    lines = note_lines(content.replace("\0", "\ufffd"))
    if ENTRY_SEPARATOR in lines:
        return [
            Entry(first, last, "\n".join(lines[first - 1 : last]).strip()) for first, last in separated_entries(lines)
        ]
    entries: list[Entry] = []
    category = None
    if front := front_matter("\n".join(lines)):
        header = front[0]
        category = _declared_category(header)
        if description := _DESCRIPTION.search(header):
            line = header.count("\n", 0, description.start()) + 1
            entries.append(Entry(line, line, re.sub(r"[\"']$", "", description[1].rstrip(" \t")), "", category))
        length = header.count("\n") + 1
        lines[:length] = [""] * length
    return entries + list(_markdown_entries(lines, category))


def findings_by_entry(entries: Sequence[Entry], findings: Iterable[Finding]) -> list[tuple[Entry, list[Finding]]]:
    """An entry is also stale where a heading that it stands under is. Other findings outside any entry are left out."""
    starts = [entry.line for entry in entries]
    own: list[list[Finding]] = [[] for _ in entries]
    outside: dict[int, list[Finding]] = {}
    for finding in findings:
        line = finding["claim"]["line"]
        index = bisect_right(starts, line) - 1
        if index >= 0 and line <= entries[index].end_line:
            own[index].append(finding)
        elif finding["verdict"] not in QUIET_VERDICTS:
            outside.setdefault(line, []).append(finding)
    return [
        (entry, found + [finding for line in entry.heading_lines for finding in outside.get(line, ())])
        for entry, found in zip(entries, own, strict=True)
    ]


def _declared_category(header: str) -> Category | None:
    """`metadata.type` wins over a top-level `type`."""
    declared = sorted(_DECLARED_TYPE.findall(header), key=lambda found: -len(found[0]))
    return next((category for _, name in declared for category in CATEGORIES if category == name.lower()), None)


@cache
def _block_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
    parser.block.ruler.before("list", "one_line_items", _one_line_items)
    return parser


def _one_line_items(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Most of a note is bullets that the next line's bullet ends. Parsing inside them is slow and tells nothing."""
    if state.level or not _PLAIN_BULLET.match(state.src, state.bMarks[line]):
        return False
    while line + 1 < end_line and _PLAIN_BULLET.match(state.src, state.bMarks[line + 1]):
        state.tokens.append(Token("list_item_open", "li", 1, map=[line, line + 1], level=1))
        line += 1
    return list_block(state, line, end_line, silent)


def _markdown_entries(lines: list[str], category: Category | None) -> Iterator[Entry]:
    tokens = _block_parser().parse("\n".join(lines))
    headings: dict[int, tuple[int, str]] = {}
    titles, heading_lines = "", tuple[int, ...]()
    table_head: list[str] = []
    for token, start, end in _blocks(tokens):
        while end > start + 1 and not lines[end - 1].strip():
            end -= 1
        block = lines[start:end]
        if token.type == "heading_open":
            depth = int(token.tag[1])
            headings = {outer: title for outer, title in headings.items() if outer < depth}
            headings[depth] = (start + 1, "\n".join(block))
            titles = "\n\n".join(title for _, title in headings.values())
            heading_lines = tuple(line for line, _ in headings.values())
        elif token.type == "thead_open":
            table_head = lines[start : start + 2]
        else:
            if token.type == "list_item_open":
                rest = textwrap.dedent("\n".join(block[1:])) if len(block) > 1 else ""
                block = [_LIST_MARKER.sub("", block[0], 1), rest]
            text = "\n".join(table_head + block if token.type == "tr_open" else block).strip("\n").rstrip()
            if text:
                yield Entry(start + 1, end, text, titles, category, heading_lines)


def _blocks(tokens: list[Token]) -> list[tuple[Token, int, int]]:
    blocks: list[tuple[Token, int, int]] = []
    for token in tokens:
        if token.map is None:
            continue
        start, end = token.map
        previous = blocks[-1] if blocks else None
        if token.level == 0 and token.type == "fence" and previous and previous[0].type == "paragraph_open":
            blocks[-1] = (token, previous[1], end)
        elif (token.level, token.type) in _ENTRY_TOKENS and not (previous and start < previous[2]):
            blocks.append((token, start, end))
    return blocks


_ENTRY_TOKENS = frozenset(
    [(0, kind) for kind in ("heading_open", "paragraph_open", "fence", "code_block", "blockquote_open")]
    + [(1, "list_item_open"), (1, "thead_open"), (2, "tr_open")]
)
