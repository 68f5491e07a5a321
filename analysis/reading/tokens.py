"""Code as a run of tokens, so that spacing, line breaks, commas and the style of quotes tell no two pieces apart."""

import re
from functools import lru_cache
from itertools import islice

from analysis.repository.words import offsets_of

_TOKEN = re.compile(rb"\w+|[^\w\s,;]")
_ONE_QUOTE = bytes.maketrans(b"'`", b'""')
_ELLIPSIS = re.compile(r"\.{3}(?!\w)|…")
_WORD = re.compile(r"[A-Za-z_]\w+", re.ASCII)
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_MIXED_CASE = re.compile(r"\b[A-Za-z][a-z]*[A-Z][A-Za-z]{1,3}\b")
_COMMENTED = re.compile(rb"\s*(?://|#\s|/?\*\s|--\s)")
_MAX_PLACES = 60
KEYWORDS = frozenset(
    [
        "if",
        "else",
        "elif",
        "for",
        "while",
        "in",
        "of",
        "return",
        "await",
        "async",
        "new",
        "this",
        "self",
        "const",
        "let",
        "var",
        "val",
        "def",
        "fn",
        "fun",
        "func",
        "function",
        "class",
        "import",
        "from",
        "export",
        "default",
        "public",
        "private",
        "protected",
        "static",
        "final",
        "void",
        "true",
        "false",
        "null",
        "nil",
        "none",
        "None",
        "True",
        "False",
        "and",
        "or",
        "not",
        "is",
        "as",
        "try",
        "catch",
        "except",
        "finally",
        "throw",
        "raise",
        "pub",
        "use",
        "mut",
        "impl",
        "struct",
        "enum",
        "interface",
        "type",
        "override",
        "end",
        "do",
        "then",
        "int",
        "str",
        "string",
        "bool",
        "boolean",
        "number",
        "float",
        "any",
        "err",
        "error",
        "with",
        "yield",
        "lambda",
        "extends",
        "implements",
        "suspend",
        "data",
    ]
)


def tokens_of(code: bytes) -> list[bytes]:
    return _TOKEN.findall(code.translate(_ONE_QUOTE))


def words_of(code: str) -> list[str]:
    """Those that could tell it from other code, the longest first."""
    return sorted({word for word in _WORD.findall(code) if word not in KEYWORDS}, key=lambda word: (-len(word), word))


@lru_cache(maxsize=1 << 14)
def parts_of(text: str) -> frozenset[str]:
    """The words in names and prose alike, singular and in lower case: `MAX_RETRIES` shares one with "a retry"."""
    words = _PART.findall(text) + _MIXED_CASE.findall(text)
    return frozenset(_singular(word.lower()) for word in words)


def _singular(word: str) -> str:
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s") if len(word) > 3 else word


@lru_cache(maxsize=1 << 12)
def _pieces(quote: str) -> tuple[bytes, list[bytes], list[bytes]]:
    """The word to look for, all of its words, and the runs between its ellipses."""
    words = [word.encode() for word in words_of(quote)]
    runs = (tokens_of(piece.encode()) for piece in _ELLIPSIS.split(quote))
    return words[0] if words else b"", words, [b" %s " % b" ".join(run) for run in runs if run]


def line_of_quote(quote: str, content: bytes) -> int | None:
    """The first line at which the code stands, other than in a comment."""
    anchor, words, runs = _pieces(quote)
    reach = 3 * len(quote) + 300 * len(runs) - 200
    for at in islice(offsets_of(anchor, content), _MAX_PLACES):
        start = content.rfind(b"\n", max(0, at - 400), at) + 1
        if _COMMENTED.match(content, start):
            continue
        before, after = content[max(0, at - reach) : at], content[at : at + reach]
        is_near = all(word in after or word in before for word in words)
        if is_near and _has_runs(runs, anchor, _spaced(before), _spaced(after)):
            return content.count(b"\n", 0, at) + 1
    return None


def _spaced(code: bytes) -> bytes:
    return b" ".join([b"", *tokens_of(code)])


def _has_runs(runs: list[bytes], anchor: bytes, before: bytes, after: bytes) -> bool:
    """In order, with the first that holds the anchor lying across the place between `before` and `after`."""
    text, at = before + after + b" ", 0
    anchored = next((run for run in runs if anchor in run), None)
    for run in runs:
        is_anchored = run is anchored
        at = text.find(run, max(at, len(before) - len(run) + 2) if is_anchored else at)
        if at < 0 or (is_anchored and at > len(before)):
            return False
        at += len(run) - 1
    return True
