"""Guess from its text whether a line defines a name. Only a parser can confirm it, but this spares most parsing."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import islice

from analysis.repository.words import offsets_of

MAX_OCCURRENCES = 400

_KEYWORD = re.compile(
    rb"\b(?:def(?:p|module|macrop?|protocol|guardp?|delegate)?|class|func|fn|fun|function\*?|interface|type|typealias|enum|struct|union|trait|const|let|var|val|module"
    rb"|mod|object|record|protocol|actor|define|namespace|static|macro_rules!|attr_\w+|mixin|extension|typedef|given"
    rb"|@type|@callback|field|belongs_to|has_one|has_many|local|variable|output|(?:resource|data) \"[\w-]+\""
    rb"|(?i:(?:create|replace)(?: \w+)? (?:table|view|function|type|index|trigger|sequence)(?: if not exists)?"
    rb"|(?:add column(?: if not exists)?|rename(?: \S+){0,2} to)))\s+"
    rb"(?:mut\s+|[A-Z_]+\s+|\([^()]*\)\s*|<[^()]*>\s*|[\w<>?]+(?:\.|::?)|\"\w+\"\.)*[:&\"`]?$"
)
_NO_DEFINITION = re.compile(rb"\s*(?:(?:return|await|new|import|from|assert|raise|throw|if|else|yield)\b|//|#\s|\*\s)")
_TYPE_OR_NOTHING = re.compile(rb"(?:[\w\s<>\[\]?*&,@$\"'\x80-\xff-]|::|\b(?:self|this|exports)\.|\([^()]*\)\s)*+$")
_IN_BRACKETS = re.compile(rb"[{,(]\s*(?:[\w<>\[\]?*&]+\s+)*$")
_AFTER_NAME = re.compile(rb"[\"'?!]?(?:(?P<gives>\s+=(?!=)|:\s)|\s*(?:[:(<{;,})\[]|=(?!=)|$|\s++[\w*\[\"%~]))")
_STATEMENT_END = re.compile(rb"\)[^\n(),]*[:{;]\s*\n|;\s*\n|\n\s*\n")


class Odds(IntEnum):
    SLIGHT = 0
    """A call at the start of a line, or one of a list: that is also how a method or an enum's member looks."""
    FAIR = 1
    SURE = 2


def line_around(content: bytes, at: int) -> tuple[int, int]:
    """The bounds of the line that holds an offset, cut short in minified code."""
    start = content.rfind(b"\n", max(0, at - 400), at)
    end = content.find(b"\n", at, at + 400)
    return start + 1 if start >= 0 else max(0, at - 400), end if end >= 0 else min(len(content), at + 400)


def declaring_lines(name: str, content: bytes) -> Iterator[tuple[Odds, bytes]]:
    word = name.encode()
    for at in islice(offsets_of(word, content), MAX_OCCURRENCES):
        start, end = line_around(content, at)
        odds = _odds_between(content[max(start, at - 200) : at], content[at + len(word) : end])
        if odds is not None:
            yield odds, content[start:end]


@lru_cache(maxsize=1 << 14)
def _odds_between(before: bytes, after: bytes) -> Odds | None:
    """The same lines recur in every version of a file."""
    if _NO_DEFINITION.match(before):
        return None
    if before.strip() and _KEYWORD.search(before):
        return Odds.SURE
    if not (follows := _AFTER_NAME.match(after)):
        return None
    if _TYPE_OR_NOTHING.match(before):
        has_type = bool(before.strip(b" \t\"'")) and not before.rstrip().endswith(b",")
        return Odds.FAIR if has_type or follows["gives"] else Odds.SLIGHT
    return Odds.SLIGHT if _IN_BRACKETS.search(before) else None


def odds_of_defining(name: str, content: bytes) -> Odds | None:
    best = None
    for odds, _ in declaring_lines(name, content):
        if odds is Odds.SURE:
            return odds
        best = odds if best is None else max(best, odds)
    return best


def declarations(name: str, content: bytes, in_detail: bool) -> Counter[bytes]:
    """The lines that may define it; in detail, each with the lines that continue it."""
    found: Counter[bytes] = Counter()
    for _, line in declaring_lines(name, content):
        if in_detail and line.rstrip().endswith((b"(", b"[", b"{", b",", b"=")):
            start = content.find(line)
            line = _STATEMENT_END.split(content[start : start + 2000], maxsplit=1)[0]
        found[line] += 1
    return found
