"""Read the value that a note gives a name."""

import re
from collections.abc import Sequence

from msgspec import Struct

from analysis.observing.resolving.references import Reference
from analysis.reading.blocks import Mention, Span
from analysis.reading.quantities import LITERAL, NUMBER, Stated

_VALUE = rf"(?:`?(?P<literal>{LITERAL})`?|`(?P<word>[^`\s]{{1,200}})`)"
_NAME_END = r"[`\"']?\s*"
_ARITHMETIC = re.compile(rf"{_NAME_END}=\s*(?P<literal>\d[\d_.]*(?:\s*(?:\*\*?|<<)\s*\d[\d_.]*)+)(?P<word>)")
_ASSIGNED = re.compile(
    rf"{_NAME_END}(?::\s*[\w.<>\[\]]+\s*)?(?:=|:=|:|is(?: set to)?|equals)\s*{_VALUE}(?!\s*[-*/+<>]\s*[\w(])"
)
_BRACKETED = re.compile(rf"{_NAME_END}\(\s*{_VALUE}(?:\s[a-z]+)?\s*(?:\)|(?=,\s))")
_DEFAULT = re.compile(
    rf"[^`|\n]{{0,70}}?(?P<cue>\b(?:defaults?(?: to| is| of)?|padrão|por defecto|par défaut)|默认值?为?|デフォルト)"
    rf"[\s:=]*(?:[\d.]+\s?(?:->|→)\s?)?{_VALUE}"
)
_NAMED_AFTER = re.compile(rf"(?:\b(?:is|of|to|after|every) |: )({NUMBER}) \($")
_CELL = re.compile(rf"\|\s*{_VALUE}\s*(?=\||$)")
_VALUE_COLUMN = re.compile(r"value|default|valor|wert|默认|值", re.IGNORECASE)
_ENDS_CLAUSE = re.compile(r"[\s`]*(?:$|[,;.)|—(#/]|--|->|→|\b(?:in|for|by|and|means|on|at)\b)|[^\x00-\x7f]")


class StatedValue(Struct, frozen=True):
    """`span` is where the value itself stands in the block."""

    mention: Mention
    span: Span
    is_default: bool

    @property
    def stated(self) -> Stated:
        return Stated(self.mention.block.source[slice(*self.span)])  # its text has URLs blanked


def read_value(reference: Reference, neighbours: Sequence[Reference]) -> StatedValue | None:
    mention = reference.mention
    if reference.arguments is not None and mention.block.code_span_at(mention.end - 1):
        return None
    name_end = mention.start + len(reference.chain)
    text, limit = mention.block.text, mention.sentence[1]
    for pattern in (_ARITHMETIC, _ASSIGNED, _BRACKETED):
        if found := pattern.match(text, name_end, limit):
            return _assigned(mention, found)
    if found := _DEFAULT.match(text, mention.outer[1], limit):
        if any(name_end < other.mention.start < found.start("cue") for other in neighbours):
            return None
        is_aside = "(" in text[name_end : found.start("cue")] or found.start("cue") - name_end > 4
        start = found.start("cue") if is_aside else mention.start
        return StatedValue(Mention.spanning(mention.block, start, found.end()), _value_span(found), is_default=True)
    if text.startswith(")", mention.outer[1]) and (
        found := _NAMED_AFTER.search(text, max(0, mention.start - 40), mention.outer[0])
    ):
        return StatedValue(Mention.at(mention.block, *found.span(1)), found.span(1), is_default=True)
    return _in_value_column(mention)


def _assigned(name: Mention, found: re.Match[str]) -> StatedValue | None:
    """Without an equals sign, "`parse`: 3 steps" and "`shape` is `Circle`" give no value."""
    block, end = name.block, found.end()
    if "=" not in found[0]:
        is_marked = block.code_span_at(end - 1) or block.text[end - 1] in "`)"
        if (found["word"] and not (name.text.isupper() and " is " in found[0])) or not (
            is_marked or _ENDS_CLAUSE.match(block.text, end)
        ):
            return None
    return StatedValue(Mention.spanning(block, name.start, end), _value_span(found), is_default=False)


def _in_value_column(name: Mention) -> StatedValue | None:
    block = name.block
    if block.columns and block.cell_at(name.start) == 0:
        for cell in _CELL.finditer(block.text, name.end):
            if _VALUE_COLUMN.search(block.column_title(cell.end())):
                return StatedValue(Mention.at(block, *_value_span(cell)), _value_span(cell), is_default=True)
    return None


def _value_span(found: re.Match[str]) -> Span:
    return found.span("literal" if found["literal"] else "word")
