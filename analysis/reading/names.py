"""Read the names in a block, each with its qualifiers and its arguments."""

import re
from functools import lru_cache

from analysis.reading.blocks import CODE, Block, Mention, Style, of_text_alone
from analysis.reading.quantities import LITERAL
from analysis.secrets import looks_secret

_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,120}+"
_SEPARATOR = re.compile(r"\.|::|#|->|\\")
_CHAIN = re.compile(rf"(?<![A-Za-z0-9_]){_NAME}(?:(?:{_SEPARATOR.pattern}){_NAME}){{0,12}}+(?:[?!](?=[`(]|$))?")
_IN_A_FILE = re.compile(
    r"\b\w+\.(?:rs|py|go|tsx?|jsx?|rb|php|kt|java|cs|swift|cpp|dart|ex)(?:::|#)(?=[A-Za-z_])(?!L\d)"
)
_DISTINCTIVE = re.compile(
    r"[A-Za-z0-9]_+[A-Za-z0-9]|^_+[A-Za-z]{2}|[a-z][a-z0-9][A-Z]|^[a-z][A-Z][a-z]|[A-Z]{2}[a-z]{2}"
)
_NAME_LIST = re.compile(rf"[\s*-]*{_NAME}(?:\(\))?(?:,\s*{_NAME}(?:\(\))?)*,?\s*(?:\(.*\))?\s*")
_EXPORTED = re.compile(r"[a-z]{2,}\.[A-Z][a-z]+")
_QUOTED_OR_WRAPPED = re.compile(r"\n|\(\s*[\"']")
_DECLARATION = re.compile(r"(?:\w+ ){0,3}(?:def|func|fn|fun|function|void) ")
_SETTING = re.compile(rf"(?:: | = ){LITERAL}")
_MAX_ARGUMENTS = 400


@lru_cache(maxsize=1 << 14)
def is_distinctive(name: str) -> bool:
    """Whether a name could not be an ordinary word."""
    return bool(_DISTINCTIVE.search(name))


@of_text_alone
def names_in(block: Block) -> list[tuple[int, Mention, tuple[str, ...], str | None, Style]]:
    """Each with where it ends before its arguments."""
    names = []
    text = block.text
    is_list = block.kind == "code" and not block.language and bool(_NAME_LIST.fullmatch(text, *block.code_spans[0]))
    for found in _CHAIN.finditer(_IN_A_FILE.sub(lambda file: " " * len(file[0]), text)):
        start, end = found.span()
        in_code = block.prose[start] == CODE
        if not in_code and found[0].isalpha() and found[0][1:].islower() and not text.startswith("(", end):
            continue
        parts = tuple(_SEPARATOR.split(found[0]))
        closing = _closing_parenthesis(text, end) if text[end : end + 1] == "(" else None
        if closing and not in_code and text[end + 1 : closing] == "s":
            closing = None
        distinctive = any(map(is_distinctive, parts)) or bool(_EXPORTED.fullmatch(found[0]))
        is_call = closing == end + 1 or (closing is not None and not in_code and text[end + 1] in "\"'")
        if not (in_code or distinctive or is_call) or len(found[0]) < 2:
            continue
        if _is_fragment(text, start, end) or looks_secret(found[0]):
            continue
        # Quoted arguments are not checked, so a verdict must not seem to cover them.
        is_whole_call = closing is not None and not _QUOTED_OR_WRAPPED.search(text, end, closing)
        mention = Mention.at(block, start, closing + 1 if closing and is_whole_call else end)
        style = Style.CODE if is_list and in_code and "(" not in text[:start].replace("()", "") else mention.style
        if (
            style is Style.CODE
            or distinctive
            or is_call
            or _is_spelled_out(block, start, end, closing)
            or (closing and len(parts) > 1 and in_code)
        ):
            arguments = text[end + 1 : closing] if closing else None
            names.append((end, mention, parts, arguments, style))
    return names


def _is_spelled_out(block: Block, start: int, end: int, closing: int | None) -> bool:
    """Whether a code span declares an everyday word, as `def send(to)` does, or is all about it, as `port: 80` is."""
    span = block.code_span_at(start)
    if span is None or block.kind == "code":
        return False
    if closing:
        return bool(_DECLARATION.fullmatch(block.text, span[0], start))
    return start == span[0] and bool(_SETTING.fullmatch(block.text, end, span[1]))


def _is_fragment(text: str, start: int, end: int) -> bool:
    """Part of a pattern, a placeholder or a hyphenated word."""
    before, after = text[max(0, start - 2) : start], text[end : end + 3]
    is_open_ended = text[end - 1] == "_" and not text[start:end].startswith("__")
    is_tail = before.endswith(("*", "}", "…", "`/")) or (text[start] == "_" and before.endswith((">", "/`")))
    is_hyphenated = bool(re.match(r"-\w", after) or re.fullmatch(r"[\w-]-", before))
    is_a_blank = before.endswith("<") and after.startswith(">") and text[start:end].islower()
    return is_open_ended or is_tail or is_a_blank or is_hyphenated or after.startswith(("*", "…", "{"))


def _closing_parenthesis(text: str, opening: int) -> int | None:
    depth = 0
    for at in range(opening, min(len(text), opening + _MAX_ARGUMENTS)):
        depth += (text[at] == "(") - (text[at] == ")")
        if depth == 0:
            return at
        if text[at] == "`":
            break
    return None
