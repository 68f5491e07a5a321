"""Follow a line from one version of a file to another, by its content."""

from collections.abc import Sequence

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

_TELLING_LENGTH = 12
_MAX_ALIGNED_LINES = 40_000


def follow_line(old: Sequence[bytes], new: Sequence[bytes], number: int) -> int | None:
    """Lines count from 1. None where the line did not survive."""
    index = number - 1
    line = old[index]
    if old[max(0, index - 2) : index + 3] == new[max(0, index - 2) : index + 3]:
        return number
    if len(line) >= _TELLING_LENGTH and old.count(line) == 1 == new.count(line):
        return new.index(line) + 1
    if max(len(old), len(new)) > _MAX_ALIGNED_LINES:
        return None
    codes: dict[bytes, int] = {}
    old_codes, new_codes = ([codes.setdefault(line, len(codes)) for line in lines] for lines in (old, new))
    gap_start = 0
    for block in Indel.opcodes(old_codes, new_codes).as_matching_blocks():
        if block.a <= index < block.a + block.size:
            return block.b + index - block.a + 1
        if block.a > index:
            edited = process.extractOne(line, new[gap_start : block.b], scorer=fuzz.ratio, score_cutoff=60)
            return gap_start + edited[2] + 1 if edited else None
        gap_start = block.b + block.size
    return None
