"""Claims that the code says something word for word, inline or in a fence."""

import re
from collections.abc import Iterator
from functools import partial

from rapidfuzz.distance import LCSseq

from analysis.kept import stored
from analysis.observing.claim import Claim, Observation
from analysis.observing.following.lines import follow_line
from analysis.observing.following.periphery import is_left_over
from analysis.observing.forms.presence import best_sighting
from analysis.observing.resolving.grounding import changes_since, earliest, edits_since, left, line_with, today_of
from analysis.observing.resolving.origins import NOT_CODE, is_a_copy, origin_of
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.reading.names import is_distinctive
from analysis.reading.tokens import tokens_of, words_of
from analysis.repository.files import File, Files
from analysis.repository.history import Departure
from analysis.repository.project import Project
from analysis.repository.roles import is_test
from analysis.repository.sightings import Sighting, Use

_IS_CODE = re.compile(r"[=\"'<{\[]|\([^)]|: |[\w)] [\w(]")
_LITERAL = re.compile(r"[\"'][^\"']{2,}[\"']|\b\d{2,}")
_MAX_LENGTH = 240
_MAX_FILES = 40
_SHOWN = 160
_TELLING_WORDS = 2


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    if block.kind == "tree" or block.language in NOT_CODE:
        return
    for start, end in block.code_spans:
        quote = block.source[start:end]
        words = words_of(quote) if 5 < len(quote) <= _MAX_LENGTH else []
        if words and (block.kind == "code" or _IS_CODE.search(quote)):
            mention = Mention.at(block, start, end)
            yield Claim("quote", mention, partial(_check, mention, quote, words[:2], scope), words[:2])


def _check(mention: Mention, quote: str, words: list[str], scope: Scope) -> Observation | None:
    project, is_fenced = scope.project, mention.block.kind == "code"
    if is_fenced:
        origin = origin_of(mention.block, scope)
        return _check_against(origin, mention, quote, words, scope) if origin else None
    is_telling = bool(_LITERAL.search(quote)) or any(map(is_distinctive, words_of(quote)))
    if (len(words) < 2 and not is_telling) or quote.strip("\"'").isalpha():
        return None
    if found := _anywhere(quote, words, project):
        return Observation("holds", f"It is in {found.file.path}.", found=[found])
    if not is_telling:
        return None
    changes = changes_since(project, words[0], earliest(mention, scope))
    own = (change for change in changes if not is_test(change.path))
    departure = left(own, partial(line_with, project.files, quote))
    seen = _rewritten(quote, departure, project) if departure else None
    # A call of a library or of the browser stays what it is when the code stops making it.
    is_general = seen is not None and seen.verdict == "gone" and not _LITERAL.search(quote)
    return None if is_general and not _has_own_name(words, project) else seen


def _has_own_name(words: list[str], project: Project) -> bool:
    sightings = (best_sighting(project, word) for word in words if is_distinctive(word))
    return any(found and found.definition for found in sightings)


def _check_against(origin: File, mention: Mention, quote: str, words: list[str], scope: Scope) -> Observation | None:
    project, today = scope.project, today_of(scope.project, origin.path)
    if today and (line := line_with(project.files, quote, today.blob)):
        return Observation(
            "holds", f"It is in {today.path}.", found=[Sighting(Use.CODE, today, line)], scope=today.path
        )
    # Of a file that was deleted, the names say all that there is to say.
    if today is None or not line_with(project.files, quote, origin.blob):
        return None
    changes = sorted(
        {*(edit for file in (origin, today) for edit in edits_since(project, file.path, earliest(mention, scope)))}
    )
    departure = left(changes, partial(line_with, project.files, quote))
    seen = _rewritten(quote, departure, project) if departure else None
    if seen is None or (seen.verdict == "gone" and _anywhere(quote, words, project)):
        return None
    seen.scope, seen.is_circumstantial = origin.path, False
    seen.is_a_guess = seen.is_a_guess or not is_a_copy(mention.block, origin, scope)
    return seen


def _anywhere(quote: str, words: list[str], project: Project) -> Sighting | None:
    with_both = set(project.files_with(words[-1]))
    files = [file for file in project.files_with(words[0]) if file in with_both and not is_left_over(file.path)]
    lines = ((file, line_with(project.files, quote, file.blob)) for file in files[:_MAX_FILES])
    return next((Sighting(Use.CODE, file, line) for file, line in lines if line), None)


def _rewritten(quote: str, departure: Departure, project: Project) -> Observation | None:
    """None where the code only gained something, such as a type or an optional argument."""
    path = departure.change.path
    today = today_of(project, path)
    heir = _heir(project.files, quote, departure.change.old, today.blob) if today else None
    if today is None or heir is None:
        message = f"It is no longer in {path}."
        gone = Observation("gone", message, departure=departure, is_minor=True, is_circumstantial=True)
        gone.is_a_guess = all(best_sighting(project, word) for word in words_of(quote)[:_TELLING_WORDS])
        return gone
    line, text, only_gained = heir
    if only_gained:
        return None
    found = [Sighting(Use.CODE, today, line)]
    seen = Observation("changed", f"{today.path} has this now: {text}", text, departure, found, is_minor=True)
    seen.is_a_guess = _is_only_reworded(quote, today, project)
    return seen


def _is_only_reworded(quote: str, file: File, project: Project) -> bool:
    """Whether the file still has all of its telling names and literals, so that it may do just what it did."""
    telling = [*filter(is_distinctive, words_of(quote)), *(each.strip("\"'") for each in _LITERAL.findall(quote))]
    is_a_setting = len(words_of(quote)) < 3
    return bool(telling) and not is_a_setting and all(project.files.holds_word(each, file.blob) for each in telling)


@stored
def _heir(files: Files, quote: str, old: str, new: str) -> tuple[int, str, bool] | None:
    """The line that took the place of its own: its number, its text, and whether the quote is still in it, in order."""
    before, after, first = files.lines(old), files.lines(new), line_with(files, quote, old)
    number = follow_line(before, after, first) if first else None
    if number is None:
        return None
    own = [token for token in tokens_of(quote.encode().replace(b"...", b"")) if token not in b"(){}"]
    only_gained = LCSseq.similarity(own, tokens_of(b" ".join(after[max(0, number - 2) : number + 5]))) == len(own)
    return number, after[number - 1].decode(errors="replace")[:_SHOWN], only_gained
