"""Files that are parsed in pieces: the scripts of a component, and the statements of SQL that define something."""

import re
from typing import NamedTuple

from analysis.languages.sql import CREATE_TABLE, NAME, QUALIFIED_NAME, Span, blanked, columns_in, read_script


class Regions(NamedTuple):
    """`code` is parsed as `language`, each span alone. The comments and strings may lie outside it.

    `source` is what the parser is given, in which every byte of the file keeps its place.
    """

    language: str
    source: bytes
    code: list[Span]
    comments: list[Span]
    strings: list[Span]


# As in HTML, a script ends at the first closing tag, whatever it stands in.
_MARKUP = rb"""(?sx)
    \A(?:\xef\xbb\xbf)?\s*+---(?P<front>.*?\n)---
  | (?P<comment><!--.*?(?:-->|\Z))
  | <script\b(?P<attributes>(?:"[^"]{0,400}+"|'[^']{0,400}+'|[^<>])*+)(?<!/)>(?P<script>.*?)(?:</script|\Z)
  | \s(?!v-)[A-Za-z][\w-]*+=(?P<string>"[^"{\n]*+")
"""
_DEFINING = rb"(?i)[\s\xef\xbb\xbf]*+(create|alter\s+table)\s"
_TABLE = rb"(?i)%s%s[^(;]*+\(" % (CREATE_TABLE, QUALIFIED_NAME)
_COLUMN = rb"(?is)(%s)\s++([\w\"]++(?:\(.*?\)++)?)(?:.*?(\sdefault\s+(?:'[^']*'|\d+|true|false)(?![.:])))?" % NAME


def component(content: bytes) -> Regions:
    """Vue, Svelte and Astro. TypeScript's grammar reads their JavaScript too."""
    language, code, comments, strings = "typescript", [], [], []
    for found in re.finditer(_MARKUP, content):
        if found.lastgroup == "comment":
            comments.append(found.span())
        elif found.lastgroup == "string":
            strings.append(found.span("string"))
        elif found.lastgroup == "front":
            code.append(found.span("front"))
        elif b"json" not in found["attributes"]:
            code.append(found.span("script"))
            if re.search(rb"lang=.[jt]sx", found["attributes"]):
                language = "tsx"
    return Regions(language, content, code, comments, strings)


def sql(content: bytes) -> Regions:
    """No grammar knows every dialect. Read alone, a statement that it cannot follow hides no other."""
    script = read_script(content)
    source, code = bytearray(script.code), []
    for start, end in script.statements:
        if found := re.compile(_DEFINING).match(script.code, start, end):
            code.append((found.start(1), _simplify_table(source, script.code, found.start(1), end)))
    return Regions("sql", bytes(source), code, script.comments, script.strings)


def _simplify_table(source: bytearray, code: bytes, start: int, end: int) -> int:
    """Leaves of each column a plain name, a plain type and a literal default. Gives the end of what is left."""
    table = re.compile(_TABLE).match(code, start, end)
    columns, close = columns_in(code, table.end(), end) if table else ([], end)
    parts = [found for column in columns if (found := re.compile(_COLUMN).match(code, *column))]
    if not table or not parts or re.search(rb"(?i)\sas\s", table[0]):
        return end
    source[table.end(1) : close] = blanked(code[table.end(1) : close])
    source[table.end() - 1] = ord("(")
    for found in parts:
        for group in (1, 2):
            source[found.start(group) : found.end(group)] = b"x" * len(found[group])
        if found[3]:
            source[found.start(3) : found.end(3)] = found[3]
        if found is not parts[-1]:
            source[code.index(b",", found.endpos)] = ord(",")
    return min(close + 1, end)
