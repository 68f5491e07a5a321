"""Find a name as a whole word, and compare names."""

from collections.abc import Iterator
from functools import lru_cache

WORD_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")


def offsets_of(name: bytes, content: bytes) -> Iterator[int]:
    """Where `name` stands as a whole word."""
    at = content.find(name)
    while at >= 0:
        end = at + len(name)
        joined_before = at and name[0] in WORD_BYTES and content[at - 1] in WORD_BYTES
        joined_after = end < len(content) and name[-1] in WORD_BYTES and content[end] in WORD_BYTES
        if not joined_before and not joined_after:
            yield at
        at = content.find(name, end)


def holds_word(name: bytes, content: bytes) -> bool:
    return next(offsets_of(name, content), None) is not None


@lru_cache(maxsize=1 << 16)
def folded(name: str) -> str:
    """`userRepo`, `user_repo` and `user-repo` are one name in three spellings."""
    return name.lower().replace("_", "").replace("-", "")
