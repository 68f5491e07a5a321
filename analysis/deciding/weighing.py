"""Weigh what was found against how the note speaks of it: one that records a removal is not stale for it."""

import re

from msgspec.structs import replace

from analysis.observing.claim import Claim, Observation, too_little_history, unchecked
from analysis.observing.forms import absence
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Mention, Style
from analysis.reading.logs import is_about_a_finished_change
from analysis.reading.names import is_distinctive
from analysis.reading.stance import (
    Stance,
    is_about_style,
    is_advice,
    is_forbidden,
    may_be_an_example,
    may_be_planned,
    may_recall_the_past,
    stance_from_afar,
    stance_of,
)
from analysis.repository.tree import stem_of
from analysis.repository.words import holds_word

# A note is often committed a little before the change that it already describes.
_SAME_SITTING = 3600
_LONG_BEFORE = 30 * 86_400
_BROWSER_GLOBAL = re.compile(r"(?:document|navigator|localStorage|sessionStorage)\.")
_FORMULA = re.compile(r"[(\s]*[a-z\d_.]+(?:\)* [-+*/] \(*[a-z\d_.]+){2,}[)\s]*")
_DECLARES = re.compile(r"\b(?:class|def|fn|fun|func|function|interface|record|struct)\s+$")


def weigh(claim: Claim, seen: Observation, scope: Scope) -> tuple[Claim, Observation]:
    if seen.verdict != "unchecked":
        stance = stance_of(claim.mention)
        if judged := absence.judge(claim, seen, stance, scope):
            return replace(claim, kind="absence", subject=None, stated=None), judged
        if seen.verdict != "holds":
            seen = _excuse(claim, seen, stance, scope) or seen
        elif claim.kind == "value" and stance not in (Stance.ASSERTED, Stance.EXAMPLE):
            seen = unchecked("not_asserted", "The note does not say that it is so.")
    return claim, _owning_up_to_gaps(seen, scope)


def _excuse(claim: Claim, alarm: Observation, stance: Stance, scope: Scope) -> Observation | None:
    mention = claim.mention
    if scope.is_retired:
        return unchecked("historical", "The note is marked as a record of the past.")
    age = alarm.departure.change.time - scope.written(mention) if alarm.departure else 0
    broke_later = age > _SAME_SITTING
    is_telling = _is_unmistakable(claim) or (broke_later and "/" in mention.text)
    if not scope.is_surely_about_project(mention) and not (alarm.departure and is_telling):
        return unchecked("not_in_repository", "The note may be about another repository.")
    stance = stance_from_afar(mention) if stance is Stance.ASSERTED else stance
    if stance is not Stance.ASSERTED and not (broke_later and stance is Stance.EXAMPLE and _was_real(claim, alarm)):
        return unchecked(stance.value, "The note does not say that it is there.")
    excuse = _excuse_by_wording(claim, alarm, stance, scope, broke_later)
    return excuse if excuse or broke_later else _excuse_what_had_left(claim, alarm, scope, age)


def _excuse_by_wording(
    claim: Claim, alarm: Observation, stance: Stance, scope: Scope, broke_later: bool
) -> Observation | None:
    mention = claim.mention
    is_term = alarm.is_circumstantial and not mention.text.isupper()
    if claim.kind == "symbol" and (is_term or stance is Stance.EXAMPLE) and is_about_style(mention):
        return unchecked("example", "It is, or shows, a way to spell names.")
    if claim.kind == "symbol" and is_term and is_advice(mention):
        return unchecked("not_asserted", "The note advises it, and does not say that the code has it.")
    if claim.kind == "symbol" and is_term and _BROWSER_GLOBAL.match(mention.text):
        return unchecked("not_in_repository", "It is the browser's, whether or not the code uses it.")
    if claim.kind == "symbol" and not broke_later and _is_in_formula(mention):
        return unchecked("not_asserted", "It had left when the line was written, and may only be a term of a formula.")
    if is_forbidden(mention) and not (broke_later and claim.kind == "path"):
        return unchecked("negated", "The note forbids it.")
    if claim.kind == "line" and alarm.verdict == "changed" and is_about_a_finished_change(mention):
        return unchecked("historical", "The note gives the line as it was at the time.")
    if is_term and not scope.is_about_project:
        return unchecked("not_in_repository", "The note may be about other code.")
    if _names_its_heir(claim, alarm):
        return unchecked("historical", "The note names what it became, too.")
    return None


def _excuse_what_had_left(claim: Claim, alarm: Observation, scope: Scope, age: int) -> Observation | None:
    """Vaguer signs count only where the writer may have known that the thing was not there."""
    mention = claim.mention
    if may_recall_the_past(mention) or any(map(_is_disowned, scope.repeats_of(mention))):
        return unchecked("historical", "It had left when the line was written, and the note may record that.")
    is_vague = claim.stated is None and (mention.style < Style.CODE or mention.text.rstrip("/").isalpha())
    if is_vague and may_be_an_example(mention):
        return unchecked("example", "It had left when the line was written, and may only be an example.")
    is_in_passing = claim.kind == "dependency" and alarm.verdict == "gone" and mention.style is Style.PROSE
    is_unmarked = alarm.departure and scope.is_dated_exactly and mention.style < Style.CODE
    if (is_in_passing or is_unmarked) and may_be_planned(mention):
        return unchecked("not_asserted", "It had left when the line was written, and may only be planned.")
    if mention.block.kind == "code" and _DECLARES.search(mention.block.text, 0, mention.start):
        return unchecked("example", "It had left when the line was written, and the sample defines its own.")
    if alarm.is_circumstantial and age < -_LONG_BEFORE and scope.is_dated_exactly:
        return unchecked("not_in_repository", "Its last use here was long before the line was written.")
    return None


def _is_in_formula(mention: Mention) -> bool:
    span = mention.block.code_span_at(mention.start)
    code = mention.block.text[slice(*span)] if span else ""
    # Slashes alone make a list of names.
    return bool(_FORMULA.fullmatch(code)) and any(f" {sign} " in code for sign in "-+*")


def _was_real(claim: Claim, alarm: Observation) -> bool:
    """An example that was taken from the code sends the reader looking for it."""
    return claim.kind in ("path", "script") or (claim.kind == "symbol" and alarm.lost is not None)


def _is_disowned(mention: Mention) -> bool:
    return stance_of(mention) is Stance.REMOVED or stance_from_afar(mention) is Stance.UNASSERTED


def _is_unmistakable(claim: Claim) -> bool:
    """Any repository may have had a `config.yaml` or a `run()`."""
    text = claim.mention.text
    return text.count("/") > 1 or is_distinctive(stem_of(text))


def _names_its_heir(claim: Claim, alarm: Observation) -> bool:
    """A sentence with both the old name and the new one tells of the change, whatever its language."""
    now, mention = alarm.now or "", claim.mention
    is_same_sort = alarm.verdict == "renamed" or (alarm.verdict == "moved" and claim.kind == "path")
    is_plain_word = now.rstrip("/").isalpha() and (now.islower() or now.endswith("/"))
    if not is_same_sort or is_plain_word:
        return False
    (start, end), text = mention.sentence, mention.block.text
    return holds_word(now.encode(), f"{text[start : mention.start]} {text[mention.end : end]}".encode())


def _owning_up_to_gaps(seen: Observation, scope: Scope) -> Observation:
    """In a shallow or partial clone, history might have said more about whatever it could not explain."""
    is_unexplained = seen.reason == "not_in_repository" or (seen.verdict == "changed" and not seen.departure)
    if seen.reason == "incomplete_history" or (is_unexplained and scope.project.lacks_history):
        scope.project.skip(scope.note.name, "incomplete_history")
        return too_little_history() if seen.verdict == "unchecked" else seen
    return seen
