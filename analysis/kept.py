"""What one task learns of a repository's objects, kept in memory for the next.

A blob or a commit never changes, so nothing here goes out of date, whatever revision is checked next.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Protocol, TypeVar, TypeVarTuple, cast

_MAX_KEPT_BYTES = 128 << 20
_MAX_REPOSITORIES = 24
_BYTES_PER_ANSWER = 300
_BYTES_PER_NOTE_BYTE = 100
_BYTES_PER_ENTRY: dict[Hashable, int] = {"facts": 30_000, "manifests": 10_000, "manifest edits": 4000}

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")


class Kept:
    """`answers` has a table for each question. They stand for as long as what was `unreadable` still is.

    Whoever meets a failure that may pass, such as a parser's deadline, clears `is_sound`.
    """

    def __init__(self) -> None:
        self.answers: dict[Hashable, dict[Any, Any]] = defaultdict(dict)
        self.contents: dict[str, bytes] = {}
        self.content_bytes = 0
        self.unreadable: dict[str, str] = {}
        self.is_sound = True

    def forget_contents(self) -> None:
        self.contents.clear()
        self.content_bytes = 0

    @property
    def size(self) -> int:
        """A rough figure."""
        notes = _BYTES_PER_NOTE_BYTE * sum(map(len, self.answers["notes"]))
        answers = (
            _BYTES_PER_ENTRY.get(question, _BYTES_PER_ANSWER) * len(table) for question, table in self.answers.items()
        )
        return self.content_bytes + sum(answers) + notes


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
    def lend(self, repository: Hashable, is_current: Callable[[Kept], bool]) -> Iterator[Kept]:
        """Nothing is kept of a task that fails or is unsound: another try may read what this one could not."""
        last = self._by_repository.pop(repository, None)
        lent = last if last and is_current(last) else Kept()
        yield lent
        if lent.size > _MAX_KEPT_BYTES // 2:
            lent.forget_contents()
        if lent.is_sound:
            shelved = self._by_repository
            shelved[repository] = lent
            while len(shelved) > _MAX_REPOSITORIES or sum(each.size for each in shelved.values()) > _MAX_KEPT_BYTES:
                del shelved[next(iter(shelved))]
