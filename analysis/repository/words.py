"""Find a name as a whole word, and compare names."""

from collections.abc import Iterator
from functools import lru_cache

from ahocorasick_rs import BytesAhoCorasick, Implementation

WORD_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
# Most callers want only the first few places.
_SLICE_BYTES = 64 << 10


def offsets_of(name: bytes, content: bytes) -> Iterator[int]:
    """Where `name` stands as a whole word."""
    if not name:
        return
    joins_before, joins_after, size = name[0] in WORD_BYTES, name[-1] in WORD_BYTES, len(content)
    find, view, start = _finder(name).find_matches_as_indexes, memoryview(content), 0
    while start < size:
        end = 0
        for _, first, last in find(view[start : start + _SLICE_BYTES + len(name) - 1]):
            at, end = start + first, start + last
            if not (joins_before and at and content[at - 1] in WORD_BYTES) and not (
                joins_after and end < size and content[end] in WORD_BYTES
            ):
                yield at
        start = max(end, start + _SLICE_BYTES)


@lru_cache(maxsize=1 << 8)
def _finder(name: bytes) -> BytesAhoCorasick:
    """For one word it uses vector instructions, and is five times as fast as `bytes.find`."""
    return BytesAhoCorasick([name], implementation=Implementation.NoncontiguousNFA)


def holds_word(name: bytes, content: bytes) -> bool:
    return next(offsets_of(name, content), None) is not None


@lru_cache(maxsize=1 << 16)
def folded(name: str) -> str:
    """`userRepo`, `user_repo` and `user-repo` are one name in three spellings."""
    return name.lower().replace("_", "").replace("-", "")
