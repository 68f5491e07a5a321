"""Numbered lines of code or of a note, coloured and with one range marked."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache
from posixpath import basename
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.lexers.special import TextLexer
from pygments.token import Token
from pygments.util import ClassNotFound

from stilltrue.artifact import Claim
from stilltrue.contract import SourceExcerpt
from stilltrue.notes import note_lines

MAX_LINES = 16
# Lexers are regular expressions, and a minified file is one line.
_MAX_CODE_COLUMNS = 300
_MAX_NOTE_COLUMNS = 600
_NOTE_CONTEXT = 2
_MAX_COMPARED_WORDS = 2000
_STYLES = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Literal.String: "string",
    Token.Literal.Number: "number",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Tag: "name",
    Token.Name.Decorator: "name",
}


@dataclass(frozen=True)
class Piece:
    text: str
    style: str = ""
    marked: bool = False


@dataclass
class Line:
    number: int
    pieces: list[Piece] = field(default_factory=list)

    @property
    def marked(self) -> bool:
        return any(piece.marked for piece in self.pieces)


@dataclass(frozen=True)
class Listing:
    """`left_out` counts the marked lines beyond those that are shown."""

    lines: list[Line]
    left_out: int = 0


def code_listing(excerpt: SourceExcerpt) -> Listing:
    """The range is lexed from its own start, since the lines before it may begin inside a string or a comment."""
    lexer = _lexer(excerpt.language, basename(excerpt.path))
    before, match, after = (_shortened(text) for text in (excerpt.before, excerpt.match, excerpt.after))
    matched = match.split("\n")
    left_out = max(0, len(match.removesuffix("\n").split("\n")) - MAX_LINES)
    if left_out:
        match, after = "\n".join(matched[:MAX_LINES]), ""
    lines = [Line(excerpt.start_line)]
    for piece in (*_coloured(lexer, before, 0), *_coloured(lexer, match + after, len(match))):
        for place, text in enumerate(piece.text.split("\n")):
            if place:
                lines.append(Line(lines[-1].number + 1))
            if text:
                lines[-1].pieces.append(Piece(text, piece.style, piece.marked))
    while lines and not lines[-1].pieces:
        lines.pop()
    return Listing(lines, left_out)


def note_listing(content: str, claim: Claim) -> Listing:
    written, lines = note_lines(content.rstrip()), []
    for number in range(max(1, claim["line"] - _NOTE_CONTEXT), min(len(written), claim["line"] + _NOTE_CONTEXT) + 1):
        text = written[number - 1]
        if number == claim["line"]:
            start = claim["column"] - 1
            end = start + len(claim["text"])
            lead = text[:start] if start <= _MAX_NOTE_COLUMNS else "…" + text[start - _MAX_NOTE_COLUMNS : start]
            pieces = [Piece(lead), Piece(text[start:end], marked=True), Piece(_cut(text[end:], _MAX_NOTE_COLUMNS))]
        else:
            pieces = [Piece(_cut(text, _MAX_NOTE_COLUMNS // 5), "context")]
        lines.append(Line(number, pieces))
    return Listing(lines)


def difference(old: str, new: str) -> tuple[list[Piece], list[Piece]]:
    """The lines that differ, on each side, with the words that differ marked."""
    old_lines, new_lines = old.split("\n"), new.split("\n")
    if len(old_lines) == len(new_lines):
        pairs = [pair for pair in zip(old_lines, new_lines, strict=True) if pair[0] != pair[1]]
        old, new = ("\n".join(pair[side] for pair in pairs) for side in (0, 1))
    was, now = (re.findall(r"\w+|\s+|.", text) for text in (old, new))
    if len(was) + len(now) > _MAX_COMPARED_WORDS:
        return [Piece(old)], [Piece(new)]
    edits = SequenceMatcher(None, was, now, autojunk=False).get_opcodes()
    return (
        [Piece("".join(was[start:end]), marked=kind != "equal") for kind, start, end, _, _ in edits if end > start],
        [Piece("".join(now[start:end]), marked=kind != "equal") for kind, _, _, start, end in edits if end > start],
    )


def _coloured(lexer: Lexer, text: str, marked_length: int) -> Iterator[Piece]:
    offset = 0
    for style, value in _styled(lexer, text):
        inside = max(0, marked_length - offset)
        yield from (Piece(value[:inside], style, True), Piece(value[inside:], style))
        offset += len(value)


def _styled(lexer: Lexer, text: str) -> Iterable[tuple[str, str]]:
    """Lexers expect a last line end, and a few drop text that they do not understand."""
    tokens: list[tuple[Any, str]] = [each[1:] for each in lexer.get_tokens_unprocessed(text + "\n")]
    if "".join(value for _, value in tokens) != text + "\n":
        return [("", text)]
    styled = [(next((_STYLES[each] for each in _STYLES if kind in each), ""), value) for kind, value in tokens if value]
    return [*styled[:-1], (styled[-1][0], styled[-1][1][:-1])]


@lru_cache(maxsize=256)
def _lexer(language: str | None, file_name: str) -> Lexer:
    with suppress(ClassNotFound):
        return get_lexer_by_name(language or "", startinline=True)
    with suppress(ClassNotFound):
        return get_lexer_for_filename(file_name, startinline=True)
    return TextLexer()


def _shortened(text: str) -> str:
    return "\n".join(_cut(line, _MAX_CODE_COLUMNS) for line in text.replace("\r", "").split("\n"))


def _cut(text: str, columns: int) -> str:
    return text if len(text) <= columns else text[:columns] + "…"
