"""How much of the text around a mention is about this code. General advice and made-up examples name little of it."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice

from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.repository.roles import is_own_source

_NEIGHBOURS = 3
_SHORT_NOTE = 12
_ENOUGH = 2


def has_footing(mention: Mention, scope: Scope) -> bool:
    """Whether its passage has other paths or names of the project's. A short note has no room to show that."""
    blocks = scope.document.blocks
    if len(blocks) <= _SHORT_NOTE:
        return True
    at = bisect_left(blocks, mention.block.start, key=lambda block: block.start)
    passage = [*blocks[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1], *islice(mention.block.context(), 2)]
    found: set[str] = set()
    for text in _of_the_project(passage, scope):
        if text not in mention.text:
            found.add(text)
        if len(found) >= _ENOUGH:
            return True
    return False


def _of_the_project(passage: list[Block], scope: Scope) -> Iterator[str]:
    """Today's or former ones, the cheapest to find first."""
    project = scope.project
    yield from (place.mention.text for block in passage for place in scope.places.get(block, ()) if place.located)
    names = [each.name for block in passage for each in scope.references.get(block, ()) if each.is_distinctive]
    yield from (name for name in names if any(is_own_source(file.path) for file in project.files_with(name)))
    yield from (name for name in names if any(project.changes_undefining(name)))
