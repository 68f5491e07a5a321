"""Globs as hosts' settings write them: `*` stays within a folder, `**` crosses any number, and `{a,b}` is either."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

_MAX_LENGTH = 4096
_MAX_ALTERNATIVES = 256
_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+)\}")


def matches_any(path: str, globs: Iterable[str]) -> bool:
    names = path.split("/")
    return any(_matches(names, each.removeprefix("./").split("/")) for glob in globs for each in alternatives(glob))


def lies_at(path: str, places: tuple[str, ...]) -> bool:
    """Whether one of the globs matches it below any folder. Each opens with a name, by which it is looked up."""
    by_opening = _by_opening(places)
    return any(matches_any(path, globs) for name in path.split("/") if (globs := by_opening.get(_opening(name))))


@lru_cache(maxsize=64)
def _by_opening(places: tuple[str, ...]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for place in (each.removeprefix("**/") for each in places):
        found.setdefault(_opening(place.partition("/")[0]), []).append(f"**/{place}")
    return found


def _opening(name: str) -> str:
    return name.partition("-")[0]


@lru_cache(maxsize=512)
def alternatives(glob: str) -> list[str]:
    """The globs without braces that it stands for."""
    pending, expanded = [glob[:_MAX_LENGTH]], list[str]()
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
        elif not (reached := {at + 1 for at in reached if at < len(names) and _fits(names[at], part)}):
            return False
    return len(names) in reached


def _fits(name: str, part: str) -> bool:
    """A route's folder such as `[id]` is matched as it is written, too."""
    return name == part or (("*" in part or "?" in part or "[" in part) and fnmatchcase(name, part))
