"""The runs of lines in which two versions of a file differ."""

from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from stilltrue.notes import note_lines

# Told that few lines differ, the comparison keeps near the diagonal, and widens only as it must.
_FEW_LINES = 64


class Hunk(NamedTuple):
    """Line numbers, from 1. An empty range stands where lines came or went."""

    old: range
    new: range

    def touches(self, lines: range) -> bool:
        """Lines that were removed from just after the last one may have been its own."""
        if self.new:
            return self.new.start < lines.stop and lines.start < self.new.stop
        return lines.start < self.new.start <= lines.stop


def lines_of(content: bytes) -> list[str]:
    return [line.rstrip() for line in note_lines(content.decode(errors="replace"))]


def hunks_between(before: list[str], after: list[str]) -> list[Hunk]:
    hunks: list[Hunk] = []
    steps = Levenshtein.opcodes(before, after, score_hint=_FEW_LINES)
    for step in (each for each in steps if each.tag != "equal"):
        old, new = step.src_start + 1, step.dest_start + 1
        if hunks and hunks[-1].old.stop == old:
            old, new = hunks[-1].old.start, hunks.pop().new.start
        hunks.append(Hunk(range(old, step.src_end + 1), range(new, step.dest_end + 1)))
    return hunks
