"""How much of the text around a mention is about this code. General advice and made-up examples name little of it.

What comes after a mention can only count for it, so that a line appended to a note takes no point away.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property

from analysis.observing.resolving.places import Place
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.repository.history import Departure, FileChange
from analysis.repository.roles import is_own_source

_NEAR = 10
_ABOVE = 100
_MAX_IN_A_BLOCK = 20
_ENOUGH = 2


class Footing:
    """Counts the other paths and telling names in the paragraphs, items, rows or lines of code on either side."""

    def __init__(self, mention: Mention, scope: Scope) -> None:
        self._mention, self._scope, self._project = mention, scope, scope.project
        blocks = scope.document.blocks
        at = bisect_left(blocks, mention.block.start, key=lambda block: block.start)
        self.is_at_the_top = at < _NEAR
        self._above = blocks[max(0, at - _ABOVE) : at + 1]
        self._before = self._above[-_NEAR - 1 :]
        self._around = [*self._before, *blocks[at + 1 : at + _NEAR + 1]]

    @property
    def is_firm(self) -> bool:
        """The top of a note has had no room to name much."""
        return self.is_at_the_top or self.own >= _ENOUGH

    @cached_property
    def own(self) -> int:
        return self._own_in(self._around)

    @property
    def follows_strangers(self) -> bool:
        """Whether a third or more of what was named just before was never in the project."""
        unknown = sum(not losses for losses in self._losses(self._before))
        return (self._unknown_paths(self._before) + unknown) * 2 > self._own_in(self._before) + 1

    @property
    def unknown_paths_above(self) -> int:
        return self._unknown_paths(self._above)

    def left_with(self, departure: Departure) -> int:
        """One commit often breaks many statements, which then bear each other out."""
        fates = filter(None, (place.fate for place in self._places(self._around)))
        landing = departure.change.landing
        names = sum(any(each.landing == landing for each in losses) for losses in self._losses(self._around))
        return names + sum(fate.departure.since == departure.since for fate in fates)

    def _own_in(self, blocks: Sequence[Block]) -> int:
        paths = sum(map(_is_of_the_code, self._places(blocks)))
        files = (self._project.files_with(each.name) for each in self._names(blocks))
        return paths + sum(any(is_own_source(file.path) for file in each) for each in files)

    def _losses(self, blocks: Sequence[Block]) -> Iterator[list[FileChange]]:
        """For each name that no file has today, the changes that dropped it."""
        absent = (each.name for each in self._names(blocks) if not self._project.files_with(each.name))
        return map(self._project.changes_dropping, absent)

    def _unknown_paths(self, blocks: Sequence[Block]) -> int:
        return sum(not place.located for place in self._places(blocks))

    def _places(self, blocks: Sequence[Block]) -> Iterator[Place]:
        places = (place for block in blocks for place in self._scope.places.get(block, ())[:_MAX_IN_A_BLOCK])
        distinct = {place.mention.text: place for place in places}
        return (place for text, place in distinct.items() if text not in self._mention.text)

    def _names(self, blocks: Sequence[Block]) -> Iterator[Reference]:
        names = (each for block in blocks for each in self._scope.references.get(block, ())[:_MAX_IN_A_BLOCK])
        distinct = {each.name: each for each in names if each.is_distinctive}
        return (each for name, each in distinct.items() if name not in self._mention.text)


def _is_of_the_code(place: Place) -> bool:
    path = place.located.paths[0] if place.located else "."
    return "/." not in f"/{path}" and (place.is_folder or is_own_source(path))
