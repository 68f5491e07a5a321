"""Decide a claim from what git showed and how the note speaks of it."""

from msgspec import Struct
from msgspec.structs import replace

from analysis.deciding import severity, weighing
from analysis.deciding.case import Case, Timing
from analysis.deciding.rule import Rule
from analysis.deciding.rules import RULES
from analysis.disclosure import without_uncommitted_strings
from analysis.observing.claim import Claim, Observation, too_little_history, unchecked
from analysis.observing.forms.absence import arrival
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Mention, Style
from analysis.reading.signs import Sign, has_sign
from stilltrue.artifact import Severity

AS_OBSERVED = "as_observed"
_DOUBTS: tuple[Sign, ...] = ("hedged", "past_word")
_TOO_WEAK_TO_PATCH = (
    severity.only_used,
    severity.sample,
    severity.maybe_a_record,
    severity.maybe_a_convention,
    severity.maybe_in_passing,
    severity.maybe_the_readers,
    severity.made_later,
    severity.maybe_an_output,
    severity.maybe_advice,
)


class Decision(Struct):
    """`observed` is what git alone showed, and `result` what is left of that after the `rule`."""

    claim: Claim
    observed: Observation
    result: Observation
    rule: str = AS_OBSERVED
    because: str = ""
    severity: Severity = "none"
    signs: tuple[str, ...] = ()
    weights: dict[str, int] | None = None


def could_alarm_without_history(mention: Mention) -> bool:
    return not any(has_sign(mention, sign) for sign in _DOUBTS)


def decide(claim: Claim, seen: Observation, scope: Scope) -> Decision:
    seen = without_uncommitted_strings(claim, seen, scope.project)
    case = Case(claim, seen, scope)
    if seen.verdict == "unchecked":
        decision = Decision(claim, seen, seen)
    else:
        decision = _of_absence(case) or (_of_presence(case) if seen.verdict == "holds" else _by_rules(case))
    decision.signs, decision.weights = tuple(case.signs), case.weights
    decision.result = _owning_up_to_gaps(decision.result, scope)
    return decision


def _by_rules(case: Case) -> Decision:
    rule = next(rule for rule in RULES if rule.applies(case))
    decision = Decision(case.claim, case.seen, case.seen, rule.name, rule.because)
    if rule.effect in ("error", "warning"):
        if not _is_safe_to_patch(case, rule):
            decision.result = replace(case.seen, replacement=None)
        decision.severity = "error" if rule.effect == "error" else "warning"
    elif rule.effect == "doubtful":
        decision.result = unchecked(rule.effect, f"{case.seen.message} {rule.because}")
    else:
        decision.result = unchecked(rule.effect, rule.because)
    return decision


def _is_safe_to_patch(case: Case, rule: Rule) -> bool:
    if case.is_read_by_a_host:
        return True
    if case.timing is Timing.NEVER or not weighing.is_sure_enough_to_patch(case):
        return False
    if rule.applies is severity.had_left:
        is_a_whole_name = case.kind == "symbol" or (case.kind == "path" and "/" in case.mention.text.strip("/"))
        return is_a_whole_name and case.mention.style is Style.CODE and case.mention.block.kind not in ("code", "tree")
    if case.kind == "line" and (case.timing is Timing.JUST_AFTER or case.has("under_occasion", "beside_occasion")):
        return False
    if case.is_a_version and (case.mention.block.kind == "heading" or _is_deep_in_a_sentence(case)):
        return False  # what is said of one release need not go for the next
    # A name that is changed in one line of a sample no longer fits the others.
    is_part_of_a_sample = case.kind == "symbol" and case.is_in_illustration and not case.is_in_import
    return rule.applies not in _TOO_WEAK_TO_PATCH and not is_part_of_a_sample


def _is_deep_in_a_sentence(case: Case) -> bool:
    return case.has("in_passing") and case.has("running_text")


def _of_presence(case: Case) -> Decision:
    if case.kind == "value" and case.has("said_removed", "said_former", "negated"):
        because = "The note does not say that it is so."
        return Decision(case.claim, case.seen, unchecked("not_asserted", because), "value_not_asserted", because)
    return Decision(case.claim, case.seen, case.seen)


def _of_absence(case: Case) -> Decision | None:
    """Turns the verdict on a thing's presence into one on its absence, where that is what the note claims."""
    seen, style = case.seen, case.mention.style
    claim = replace(case.claim, kind="absence", subject=None, stated=None)
    if seen.verdict in ("gone", "moved", "renamed") and case.kind != "line" and case.has("said_removed"):
        result = Observation("holds", "It is no longer there, as the note says.")
        return Decision(claim, seen, result, "gone_as_said", "The note says that it was removed, and it was.")
    if seen.verdict != "holds" or style < Style.SNIPPET or case.kind not in ("path", "symbol"):
        return None
    is_denied = style is Style.CODE and case.has("denied")
    if not (is_denied or case.has("found_missing")) or case.is_in_fixture or case.is_in_guide:
        return None
    if case.is_in_retired_note:
        return None
    back = arrival(case.claim, seen, case.scope, is_denied=is_denied)
    if back is None:
        return None
    return Decision(
        claim,
        back,
        back,
        "there_after_all",
        "The note says that it is not there.",
        "warning" if back.is_minor else "error",
    )


def _owning_up_to_gaps(seen: Observation, scope: Scope) -> Observation:
    """In a shallow or partial clone, history might have said more about whatever it could not explain."""
    is_unexplained = seen.reason == "not_in_repository" or (seen.verdict == "changed" and not seen.departure)
    if seen.reason == "incomplete_history" or (is_unexplained and scope.project.lacks_history):
        scope.project.skip(scope.note.name, "incomplete_history")
        return too_little_history() if seen.verdict == "unchecked" else seen
    return seen
