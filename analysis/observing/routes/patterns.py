"""A route's path as segments, whatever the framework's spelling of parameters."""

import re

from msgspec import Struct

ANY = "*"
"""One segment that is a parameter."""
REST = "**"
"""Any number of segments."""
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")

Segments = tuple[str, ...]

QUOTED_PATH = re.compile(r"""(?<=["'`])/[^"'`\s]+(?=["'`])""")
_GROUPED = re.compile(r"\(\?P<\w+>[^()]*\)|(?<=\w)\([^()]*\)|\{[^{}]*(?:\{[^{}]*\}[^{}]*)*\}|<[^<>]*>")
_CATCH_ALL = re.compile(r"\*\*?\w*|\[+\.\.\..*|\{\*.*|.*(?::path\}|\.\.\.\})|<path:.*|<.*\.\.>|:\w+[*+]|\$")


class Piece(Struct, frozen=True):
    """A route, or a prefix under which routes are mounted. No `methods` means any, or that they cannot be told.

    A prefix applies to the routes whose `router` is its own, or to the lines up to `last_line`.
    """

    segments: Segments
    line: int
    methods: tuple[str, ...] = ()
    is_route: bool = True
    is_prefix: bool = False
    router: str = ""
    last_line: int = 0
    is_page: bool = False
    words: str = ""
    """The rest of a prefix's line, in lower case, which names what is mounted."""


def segments_of(path: str) -> Segments:
    flat = _GROUPED.sub(lambda found: found[0].replace("/", ""), path.removeprefix("^").removesuffix("{$}"))
    return tuple(_segment(part) for part in re.sub(r"(?<=[\w/)])\??\$$", "", flat).split("/") if part)


def _segment(written: str) -> str:
    if _CATCH_ALL.fullmatch(written):
        return REST
    return ANY if re.match(r"[:$@]|.*[{<\[(*]", written) else written.lower()


def is_literal(segment: str) -> bool:
    return segment not in (ANY, REST)


def is_generic(segment: str) -> bool:
    """Whether it says nothing of which resource is meant."""
    return not is_literal(segment) or bool(re.fullmatch(r"api|rest|v\d[\w.]*", segment))


def covers(declared: Segments, written: Segments) -> bool:
    """Whether a request for what the note writes would reach the declaration, by way of parameters if need be."""
    if declared[-1:] == (REST,):
        return len(written) >= len(declared) - 1 and covers(declared[:-1], written[: len(declared) - 1])
    return len(declared) == len(written) and all(
        one in (other, ANY) for one, other in zip(declared, written, strict=True)
    )


def same(declared: Segments, written: Segments) -> bool:
    return [each.replace(REST, ANY) for each in declared] == [each.replace(REST, ANY) for each in written]
