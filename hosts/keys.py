"""The names that hosts give to projects' folders."""

import hashlib
import re
import string
import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

_LONGEST_KEY = 200
_NOT_ALPHANUMERIC = re.compile(r"[^A-Za-z0-9]")
_TWO_UNITS = re.compile(r"[\U00010000-\U0010ffff]")  # of UTF-16, in which the hosts count
_BASE_36 = string.digits + string.ascii_lowercase


class KeyScheme(NamedTuple):
    """`spell` is a path's key before any shortening, so a parent's spelling begins its child's.

    `keys` gives every key that some version of the host uses. `cuts` are the lengths at which one may be shortened.
    """

    spell: Callable[[str], str]
    keys: Callable[[str], Sequence[str]]
    cuts: tuple[int, ...] = ()


def dashed(path: str) -> str:
    return _NOT_ALPHANUMERIC.sub("-", _TWO_UNITS.sub("--", path))


def claude_key(path: str) -> str:
    return _shortened(path, 0, lambda total, unit: total * 31 + unit)


def claude_short_key(path: str) -> str:
    """For file systems that refuse names of 144 characters."""
    key = dashed(path)
    return key if len(key) <= 143 else f"{key[:126]}-{_sha_suffix(path)}"


def qoder_key(path: str) -> str:
    return _shortened(path, 5381, lambda total, unit: (total * 33) ^ unit)


def qoder_slug(path: str) -> str:
    if _on_windows(path):
        path = path[2:].replace("\\", "/")
    return "-".join(filter(None, path.split("/")))


def qwen_key(path: str) -> str:
    return dashed(_folded(path))


def qwen_hashed_key(path: str) -> str:
    return f"{qwen_key(path)[:120]}-{_sha_suffix(_folded(path))}"


CLAUDE = KeyScheme(dashed, lambda path: (claude_key(path), claude_short_key(path)), (_LONGEST_KEY, 126))
QODER = KeyScheme(dashed, lambda path: (qoder_key(path),), (_LONGEST_KEY,))
QODER_ACCOUNT = KeyScheme(qoder_slug, lambda path: (qoder_slug(path),))
QWEN = KeyScheme(qwen_key, lambda path: (qwen_key(path), qwen_hashed_key(path)), (120,))


def _on_windows(path: str) -> bool:
    return path[1:2] == ":" and path[0].isalpha()


def _folded(path: str) -> str:
    return path.lower() if _on_windows(path) else path


def _sha_suffix(path: str) -> str:
    return hashlib.sha256(path.encode(errors="replace")).hexdigest()[:16]


def _shortened(path: str, total: int, step: Callable[[int, int], int]) -> str:
    key = dashed(path)
    if len(key) <= _LONGEST_KEY:
        return key
    for (unit,) in struct.iter_unpack("<H", path.encode("utf-16-le", "surrogatepass")):
        total = step(total, unit) & 0xFFFF_FFFF
    magnitude = min(total, (1 << 32) - total)  # of the signed 32-bit value
    digits = ""
    while magnitude:
        magnitude, digit = divmod(magnitude, 36)
        digits = _BASE_36[digit] + digits
    return f"{key[:_LONGEST_KEY]}-{digits or '0'}"
