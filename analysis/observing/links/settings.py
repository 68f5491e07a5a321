"""The values in a note's front matter, with their columns. Hosts accept much there that is no valid YAML."""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention

_KEY = re.compile(r"\s*([A-Za-z][\w-]*)\s*:(?=\s|$|[\"'\[])")
_LEAD = re.compile(r"\s*(?:-\s|[|>][+-]?\s*$)?\s*(\[(?=\s*[\"']|.*\]\s*$|\s*$))?")
_ITEM = re.compile(r"""(?:\{[^{}]*+\}|\[[^\[\],"']*+\]|[^\s,"'\]])++(?: (?=\w)(?:\{[^{}]*+\}|[^\s,"'\]])++)*+""")
_COMMENT = re.compile(r"(?:^|\s)#")


def values_of(keys: Collection[str], scope: Scope) -> Iterator[Mention]:
    """Each item under these keys, whether they are listed on lines, in brackets, or between commas."""
    key = None
    for block in _lines(scope):
        opening = _KEY.match(block.source)
        key = None if block.kind == "front_matter" else opening[1] if opening else key
        if key in keys:
            lead = _LEAD.match(block.source, opening.end() if opening else 0)
            comment = _COMMENT.search(block.source)
            end = comment.start() if comment else len(block.source)
            for item in _ITEM.finditer(block.source, lead.end() if lead else 0, end):
                yield Mention.at(block, *item.span())


def as_written(value: Mention) -> str:
    """A mention's own text takes the stars of a glob for bold marks."""
    return value.block.source[value.start : value.end]


def _lines(scope: Scope) -> Iterator[Block]:
    return takewhile(lambda block: block.kind in ("setting", "front_matter"), scope.document.blocks)
