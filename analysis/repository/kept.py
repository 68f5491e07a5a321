"""What one task learns of a repository's objects, kept in memory for the next.

A blob or a commit never changes, so nothing here goes out of date, whatever revision is checked next.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Protocol, TypeVar, TypeVarTuple, cast

_MAX_KEPT_BYTES = 64 << 20
_MAX_REPOSITORIES = 24
_BYTES_PER_ANSWER = 200

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")


class Kept:
    """`answers` has a table for each question. Whoever could not read or parse an object clears `is_sound`."""

    def __init__(self) -> None:
        self.answers: dict[Hashable, dict[Any, Any]] = defaultdict(dict)
        self.content_bytes = 0
        self.is_sound = True

    @property
    def size(self) -> int:
        """A rough figure. What is derived from a blob takes about as much room again."""
        return 2 * self.content_bytes + _BYTES_PER_ANSWER * sum(map(len, self.answers.values()))


class _Keeper(Protocol):
    kept: Kept


Keeper = TypeVar("Keeper", bound=_Keeper)


def kept(function: Callable[[Keeper, *Arguments], Answer]) -> Callable[[Keeper, *Arguments], Answer]:
    """For a function whose answer depends on nothing but the objects that its other arguments name."""

    @wraps(function)
    def answer(keeper: Keeper, *arguments: *Arguments) -> Answer:
        known = keeper.kept.answers[function]
        found = known.get(arguments, known)
        if found is known:
            found = known[arguments] = function(keeper, *arguments)
        return cast(Answer, found)

    return answer


class Shelf:
    """Holds what is kept of the repositories that were read last."""

    def __init__(self) -> None:
        self._by_repository: dict[Hashable, Kept] = {}

    @contextmanager
    def lend(self, repository: Hashable) -> Iterator[Kept]:
        """Nothing is kept of a task that fails or is unsound: another try may read what this one could not."""
        lent = self._by_repository.pop(repository, None) or Kept()
        yield lent
        if lent.is_sound and lent.size <= _MAX_KEPT_BYTES:
            shelved = self._by_repository
            shelved[repository] = lent
            while len(shelved) > _MAX_REPOSITORIES or sum(each.size for each in shelved.values()) > _MAX_KEPT_BYTES:
                del shelved[next(iter(shelved))]
