"""The parts of a file that an edit touched. The rest is also in the next version, and need not be searched twice."""

from collections import Counter
from collections.abc import Iterable, Iterator

from analysis.repository.files import Files, is_binary

_BLOCK = 1024
# Blocks overlap, so that a name which grows at a block's very edge still changes one.
_OVERLAP = 8
# A definition's name may stand this far above the parameter or the value that changed.
_LEAD = 600
_TRAIL = 250
# A block that has moved is looked for this far from where it was expected.
_REACH = 12 << 10
_MAX_SEARCHES = 64


def edit_key(old: str, new: str) -> str:
    return f"{old} {new}"


def blobs_of(key: str) -> list[str]:
    return key.split(" ")


def touched(old: bytes, new: bytes) -> bytes:
    """The blocks of `old` that `new` lacks, with their surroundings."""
    spans: list[list[int]] = []
    shift, searches = 0, 0
    for start in range(0, len(old), _BLOCK):
        block = old[start : start + _BLOCK + _OVERLAP]
        if new.startswith(block, start + shift) and (len(block) > _BLOCK or new.endswith(block)):
            continue
        # Searching all of a rewritten file for each of its blocks would take quadratic time.
        searches += 1
        near = max(0, start + shift - _REACH), start + shift + _REACH
        if searches <= _MAX_SEARCHES and len(block) > _BLOCK and (found := new.find(block, *near)) >= 0:
            shift = found - start
        elif spans and spans[-1][1] >= start - _LEAD:
            spans[-1][1] = start + _BLOCK + _TRAIL
        else:
            spans.append([max(0, start - _LEAD), start + _BLOCK + _TRAIL])
    return b"\n".join(old[start:end] for start, end in spans)


def stream_touched(files: Files, keys: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Each version is read once and held until its last edit is done, so those of one file should come together."""
    edits = {key: blobs_of(key) for key in keys}
    uses = Counter(blob for blobs in edits.values() for blob in blobs)
    versions, held = files.stream([blob for blob in uses if len(blob) > 1], hold=False), {}
    for key, (old, new) in edits.items():
        for blob in (old, new):
            if blob not in held:
                held[blob] = next(versions)[1] if len(blob) > 1 else b""
        yield key, b"" if is_binary(held[old]) else touched(held[old], held[new])
        for blob in (old, new):
            uses[blob] -= 1
            if not uses[blob]:
                del held[blob]
