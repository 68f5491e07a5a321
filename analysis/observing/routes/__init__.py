"""Claims that the project serves a route."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial

from analysis.observing.claim import Claim, Observation
from analysis.observing.resolving.scope import Scope
from analysis.observing.routes.checking import Route
from analysis.observing.routes.invented import never_served
from analysis.observing.routes.matching import Matcher
from analysis.observing.routes.patterns import METHODS, is_literal
from analysis.reading.blocks import Block, Mention, Span, Style

_METHOD = "|".join(METHODS)
_SEGMENT = r"(?:[\w.:@$*~-]|\{[\w:.*-]+\}|<[\w:-]+>|\[+[\w.-]+\]+)++"
_PATH = re.compile(rf"(?<![^\s`(|])(?:/{_SEGMENT})++/?(?<![.:])(?![^\s`?#,;)|.])")
_METHODS_BEFORE = re.compile(rf"\b(?:{_METHOD})(?:[`\s/|,]+(?:{_METHOD}))*[`\s|]+$")
_METHODS_AFTER = re.compile(rf"`? *\| *`?(?:{_METHOD})(?:[`\s/,]+(?:{_METHOD}))*`? *\|")
_LOCAL_ADDRESS = rf"\b(?:https?|wss?)://(?:localhost|127\.0\.0\.1)(?::\d+)?((?:/{_SEGMENT})++)(?<![.:])"
_ON_DISK = re.compile(r"/(?:etc|usr|var|tmp|opt|dev|proc|mnt|Users|home/\w+)/|.*\.(?!json$|xml$|txt$)\w+$")
_MAX_COMPANY = 16


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for mention, route in _mentioned_in(block, scope):
        if block.is_free(mention.start, mention.end):
            matcher = route.matcher
            words = (spelling for each in filter(is_literal, matcher.segments) for spelling in matcher.spellings(each))
            yield Claim("route", mention, partial(_check, route, mention, scope), [matcher.written, *words])


def _check(route: Route, mention: Mention, scope: Scope) -> Observation | None:
    if scope.is_guide and mention.style is Style.CODE:
        # No rule lets it be an alarm, so history is spared.
        return route.holding
    if (seen := route.check()) or scope.is_guide or not scope.is_worth_asking(mention):
        return seen
    return never_served(route, partial(_company, mention, scope))


def _company(mention: Mention, scope: Scope) -> list[Route]:
    """The other routes of its list, table or fence. A route in the middle of a sentence has none."""
    block = mention.block
    if not _is_listed(mention):
        return []
    at = bisect_left(block.group, block.start, key=lambda other: other.start)
    blocks = block.group[max(0, at - _MAX_COMPANY // 2) : at + _MAX_COMPANY // 2] or [block]
    others = (each for other in blocks for each in _mentioned_in(other, scope))
    return [route for other, route in others if other != mention and _is_listed(other)][:_MAX_COMPANY]


def _is_listed(mention: Mention) -> bool:
    block = mention.block
    before = block.text[: mention.start].rpartition("|")[2]
    return bool(re.fullmatch(rf"(?:[^`]{{0,40}}: )?(?:[`\s/,]|{_METHOD}|(?<=/)[^\s`]+)*+", before))


def _mentioned_in(block: Block, scope: Scope) -> Iterator[tuple[Mention, Route]]:
    for (start, end), methods in _routes_in(block) if "/" in block.source and block.kind != "tree" else ():
        written = block.source[start:end]
        is_a_file = _ON_DISK.match(written) or (not methods and scope.project.tree.paths.exactly(written.strip("/")))
        matcher = Matcher(scope.project, scope.declarations, written, methods)
        if matcher.anchor and not is_a_file and "*" not in written:
            yield Mention.at(block, start, end), Route(matcher)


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
