"""Read a note only as far as some of its blocks need: each is read when its places or references are first asked for.

The lines of a fence are read in order, and no block sees a later one, so each comes out as in a whole reading.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, MutableMapping
from typing import TypeVar, cast

from analysis.observing.resolving.places import Place
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block

T = TypeVar("T")


class OnDemand:
    """Takes over a `scope` of which nothing has been read. `read` fills in its places and references for one block."""

    def __init__(self, scope: Scope, read: Callable[[Block], object]) -> None:
        self._read, self._asked = read, scope.project.kept.asked
        self._blocks = scope.document.blocks
        self._numbers = {block: number for number, block in enumerate(self._blocks)}
        self._end = len(self._blocks)
        self._unread: dict[Block, deque[int]] = defaultdict(deque)
        for block, number in self._numbers.items():
            self._unread[leader_of(block)].append(number)
        scope.places = cast(dict[Block, list[Place]], _ByBlock(self))
        scope.references = cast(dict[Block, list[Reference]], _ByBlock(self))

    def reach(self, block: Block) -> bool:
        """Reads up to it, unless it lies beyond the block that is being read."""
        end, unread = self._end, self._unread[leader_of(block)]
        if (last := self._numbers.get(block, end)) >= end:
            return False
        try:
            while unread and unread[0] <= last:
                self._end = (number := unread.popleft()) + 1
                with self._asked.apart():  # what reading asks is known from the last whole one
                    self._read(self._blocks[number])
        finally:
            self._end = end
        return True

    def reach_all(self) -> list[Block]:
        return list(filter(self.reach, self._blocks))


def leader_of(block: Block) -> Block:
    """The first line of its fence or tree, or else itself."""
    return block.group[0] if block.kind in ("code", "tree") else block


class _ByBlock(MutableMapping[Block, T]):
    def __init__(self, reader: OnDemand) -> None:
        self._reader = reader
        self._known: dict[Block, T] = {}

    def __getitem__(self, block: Block) -> T:
        if not self._reader.reach(block):
            raise KeyError(block)
        return self._known[block]

    def __setitem__(self, block: Block, value: T) -> None:
        self._known[block] = value

    def __delitem__(self, block: Block) -> None:
        del self._known[block]

    def __iter__(self) -> Iterator[Block]:
        return filter(self._known.__contains__, self._reader.reach_all())

    def __len__(self) -> int:
        return sum(1 for _ in self)
