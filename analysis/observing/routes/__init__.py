"""Claims that the project serves a route."""

import re
from collections.abc import Iterator

from analysis.observing.claim import Claim
from analysis.observing.resolving.scope import Scope
from analysis.observing.routes.checking import Route
from analysis.observing.routes.matching import Matcher
from analysis.observing.routes.patterns import ANY, METHODS, is_literal, segments_of
from analysis.reading.blocks import Block, Mention, Span

_METHOD = "|".join(METHODS)
_SEGMENT = r"(?:[\w.:@$*~-]|\{[\w:.*-]+\}|<[\w:-]+>|\[+[\w.-]+\]+)++"
_PATH = re.compile(rf"(?<![^\s`(|])(?:/{_SEGMENT})++/?(?<![.:])(?![^\s`?#,;)|.])")
_METHODS_BEFORE = re.compile(rf"\b(?:{_METHOD})(?:[`\s/|,]+(?:{_METHOD}))*[`\s|]+$")
_METHODS_AFTER = re.compile(rf"`? *\| *`?(?:{_METHOD})(?:[`\s/,]+(?:{_METHOD}))*`? *\|")
_LOCAL_ADDRESS = rf"\b(?:https?|wss?)://(?:localhost|127\.0\.0\.1)(?::\d+)?((?:/{_SEGMENT})++)(?<![.:])"
_ON_DISK = re.compile(r"/(?:etc|usr|var|tmp|opt|dev|proc|mnt|Users|home/\w+)/|.*\.(?!json$|xml$|txt$)\w+$")


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for (start, end), methods in _routes_in(block) if "/" in block.source and block.kind != "tree" else ():
        written = block.source[start:end]
        is_a_file = _ON_DISK.match(written) or (not methods and scope.project.tree.paths.exactly(written.strip("/")))
        # A number stands for a parameter.
        segments = tuple(ANY if segment.isdigit() else segment for segment in segments_of(written))
        matcher = Matcher(scope.project, scope.declarations, segments, methods)
        if matcher.anchor and not is_a_file and "*" not in written and block.is_free(start, end):
            names = [written, *filter(is_literal, segments)]
            yield Claim("route", Mention.at(block, start, end), Route(matcher, written).check, names)


def _routes_in(block: Block) -> Iterator[tuple[Span, tuple[str, ...]]]:
    """Each with the methods that the note gives it."""
    text = block.text
    for found in _PATH.finditer(text):
        start, end = found.span()
        beside = _METHODS_BEFORE.search(text, max(0, start - 60), start) or _METHODS_AFTER.match(text, end)
        span = block.code_span_at(start)
        is_alone = span is not None and span[0] == start and not text[end : span[1]].strip()[:1].isalnum()
        if beside or is_alone or found[0].startswith("/api/"):
            yield found.span(), tuple(re.findall(_METHOD, beside[0])) if beside else ()
    for found in re.finditer(_LOCAL_ADDRESS, block.source) if "://" in block.source else ():
        option = re.search(
            rf"(?:-X|--request) ?({_METHOD})\b", block.source[max(0, found.start() - 80) : found.start()]
        )
        yield found.span(1), (option[1],) if option else ()
