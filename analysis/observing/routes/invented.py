"""A route that nothing declares, in a list of routes that this project serves."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from analysis.observing.claim import Observation
from analysis.observing.routes.checking import Route
from analysis.observing.routes.matching import Fit, Matcher
from analysis.observing.routes.patterns import ANY, Segments, covers, is_generic, segments_of
from analysis.observing.routes.sources import pieces_of
from analysis.repository.declaring import line_around
from analysis.repository.files import File
from analysis.repository.tree import stem_of
from analysis.repository.words import offsets_of

# Libraries serve these with no declaration to show for it.
_BUILT_IN = re.compile(
    r"auth|oauth2?|docs|redoc|swagger.*|openapi.*|actuator|health.*|metrics|graphql|webhooks?|\..*|_.*"
)
_NO_DECLARATION = re.compile(rb"\s*(?://|#|/?\*|import\b|from\b|\} from\b)|.*\brequire\(")
_NAMED_BY_FUNCTION = re.compile(rb"@action\b|\[action\]|@expose\b")


def never_served(route: Route, company: Callable[[], list[Route]]) -> Observation | None:
    matcher, project = route.matcher, route.matcher.project
    if route.today or not matcher.methods or not (others := company()):
        return None
    if any(map(_BUILT_IN.fullmatch, matcher.segments)) or route.departure or not project.knows_all_paths:
        return None
    served = [other for other in others if other.holding]
    if len(served) < 2 or len(served) * 2 < len(others):
        return None
    by_other_methods = Route(replace(matcher, methods=()))
    if by_other_methods.today:
        if not (seen := by_other_methods.holding) or by_other_methods.today[0].fit < Fit.TIED:
            return None
        message = f"It does not answer {' or '.join(matcher.methods)}, in {seen.found[0].file.path}."
        return Observation("changed", message, is_in_company=True)
    if any(_hints_at(matcher, file) for file in matcher.files_with(matcher.anchor)):
        return None
    if project.branch_files_with(matcher.written):
        return None
    message = "No commit is known to have declared it, unlike the routes that it is listed with."
    return Observation("never_existed", message, is_in_company=True)


def _hints_at(matcher: Matcher, file: File) -> bool:
    """Whether a string that no known declaration accounts for could be the route, or a call of it."""
    files = matcher.project.files
    content = files.content(file.blob)
    lines = {piece.line for piece in pieces_of(files, file.blob, stem_of(file.path), None)}
    if _NAMED_BY_FUNCTION.search(content):
        return True
    lower, word = content.lower(), matcher.anchor.encode()
    for at in offsets_of(word, lower):
        start, end = line_around(lower, at)
        before = re.split(rb"""["'`\s]""", lower[max(start, at - 200) : at])[-1]
        after = re.split(rb"""["'`\s?#]""", lower[at : min(end, at + 200)])[0]
        path = (before + after).decode(errors="replace")
        is_quoted = lower[at - len(before) - 1 : at - len(before)] in (b'"', b"'", b"`")
        if not ("/" in path or (lines and is_quoted)) or _NO_DECLARATION.match(lower, start, end):
            continue
        # A declaration's path may begin on the line after it.
        number = lower.count(b"\n", 0, at) + 1
        is_continued = not lower[start : at - len(before) - 1].strip()
        if not lines & {number, number - is_continued} and _could_be(segments_of(path), matcher.segments):
            return True
    return False


def _could_be(quoted: Segments, written: Segments) -> bool:
    """One of them ends in the other, give or take a base address and parameters that are added on."""
    one, other = (_trimmed(each) for each in (quoted, written))
    length = min(len(one), len(other))
    return length > 0 and (covers(one[-length:], other[-length:]) or covers(other[-length:], one[-length:]))


def _trimmed(segments: Segments) -> Segments:
    while segments and is_generic(segments[0]):
        segments = segments[1:]
    while segments[-1:] == (ANY,):
        segments = segments[:-1]
    return segments
