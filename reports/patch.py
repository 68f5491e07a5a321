"""Unified diffs that `git apply` and `patch -p1` both accept."""

import os
import re
from collections.abc import Sequence
from difflib import SequenceMatcher

_CONTEXT = 3
_NEEDS_QUOTES = re.compile(rb'["\\\x00-\x1f\x7f]')


def unified_diff(path: str, before: bytes, after: bytes) -> bytes:
    old, new = _lines(before), _lines(after)
    hunks = [_hunk(old, new, group) for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT)]
    header = b"--- %b\n+++ %b\n" % (_header_name(f"a/{path}"), _header_name(f"b/{path}"))
    return header + b"".join(hunks) if hunks else b""


def _hunk(old: list[bytes], new: list[bytes], edits: Sequence[tuple[str, int, int, int, int]]) -> bytes:
    first, last = edits[0], edits[-1]
    spans = [(first[1], last[2] - first[1]), (first[3], last[4] - first[3])]
    parts = [b"@@ -%b +%b @@\n" % tuple(b"%d,%d" % (start + bool(count), count) for start, count in spans)]
    for kind, old_start, old_end, new_start, new_end in edits:
        parts += [_marked(b" " if kind == "equal" else b"-", line) for line in old[old_start:old_end]]
        parts += [_marked(b"+", line) for line in new[new_start:new_end] if kind != "equal"]
    return b"".join(parts)


def appending_diff(path: str, before: bytes | None, after: bytes) -> bytes:
    """For a file that is new, where `before` is None, or that only grows at its end."""
    old, new = _lines(before or b""), _lines(after)
    same = len(old) if old == new[: len(old)] else len(old) - 1  # the last line may have gained its ending
    start = max(same - _CONTEXT, 0)
    source = b"/dev/null" if before is None else _header_name(f"a/{path}")
    spans = (start + bool(old), len(old) - start, start + 1, len(new) - start)
    header = b"--- %b\n+++ %b\n" % (source, _header_name(f"b/{path}")) + b"@@ -%d,%d +%d,%d @@\n" % spans
    sides = ((b" ", old[start:same]), (b"-", old[same:]), (b"+", new[same:]))
    return header + b"".join(_marked(mark, line) for mark, lines in sides for line in lines)


def _lines(content: bytes) -> list[bytes]:
    """Only a line feed ends a line of a patch; a carriage return is content."""
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def _marked(mark: bytes, line: bytes) -> bytes:
    return mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")


def _header_name(path: str) -> bytes:
    name = os.fsencode(path)
    if _NEEDS_QUOTES.search(name):
        return b'"%b"' % _NEEDS_QUOTES.sub(lambda found: b"\\%03o" % found[0][0], name)
    return name + b"\t" if b" " in name else name
