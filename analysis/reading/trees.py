"""Directory trees, drawn with box characters or by indentation alone."""

import re
from collections.abc import Sequence

from analysis.reading.blocks import Block

_BRANCH = re.compile(r"[├└┣┗╰][─━-]|[|+`\\]--+ ")
_DRAWING = re.compile(r"(?:[\s│┃├└┣┗╰─━|]|[+`\\]?--+(?= )|[-*] |[📁📂📄📦📜])*")
_ENTRY = re.compile(r"[\w.@\[(][^\s,;=]*(?:/|\.[A-Za-z]\w{0,9})(?:\s*$|\s{2}|\s(?:#|//|[-—–(←→]))")
_BOX = re.compile(r"[┌┐┘┤]")


def is_tree(lines: Sequence[str], *, fenced: bool) -> bool:
    lines = [line[:300] for line in lines if line.strip()]
    if len(lines) < 2 or any(map(_BOX.search, lines)):
        return False
    entries = [found[0] for line in lines if (found := _ENTRY.match(line, entry_start(line)))]
    if sum(bool(_BRANCH.search(line, 0, entry_start(line) + 1)) for line in lines) * 2 >= len(lines) - 1:
        return any(map(_BRANCH.search, lines)) and len(entries) * 3 >= len(lines)
    is_indented = len({entry_start(line) for line in lines}) > 1
    return fenced and is_indented and len(entries) * 3 >= len(lines) * 2 and any("/" in entry for entry in entries)


def entry_start(line: str) -> int:
    """Where the name begins, after the drawing."""
    drawing = _DRAWING.match(line)
    return drawing.end() if drawing else 0


def arrange_tree(lines: Sequence[Block]) -> None:
    """Make each entry's parent the folder that it is drawn under."""
    above: list[tuple[int, Block]] = []
    for block in lines:
        depth = entry_start(block.source)
        if block.source[depth : depth + 1] in ("", "#"):
            continue
        while above and above[-1][0] >= depth:
            above.pop()
        if above:
            block.parent = above[-1][1]
            block.parent.children.append(block)
        above.append((depth, block))
