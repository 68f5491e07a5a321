"""What a route's path became, where one edit changed the path and nothing else in its declaration."""

import re
from collections.abc import Iterator

from analysis.observing.routes.matching import Matcher
from analysis.observing.routes.patterns import QUOTED_PATH, Segments, is_literal, same, segments_of
from analysis.repository.files import File
from analysis.repository.history import Departure

_BODY_LINES = 5
_HANDLER = re.compile(r"[A-Za-z_]\w{2,}")


def new_path(matcher: Matcher, departure: Departure) -> str | None:
    """As the note would write it: under the same prefix, and with its own names for parameters."""
    left, files = departure.change, matcher.project.files
    match = matcher.best_in(File(left.path, left.old))
    if not left.new or match is None or match.file.path != left.path:
        return None
    old, new = files.text(left.old).split("\n"), files.text(left.new).split("\n")
    before, after = list(_declarations(old)), list(_declarations(new))
    own = [(path, rest) for line, path, rest in before if line == match.line]
    if len(own) != 1:
        return None
    path, rest = own[0]
    # A handler that serves several paths does not say which took this one's place.
    formers, heirs = ([each for _, each, other in found if other == rest] for found in (before, after))
    if len(formers) != 1 or len(heirs) != 1 or any(each == heirs[0] for _, each, _ in before):
        return None
    return _respelt(matcher, segments_of(path), heirs[0])


def _declarations(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Each quoted path's line, the path, and what surrounds it up to the name of its handler."""
    for index, line in enumerate(lines):
        if len(line) < 300 and (found := QUOTED_PATH.search(line)):
            is_decorator, opens = line.lstrip().startswith(("@", "[", "#[")), line.rstrip().endswith(("{", "("))
            # A handler without a name is known only by its body.
            below = lines[index + 1 : index + 1 + (_BODY_LINES if opens else 1 if is_decorator else 0)]
            tail = " ".join([line[found.end() :].strip(), *map(str.strip, below)])
            if _HANDLER.search(tail):
                yield index + 1, found[0], f"{line[: found.start()].strip()} {tail}"


def _respelt(matcher: Matcher, former: Segments, heir: str) -> str | None:
    written, latter = matcher.written.strip("/").split("/"), segments_of(heir)
    # Where its first segments were dropped, a prefix may supply them.
    if (
        not former
        or not latter
        or not same(former, matcher.segments[-len(former) :])
        or former[-len(latter) :] == latter
    ):
        return None
    parameters = [text for text, each in zip(written[-len(former) :], former, strict=True) if not is_literal(each)]
    parts = heir.strip("/").split("/")
    if len(parts) != len(latter) or len(parameters) != len(latter) - sum(map(is_literal, latter)):
        return None
    tail = [text if is_literal(each) else parameters.pop(0) for text, each in zip(parts, latter, strict=True)]
    return "/" + "/".join([*written[: -len(former)], *tail])
