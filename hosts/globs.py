"""Globs as hosts' settings write them: `*` stays within a folder, `**` crosses any number, and `{a,b}` is either."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from hosts.files import MAX_PATH_LENGTH

_MAX_ALTERNATIVES = 256
_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+)\}")


def matches_any(path: str, globs: Iterable[str]) -> bool:
    names = path.split("/")
    return any(_matches(names, each.removeprefix("./").split("/")) for glob in globs for each in _alternatives(glob))


@lru_cache(maxsize=64)
def _alternatives(glob: str) -> list[str]:
    pending, expanded = [glob[:MAX_PATH_LENGTH]], list[str]()
    while pending and len(expanded) < _MAX_ALTERNATIVES:
        text = pending.pop()
        if braces := _BRACES.search(text):
            pending += [text[: braces.start()] + each + text[braces.end() :] for each in braces[1].split(",")]
        else:
            expanded.append(text)
    return expanded


def _matches(names: list[str], parts: list[str]) -> bool:
    """`PurePath.full_match` does this from Python 3.13 on."""
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        elif not (reached := {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}):
            return False
    return len(names) in reached
