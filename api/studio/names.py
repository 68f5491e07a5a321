"""Long paths, shortened to what tells them apart."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

_LONG_PATH = re.compile(r"(?<![^\s`(\[])(?=[^\s`()\[\]]{32})[^\s`()\[\]/]*(?:/[^\s`()\[\]/]+)+")


def shortener(texts: Iterable[str]) -> Callable[[str], str]:
    """For texts that are listed together. A long path keeps its last part, and each at which it parts from another."""
    following: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for path in (path for text in texts for path in _LONG_PATH.findall(text)):
        parts = path.split("/")
        for at, part in enumerate(parts):
            following[tuple(parts[:at])].add(part)

    def shortened(found: re.Match[str]) -> str:
        *folders, name = found[0].split("/")
        kept = [part if len(following[tuple(folders[:at])]) > 1 else "…" for at, part in enumerate(folders)]
        return re.sub("(…/)+", "…/", "/".join([*kept, name]))

    return lambda text: _LONG_PATH.sub(shortened, text)
