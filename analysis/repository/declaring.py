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
_ASSIGNED = re.compile(rb"[\"']\s*:|(?:\s*,\s*[\w.*]+)*\)?\s*(?:=(?!=)|:(?!=)\s*\S)")
_STATEMENT_END = re.compile(rb"\)[^\n(),]*[:{;]\s*\n|;\s*\n|\n\s*\n")


class Odds(IntEnum):
    SLIGHT = 0
    """A call at the start of a line, or one of a list: that is also how a method or an enum's member looks."""
    FAIR = 1
    SURE = 2


def is_python(path: str) -> bool:
    return path.endswith((".py", ".pyi"))


def line_around(content: bytes, at: int) -> tuple[int, int]:
    """The bounds of the line that holds an offset, cut short in minified code."""
    start = content.rfind(b"\n", max(0, at - 400), at)
    end = content.find(b"\n", at, at + 400)
    return start + 1 if start >= 0 else max(0, at - 400), end if end >= 0 else min(len(content), at + 400)


def declaring_lines(name: str, content: bytes, in_python: bool) -> Iterator[tuple[Odds, int, int, int]]:
    """The odds, where the line starts, where the name does, and where the line ends."""
    word = name.encode()
    for at in islice(offsets_of(word, content), MAX_OCCURRENCES):
        near = at - 400 if at > 400 else 0
        start = content.rfind(b"\n", near, at) + 1 or near
        # Most occurrences are settled by what stands before them, which recurs far more than whole lines do.
        if (odds := _odds_after(content[start if at - start < 200 else at - 200 : at])) is None:
            continue
        end = line_around(content, at)[1]
        if odds[0] is Odds.SURE:
            yield Odds.SURE, start, at, end
        elif in_python and not _is_assigned(content[start:at], content[at + len(word) : end]):
            continue
        elif follows := _AFTER_NAME.match(content, at + len(word), end):
            yield odds[bool(follows["gives"])], start, at, end


def _is_assigned(before: bytes, after: bytes) -> bool:
    """Without a keyword, Python defines only by an assignment or a quoted key: not by a call or an argument."""
    if not _ASSIGNED.match(after):
        return False
    is_one_of_a_list = after.rstrip().endswith(b",") and sum(map(after.count, b"([{")) <= sum(map(after.count, b")]}"))
    return after[0] in b"\"'" or not (is_one_of_a_list or b"(" in before.lstrip()[1:])


@lru_cache(maxsize=1 << 14)
def _odds_after(before: bytes) -> tuple[Odds, Odds] | None:
    """Those of a name that is given no value or type, and of one that is."""
    if _NO_DEFINITION.match(before):
        return None
    if before.strip() and _KEYWORD.search(before):
        return Odds.SURE, Odds.SURE
    if _TYPE_OR_NOTHING.match(before):
        has_type = bool(before.strip(b" \t\"'")) and not before.rstrip().endswith(b",")
        return Odds.FAIR if has_type else Odds.SLIGHT, Odds.FAIR
    return (Odds.SLIGHT, Odds.SLIGHT) if _IN_BRACKETS.search(before) else None


def odds_of_defining(name: str, content: bytes, in_python: bool) -> Odds | None:
    best = None
    for odds, _, _, _ in declaring_lines(name, content, in_python):
        if odds is Odds.SURE:
            return odds
        best = odds if best is None else max(best, odds)
    return best


def declaring_prefixes(name: str, content: bytes, in_python: bool) -> Counter[bytes]:
    """What stands before it in the lines that may define it: the indentation, keywords, a type or a receiver."""
    return Counter([content[start:at] for _, start, at, _ in declaring_lines(name, content, in_python)])


def declarations(name: str, content: bytes, in_detail: bool, in_python: bool) -> Counter[bytes]:
    """The lines that may define it; in detail, each with the lines that continue it."""
    found: Counter[bytes] = Counter()
    for _, start, _, end in declaring_lines(name, content, in_python):
        line = content[start:end]
        if in_detail and line.rstrip().endswith((b"(", b"[", b"{", b",", b"=")):
            line = _STATEMENT_END.split(content[start : start + 2000], maxsplit=1)[0]
        found[line] += 1
    return found
