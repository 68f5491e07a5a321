"""The lines of a file that an edit took away. The rest is also in the next version, and need not be searched twice."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import msgpack

from analysis.repository.files import Files, is_binary
from analysis.repository.holding import HeldTexts
from analysis.repository.objects import GitObjects

# A definition's name may stand this far above the parameter or the value that changed.
_LEAD = 800
_TRAIL = 80
# The versions are in step again where this much of the old one is found in the new, within reach.
_ANCHOR = 64
_REACH = 8 << 10
_STRIDES = (4096, 512, 64)
_HELD_BYTES = 40 << 20
_RECENT_BYTES = 8 << 20


class Touched(NamedTuple):
    """`dropped` has every line that the new version has fewer of, and a few more that `added` has too.

    `near` is what stood around them in the old version.
    """

    dropped: bytes
    added: bytes
    near: bytes


_decode = msgpack.Decoder(Touched).decode


def edit_key(old: str, new: str) -> str:
    return f"{old} {new}"


def touched(old: bytes, new: bytes) -> Touched:
    """Git's own diff, or any least one, takes many times as long."""
    if is_binary(old):
        return Touched(b"", b"", b"")
    dropped, added, near = [], [], []
    at = new_at = shown = 0
    while at < len(old):
        same = _common_length(old, at, new, new_at)
        if at + same == len(old) and new_at + same == len(new):
            break
        start = old.rfind(b"\n", at, at + same) + 1 or at
        new_start = new_at + start - at
        at, new_at = _back_in_step(old, start, new, new_start)
        lost, gained = _without_common_end(old[start:at], new[new_start:new_at])
        dropped.append(lost)
        added.append(gained)
        if shown < start:
            near.append(old[max(shown, start - _LEAD) : start])
        end = start + len(lost)
        shown = old.find(b"\n", end + _TRAIL, end + _LEAD) + 1 or end
        near.append(old[end:shown])
    return Touched(b"".join(dropped), b"".join(added), b"\n".join(near))


def _common_length(old: bytes, at: int, new: bytes, new_at: int) -> int:
    same, most = 0, min(len(old) - at, len(new) - new_at)
    for stride in _STRIDES:
        while same + stride <= most and new.startswith(old[at + same : at + same + stride], new_at + same):
            same += stride
    rest = min(most - same, _STRIDES[-1])
    at, new_at = at + same, new_at + same
    differing = int.from_bytes(old[at : at + rest]) ^ int.from_bytes(new[new_at : new_at + rest])
    return same + rest - (differing.bit_length() + 7) // 8


def _back_in_step(old: bytes, at: int, new: bytes, new_at: int) -> tuple[int, int]:
    """The next line of `old` from which both go on alike, and where it starts in `new`."""
    # A long insertion shows in the lengths of what is left.
    reach = new_at + _REACH + max(0, (len(new) - new_at) - (len(old) - at))
    tries = 0
    while at < len(old):
        end = old.find(b"\n", at + _ANCHOR) + 1 or len(old)
        anchor = old[at:end]
        found = (
            new_at if new.startswith(anchor, new_at) else new.find(b"\n" + anchor, new_at, reach + end - at) + 1 or -1
        )
        if found >= 0 and (anchor.endswith(b"\n") or found + len(anchor) == len(new)):
            return at, found
        # Searching for each line of a rewritten passage would take quadratic time.
        tries += 1
        at = old.find(b"\n", at + 24 * (tries - 1) ** 2) + 1 or len(old)
    return at, len(new)


def _without_common_end(one: bytes, other: bytes) -> tuple[bytes, bytes]:
    """Getting back in step may overshoot. Only whole lines are cut off."""
    most = min(len(one), len(other), _REACH)
    differing = int.from_bytes(one[len(one) - most :], "little") ^ int.from_bytes(other[len(other) - most :], "little")
    same = most - (differing.bit_length() + 7) // 8
    if not same:
        return one, other
    is_whole = all(len(text) == same or text[-same - 1] == ord("\n") for text in (one, other))
    cut = same if is_whole else len(one) - (one.find(b"\n", len(one) - same) + 1 or len(one))
    return one[: len(one) - cut], other[: len(other) - cut]


def stream_touched(files: Files, keys: Iterable[str]) -> Iterator[tuple[str, Touched]]:
    """Each version is read once and held until its last edit is done, so those of one file should come together."""
    edits = {key: key.split(" ") for key in keys}
    uses = Counter(blob for blobs in edits.values() for blob in blobs)
    versions, held = files.stream([blob for blob in uses if len(blob) > 1], hold=False), {}
    for key, (old, new) in edits.items():
        for blob in (old, new):
            if blob not in held:
                held[blob] = next(versions)[1] if len(blob) > 1 else b""
        yield key, touched(held[old], held[new])
        for blob in (old, new):
            uses[blob] -= 1
            if not uses[blob]:
                del held[blob]


class EditTexts:
    """Some are `held`, for the names that only turn up while a claim is checked."""

    def __init__(self, files: Files, objects: GitObjects) -> None:
        self.held = HeldTexts(_HELD_BYTES)
        self._files, self._unreadable = files, objects.unreadable
        self._recent: dict[str, Touched] = {}
        self._recent_bytes = 0

    def hold(self, key: str, text: Touched) -> None:
        if self.held.has_room:
            self.held.add(key, msgpack.encode(text))

    def is_whole(self, key: str) -> bool:
        return self._unreadable.keys().isdisjoint(key.split(" "))

    def of(self, old: str, new: str) -> Touched:
        """It may lack what is `near`."""
        key = edit_key(old, new)
        text = _decode(held) if (held := self.held.get(key)) else self._recent.get(key)
        if text is None or not self.is_whole(key):
            text = touched(self._files.content(old), self._files.content(new))._replace(near=b"")
            if self._recent_bytes > _RECENT_BYTES:
                self._recent, self._recent_bytes = {}, 0
            self._recent[key] = text
            self._recent_bytes += len(text.dropped) + len(text.added)
        return text

    def stream(self, keys: Iterable[str]) -> Iterator[tuple[str, Touched]]:
        """Those that are held come first."""
        unread = []
        for key in keys:
            if held := self.held.get(key):
                yield key, _decode(held)
            else:
                unread.append(key)
        for key, text in stream_touched(self._files, unread):
            self.hold(key, text)
            yield key, text

    def forget(self) -> None:
        self.held.clear()
        self._recent = {}
