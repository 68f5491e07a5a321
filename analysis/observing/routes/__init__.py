"""Claims that the project serves a route."""

import re
from collections.abc import Iterator

from analysis.observing.claim import Claim
from analysis.observing.resolving.scope import Scope
from analysis.observing.routes.checking import Route
from analysis.observing.routes.matching import Matcher
from analysis.observing.routes.patterns import ANY, METHODS, is_literal, segments_of
from analysis.reading.blocks import Block, Mention

_METHOD = "|".join(METHODS)
_SEGMENT = r"(?:[\w.:@$*~-]|\{[\w:.*-]+\}|<[\w:-]+>|\[+[\w.-]+\]+)++"
_PATH = re.compile(rf"(?<![^\s`(|])(?:/{_SEGMENT})++/?(?<![.:])(?![^\s`?#,;)|.])")
_METHODS_BEFORE = re.compile(rf"\b(?:{_METHOD})(?:[`\s/|,]+(?:{_METHOD}))*[`\s|]+$")
_ON_DISK = re.compile(r"/(?:etc|usr|var|tmp|opt|dev|proc|mnt|Users|home/\w+)/|.*\.(?!json$|xml$|txt$)\w+$")


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for found in _PATH.finditer(block.text) if "/" in block.text and block.kind != "tree" else ():
        written, (start, end) = found[0], found.span()
        before = _METHODS_BEFORE.search(block.text, max(0, start - 60), start)
        span = block.code_span_at(start)
        is_alone = span is not None and span[0] == start and not block.text[end : span[1]].strip()[:1].isalnum()
        if not (before or is_alone or written.startswith("/api/")) or _ON_DISK.match(written) or "*" in written:
            continue
        if not before and scope.project.tree.paths.exactly(written.strip("/")):
            continue
        # A number stands for a parameter.
        segments = tuple(ANY if segment.isdigit() else segment for segment in segments_of(written))
        methods = tuple(re.findall(_METHOD, before[0])) if before else ()
        matcher = Matcher(scope.project, scope.declarations, segments, methods)
        if matcher.anchors and block.is_free(start, end):
            names = [written, *filter(is_literal, segments)]
            yield Claim("route", Mention.at(block, start, end), Route(matcher, written).check, names)
