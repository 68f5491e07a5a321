"""What a piece of the analysis asked of the project, so that it need only be redone when an answer may differ.

The repository layer notes each question as a key: a short hash, which is dirty when a change could alter the answer.
A pure function of objects needs none but those of the blobs that it is given.
"""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from zlib import crc32

from msgspec import Struct, structs

from stilltrue.artifact import GapExtent

ANYTHING, TIP, WORK_TREE_EDITS, BRANCHES = range(4)
"""Dirty after any change, a commit, a change to the uncommitted edits, and one to what other branches alone have."""
PATHS, EXTENSIONS = range(4, 6)
"""Dirty when any path comes or goes, and when any extension does."""
MANIFESTS, PROGRAMS, MANY_DECLARATIONS = range(6, 9)
"""Dirty when a manifest or lock file changes, when what one installs does, and when one loses many lines."""

WORD = re.compile(rb"\w+")
_KEYED_LETTERS = 8
_COLLECTIONS = (tuple, list, frozenset)

Skip = tuple[str, str, GapExtent | None]


def blob_key(blob: str) -> int:
    return int(blob[:8], 16)


@lru_cache(maxsize=1 << 16)
def path_key(path: str) -> int:
    """For a file's content and its history."""
    return crc32(path.encode(), 1)


def word_key(word: bytes) -> int:
    """For the lines that hold a word, in any file."""
    return crc32(word, 2)


def nearby_key(word: bytes) -> int:
    """For the edits that were made near a word."""
    return crc32(word, 3)


@lru_cache(maxsize=1 << 13)
def named_key(question: str, text: str) -> int:
    """For any other question about a text, such as which paths end in it."""
    return crc32(f"{question}\0{text}".encode(errors="surrogatepass"), 4)


def part_key(question: str, part: str) -> int:
    """For the texts that hold `part` anywhere."""
    return named_key(question, part[-_KEYED_LETTERS:])


def part_keys(question: str, text: str) -> set[int]:
    """Those of every part of the text."""
    ends = range(len(text) + 1)
    parts = {text[start:end] for end in ends for start in range(max(0, end - _KEYED_LETTERS), end + 1)}
    return {named_key(question, part) for part in parts}


class Footprint(Struct):
    """`skips` are the gaps that it recorded. What `has_doubts` may come out otherwise at another try."""

    keys: set[int] = set()
    skips: list[Skip] = []
    has_doubts: bool = False


@lru_cache(maxsize=1 << 13)
def of_lines_with(name: str, *, or_near: bool = False) -> Footprint:
    """A line with the name has its longest word."""
    word = max(WORD.findall(name.encode()), key=len, default=b"")
    if not word or "\n" in name:
        return Footprint({ANYTHING})
    return Footprint({word_key(word), nearby_key(word)} if or_near else {word_key(word)})


class _Key(int):
    """Any other number among what was asked is a mere argument."""

    __slots__ = ()


class Asked(list[object]):
    """Holds keys, footprints, and values in which any blob of `today` counts as read.

    Whoever meets an unreadable object, or a failure that may pass, such as a parser's deadline, adds to `doubts`.
    """

    def __init__(self) -> None:
        self.today: Container[str] = ()
        self.doubts = 0

    @contextmanager
    def apart(self) -> Iterator[Footprint]:
        """The footprint is filled in at the end, and counts for no enclosing one."""
        start, doubts, footprint = len(self), self.doubts, Footprint()
        self.append(None)  # a question is not noted twice in a row
        try:
            yield footprint
        finally:
            self._sift(self[start:], footprint)
            footprint.has_doubts |= self.doubts != doubts
            del self[start:]

    def _sift(self, values: Iterable[object], into: Footprint) -> None:
        for value in values:
            if type(value) is _Key:
                into.keys.add(value)
            elif type(value) is str:
                if value in self.today:
                    into.keys.add(blob_key(value))
            elif isinstance(value, Footprint):
                into.keys |= value.keys
                into.skips += value.skips
                into.has_doubts |= value.has_doubts
            elif isinstance(value, _COLLECTIONS):
                self._sift(value, into)
            elif isinstance(value, Struct):
                self._sift(structs.astuple(value), into)

    def key(self, key: int) -> None:
        self.append(_Key(key))
