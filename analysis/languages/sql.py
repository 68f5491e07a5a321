"""The words, strings and statements of SQL, in whatever dialect."""

import re
from collections.abc import Iterator
from typing import NamedTuple

Span = tuple[int, int]

NAME = rb"""(?:"[^"\n]++"|`[^`\n]++`|\[\w++\]|[\w$]++)"""
QUALIFIED_NAME = rb"(?:%s\.)*+(%s)" % (NAME, NAME)
CREATE_TABLE = rb"create\s+(?:(?:or\s+replace|virtual|unlogged|foreign)\s+)?table\s+(?:if\s+not\s+exists\s+)?"

_TOKEN = rb"""(?sx)
    (?P<comment>--[^\r\n]*+|/\*.*?(?:\*/|\Z))
  | (?P<string>(?<=\b[Ee])'(?:[^'\\]++|\\.|'')*+'?|'(?:[^']++|'')*+'?)
  | "[^"\n]*+"
  | (?<=\b[Aa][Ss])\s++(?P<body>(?P<tag>\$\w*+\$).*?(?:(?P=tag)|\Z))
  | (?P<end>;|\n(?=(?i:create|alter\s+table)\s))
"""
_CONSTRAINT = rb"(?i)(?:constraint|primary|foreign|unique|check|exclude|like|index|projection|fulltext)\b|key\b[^(]*\("
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


class Script(NamedTuple):
    """`code` is the text, byte for byte, with comments and the insides of strings and routines' bodies blanked."""

    code: bytes
    statements: list[Span]
    comments: list[Span]
    strings: list[Span]


def blanked(text: bytes) -> bytes:
    return text.translate(_BLANKS)


def read_script(content: bytes) -> Script:
    code, edges = bytearray(content), [0]
    spans: dict[str, list[Span]] = {"comment": [], "string": []}
    for kind, (start, end) in _tokens(content, 0, len(content)):
        if kind == "end":
            edges.append(end)
            continue
        code[start:end] = blanked(content[start:end])
        if kind != "comment":
            code[start] = code[end - 1] = ord("'")
        for inner, span in _tokens(content, start + 1, end) if kind == "body" else [(kind, (start, end))]:
            spans.get(inner, []).append(span)
    statements = list(zip(edges, [*edges[1:], len(content)], strict=True))
    return Script(bytes(code), statements, spans["comment"], spans["string"])


def _tokens(content: bytes, start: int, end: int) -> Iterator[tuple[str, Span]]:
    tokens = re.compile(_TOKEN).finditer(content, start, end)
    return ((found.lastgroup, found.span(found.lastgroup)) for found in tokens if found.lastgroup)


def columns_in(code: bytes, start: int, end: int) -> tuple[list[Span], int]:
    """The columns in the brackets that open just before `start`, without constraints, and where the brackets close."""
    columns, depth = [], 0
    for mark in re.compile(rb"[(),]").finditer(code, start, end):
        if depth == 0 and mark[0] != b"(":
            item = code[start : mark.start()]
            if item.strip() and not re.match(_CONSTRAINT, item.lstrip()):
                columns.append((mark.start() - len(item.lstrip()), start + len(item.rstrip())))
            if mark[0] == b")":
                return columns, mark.start()
            start = mark.end()
        else:
            depth += (mark[0] == b"(") - (mark[0] == b")")
    return columns, end
