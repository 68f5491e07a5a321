"""Unified diffs that `git apply` and `patch -p1` both accept."""

import os
import re

_CONTEXT = 3
_NEEDS_QUOTES = re.compile(rb'["\\\x00-\x1f\x7f]')


def unified_diff(path: str, before: bytes, after: bytes) -> bytes:
    """For edits within lines: both sides must have the same number of them."""
    old, new = _lines(before), _lines(after)
    hunks: list[range] = []
    for number in (number for number, pair in enumerate(zip(old, new, strict=True)) if pair[0] != pair[1]):
        start = max(number - _CONTEXT, 0)
        if hunks and start <= hunks[-1].stop:
            start = hunks.pop().start
        hunks.append(range(start, min(number + _CONTEXT + 1, len(old))))
    parts = [b"--- %b\n+++ %b\n" % (_header_name(f"a/{path}"), _header_name(f"b/{path}"))] if hunks else []
    for hunk in hunks:
        span = b"%d,%d" % (hunk.start + 1, len(hunk))
        parts.append(b"@@ -%b +%b @@\n" % (span, span))
        for number in hunk:
            same = old[number] == new[number]
            parts += [_marked(b" ", old[number])] if same else [_marked(b"-", old[number]), _marked(b"+", new[number])]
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
