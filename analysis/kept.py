"""What one task learns of a repository's objects, kept for the next: in memory, or on disk too.

A blob or a commit never changes, so nothing here goes out of date, whatever revision is checked next.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial, wraps
from hashlib import blake2b
from itertools import filterfalse, islice
from typing import Any, Protocol, TypeVar, TypeVarTuple, cast, get_type_hints

from msgspec import Raw, msgpack

from analysis.asked import Asked, Footprint, of_lines_with

_MAX_KEPT_BYTES = 128 << 20
_MAX_REPOSITORIES = 24
_BYTES_PER_ANSWER = 300
_BYTES_PER_NOTE_BYTE = 100
_GROWTH_IN_MEMORY = 2
_BYTES_PER_ENTRY: dict[Hashable, int] = {"facts": 30_000, "manifests": 10_000, "manifest edits": 4000}
# Stored answers that a task did not ask for may serve another branch or other notes, but every task decodes them.
_MIN_SPARE_ANSWERS = 5000

_encode = msgpack.Encoder().encode

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")
News = dict[str, list[tuple[bytes, Any]]]
"""Keys and answers, by the name of the `stored` function."""

_STORED: dict[str, Callable[..., Any]] = {}


class Disk(Protocol):
    keeps_unused: bool

    def read(self, name: str, kind: Any) -> Any: ...

    def save(self, name: str, value: Callable[[], object]) -> None: ...


class Kept:
    """`answers` has a table for each question. They stand for one `epoch` of the repository."""

    def __init__(self, epoch: bytes = b"") -> None:
        self.epoch = epoch
        self.answers: dict[Hashable, dict[Any, Any]] = defaultdict(dict)
        self.contents: dict[str, bytes] = {}
        self.content_bytes = 0
        self.disk: Disk | None = None
        self.entry_bytes: dict[str, int] = {}
        self.asked = Asked()
        self.of_this_task: dict[Hashable, tuple[Any, Footprint]] = {}

    def forget_contents(self) -> None:
        self.contents.clear()
        self.content_bytes = 0

    def news(self) -> Callable[[], News]:
        """Each call of the result gives the stored answers that have been used since the call before."""
        told = {name: len(self.answers[function]) for name, function in _STORED.items()}

        def tell() -> News:
            found = {}
            for name, function in _STORED.items():
                known = self.answers[function]
                if count := len(known) - told.get(name, 0):
                    found[name], told[name] = list(islice(reversed(known.items()), count)), len(known)
            return found

        return tell

    def learn(self, news: News) -> None:
        """From a copy of this process, as if the questions had been asked here."""
        for name, answers in news.items():
            if function := _STORED.get(name):
                known, spare = self.answers[function], self.spare(name)
                for key, answer in answers:
                    if spare.pop(key, None) is None and key not in known and self.disk:
                        self.disk.save(name, partial(_worth_storing, known, spare, self.disk))
                    known[key] = answer

    def spare(self, name: str) -> dict[bytes, Raw]:
        """The stored answers that this task has not asked for, still encoded."""
        if name not in self.answers:
            self.answers[name] = (self.disk and self.disk.read(name, dict[bytes, Raw])) or {}
        return self.answers[name]

    def by_path(self, judge: Callable[[str], int], paths: Iterable[str]) -> dict[str, int]:
        """Holds what a function of the path alone makes of each. A large repository's table loads ten times sooner."""
        name = f"paths:{judge.__module__}.{judge.__qualname__}"
        if name not in self.answers:
            self.answers[name] = (self.disk and self.disk.read(name, dict[str, int])) or {}
        known = self.answers[name]
        if new := {path: int(judge(path)) for path in filterfalse(known.__contains__, paths)}:
            known |= new
            if self.disk:
                self.disk.save(name, lambda: known)
        return known

    @property
    def size(self) -> int:
        """A rough figure."""
        notes = _BYTES_PER_NOTE_BYTE * sum(map(len, self.answers["notes"]))
        answers = (
            _BYTES_PER_ENTRY.get(question, _BYTES_PER_ANSWER) * len(table) for question, table in self.answers.items()
        )
        return self.content_bytes + sum(answers) + notes + _GROWTH_IN_MEMORY * sum(self.entry_bytes.values())


class _Keeper(Protocol):
    kept: Kept


Keeper = TypeVar("Keeper", bound=_Keeper)


def kept(function: Callable[[Keeper, *Arguments], Answer]) -> Callable[[Keeper, *Arguments], Answer]:
    """For a function whose answer depends on nothing but the objects that its other arguments name.

    An answer that met a doubt is worked out each time, so that whoever asks meets the doubt too.
    """

    @wraps(function)
    def answer(keeper: Keeper, *arguments: *Arguments) -> Answer:
        state = keeper.kept
        known, asked = state.answers[function], state.asked
        found: Any = known.get(arguments, known)
        if found is known:
            doubts, start = asked.doubts, len(asked)
            found = function(keeper, *arguments)
            del asked[start:]
            if asked.doubts == doubts:
                known[arguments] = found
        asked.append(arguments)
        return found  # type: ignore[no-any-return]  # a cast is a call, and this is the hottest path

    return answer


def stored(function: Callable[[Keeper, *Arguments], Answer]) -> Callable[[Keeper, *Arguments], Answer]:
    """As `kept`, and on disk too. msgspec must encode the arguments, and decode the answer by its annotation."""
    return _stored(function, by_lines=False)


def stored_by_lines(function: Callable[[Keeper, *Arguments], Answer]) -> Callable[[Keeper, *Arguments], Answer]:
    """As `stored`, where the first argument is a name, and only the text of the lines that hold it matters."""
    return _stored(function, by_lines=True)


def _stored(
    function: Callable[[Keeper, *Arguments], Answer], *, by_lines: bool
) -> Callable[[Keeper, *Arguments], Answer]:
    name = f"answers:{function.__module__}.{function.__qualname__}"
    _STORED[name] = function

    @wraps(function)
    def answer(keeper: Keeper, *arguments: *Arguments) -> Answer:
        state, key = keeper.kept, digest_of(_encode(arguments))
        known, asked = state.answers[function], state.asked
        question = of_lines_with(arguments[0]) if by_lines else arguments  # type: ignore[misc]
        if not asked or asked[-1] is not question:
            asked.append(question)
        found: Any = known.get(key, known)
        if found is known:
            spare = state.spare(name)
            if (encoded := spare.pop(key, None)) is not None:
                found = _decoder_of(name)(encoded)
            else:
                doubts, start = asked.doubts, len(asked)
                found = function(keeper, *arguments)
                del asked[start:]
                if asked.doubts != doubts:
                    return cast(Answer, found)
                if state.disk:
                    state.disk.save(name, partial(_worth_storing, known, spare, state.disk))
            known[key] = found
        return found  # type: ignore[no-any-return]

    return answer


@cache
def _decoder_of(name: str) -> Callable[[Raw], Any]:
    return msgpack.Decoder(get_type_hints(_STORED[name])["return"]).decode


def once_a_task(function: Callable[[Keeper, *Arguments], Answer]) -> Callable[[Keeper, *Arguments], Answer]:
    """For an answer about today that several blocks need. Each of them then rests on all that it asked.

    Any other memo that outlives a block hides that from all but the first.
    """

    @wraps(function)
    def answer(keeper: Keeper, *arguments: *Arguments) -> Answer:
        state, key = keeper.kept, (answer, id(keeper), *arguments)
        if key not in state.of_this_task:
            with state.asked.apart() as footprint:
                found = function(keeper, *arguments)
            state.of_this_task[key] = found, footprint
        found, footprint = state.of_this_task[key]
        state.asked.append(footprint)
        return found

    return answer


def forget_answer(function: Callable[[Keeper, *Arguments], object], keeper: Keeper, *arguments: *Arguments) -> None:
    """That of a function marked `once_a_task`, so that whoever asks next works it out again."""
    del keeper.kept.of_this_task[function, id(keeper), *arguments]


def digest_of(question: bytes) -> bytes:
    """What stands for a question on disk. Its words may be a note's, and a note can be erased."""
    return blake2b(question, digest_size=12).digest()


def _worth_storing(used: dict[Any, Any], spare: dict[Any, Any], disk: Disk) -> dict[Any, Any]:
    return used | dict(islice(spare.items(), None if disk.keeps_unused else max(len(used), _MIN_SPARE_ANSWERS)))


class Shelf:
    """Holds what is kept of the repositories that were read last."""

    def __init__(self) -> None:
        self._by_repository: dict[Hashable, Kept] = {}

    @contextmanager
    def lend(self, repository: Hashable, epoch: bytes) -> Iterator[Kept]:
        """Nothing is kept of a task that fails or has doubts: its tables may hold what another try would not find."""
        last = self._by_repository.pop(repository, None)
        lent = last if last and last.epoch == epoch else Kept(epoch)
        yield lent
        has_doubts, lent.disk, lent.asked, lent.of_this_task = lent.asked.doubts, None, Asked(), {}
        if lent.size > _MAX_KEPT_BYTES // 2:
            lent.forget_contents()
        if not has_doubts:
            shelved = self._by_repository
            shelved[repository] = lent
            while len(shelved) > _MAX_REPOSITORIES or sum(each.size for each in shelved.values()) > _MAX_KEPT_BYTES:
                del shelved[next(iter(shelved))]
