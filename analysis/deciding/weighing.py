"""What speaks for and against an alarm that no rule has silenced. None of these settles it, and their sum says much.

The points are the rounded coefficients of a regression, which benchmarks/accuracy/README.md describes.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from analysis.deciding import severity
from analysis.deciding.case import Case, Timing
from analysis.deciding.rule import Table, Test
from analysis.observing.resolving.generic import is_a_rule_or_skill

ENOUGH_FOR_A_WARNING = -2
ENOUGH_IN_A_PAGE_OF_THE_DOCS = 0
ENOUGH_FOR_AN_ERROR = 0
ENOUGH_FOR_A_FIX = 0

_DAY = 86_400
_SHORT = 12
_FEW_LINES = 5


class Weight(NamedTuple):
    name: str
    points: int
    because: str
    applies: Test
    is_wording: bool


WEIGHTS: list[Weight] = []
WEIGHED = Table()
"""The last rules, for what git proves and the note plainly states."""


def _weight(points: int, because: str, *, is_wording: bool = False) -> Callable[[Test], Test]:
    def add(test: Test) -> Test:
        WEIGHTS.append(Weight(test.__name__, points, because, test, is_wording))
        return test

    return add


def weights_of(case: Case) -> dict[str, int]:
    if case.weights is None:
        case.weights = {each.name: each.points for each in WEIGHTS if each.applies(case)}
    return case.weights


def total(case: Case) -> int:
    return sum(weights_of(case).values())


def is_outweighed(case: Case) -> bool:
    """Words never count against a break that git proves."""
    enough = ENOUGH_IN_A_PAGE_OF_THE_DOCS if case.is_in_page else ENOUGH_FOR_A_WARNING
    if total(case) >= enough or not any(rule.applies(case) for rule in severity.SEVERITY):
        return False
    seen = case.seen
    if not case.is_proved or seen.is_minor or seen.is_circumstantial or seen.is_still_in_use or case.is_in_illustration:
        return True
    against = sum(each.points for each in WEIGHTS if each.is_wording and each.name in weights_of(case))
    return total(case) - against < enough


def is_sure_enough_to_patch(case: Case) -> bool:
    """That a version or a line is only a little off casts no doubt on the right one."""
    ignored = (new_number, minor) if case.kind in ("dependency", "line") else (new_number,)
    return total(case) - sum(weights_of(case).get(each.__name__, 0) for each in ignored) >= ENOUGH_FOR_A_FIX


@WEIGHED.rule("warning", "It broke after the line was written, but little else shows that the note meant it.")
def lightly_tied(case: Case) -> bool:
    return total(case) < ENOUGH_FOR_AN_ERROR


@WEIGHED.rule("error", "It was true, and a later change broke it.")
def broke_later(_: Case) -> bool:
    return True


# What git shows


@_weight(2, "It is a whole path, is declared, or is placed by the note.")
def tied(case: Case) -> bool:
    return case.is_tied_by_itself


@_weight(1, "It is a path of several parts.")
def long_path(case: Case) -> bool:
    return case.kind == "path" and "/" in case.mention.text.strip("/")


@_weight(2, "It is a command, a route, a link, a count or an imported name that moved.")
def declared(case: Case) -> bool:
    is_imported = case.is_in_import and case.kind == "symbol" and case.seen.verdict == "moved"
    return is_imported or case.kind in ("script", "route", "link", "count")


@_weight(1, "It is a line number.")
def line_number(case: Case) -> bool:
    return case.kind == "line"


@_weight(1, "It was looked for in the file that the note gives.")
def in_scope(case: Case) -> bool:
    return bool(case.seen.scope)


@_weight(1, "The same statement names the file that lost it, or its folder.")
def file_named(case: Case) -> bool:
    left = f"{case.seen.departure.change.path}/" if case.seen.departure else ""
    places = (
        each for each in case.scope.places.get(case.mention.block, ()) if each.mention.text not in case.mention.text
    )
    return any(left.startswith(f"{path}/") for place in places for path in place.located.paths)


@_weight(2, "It has a new name.")
def renamed(case: Case) -> bool:
    is_a_word = case.kind == "value" and case.claim.stated is None and case.seen.is_circumstantial
    return case.seen.verdict == "renamed" or (is_a_word and case.seen.verdict == "changed" and case.is_proved)


@_weight(1, "It has a new place.")
def moved(case: Case) -> bool:
    return case.seen.verdict == "moved"


@_weight(-2, "No commit had it.")
def never_there(case: Case) -> bool:
    return case.timing is Timing.NEVER


@_weight(-2, "It had left when the line was written.")
def left_before(case: Case) -> bool:
    return case.timing is Timing.BEFORE


@_weight(-1, "Its file was not edited within a day of the line's writing.")
def written_apart(case: Case) -> bool:
    departure, first = case.seen.departure, case.scope.first_mention(case.mention)
    changes = case.scope.project.history.changes_of(departure.change.path) if departure and first else ()
    return first is not None and bool(changes) and all(abs(each.time - first.time) >= _DAY for each in changes)


@_weight(-2, "The file was made only after the line was written.")
def came_later(case: Case) -> bool:
    return severity.made_later(case)


@_weight(-3, "It is only a little off.")
def minor(case: Case) -> bool:
    return case.seen.is_minor and case.timing is not Timing.NEVER


@_weight(2, "It is a number that was right, and the code plainly has another now.")
def new_number(case: Case) -> bool:
    seen = case.seen
    if not (minor(case) and case.is_proved and seen.verdict == "changed" and seen.now and seen.now[0].isdigit()):
        return False
    if case.kind == "line":
        return all(abs(int(each) - int(seen.now)) > _FEW_LINES for each in re.findall(r"\d+", case.mention.text))
    return case.kind in ("value", "dependency")


@_weight(-2, "It moved, and the note's words may still lead to it.")
def near_move(case: Case) -> bool:
    return case.seen.is_minor and case.seen.verdict == "moved" and not case.is_in_import


@_weight(-2, "The code only used the word.")
def circumstantial(case: Case) -> bool:
    return case.seen.is_circumstantial and not case.seen.is_minor


@_weight(-4, "The program still has the word.")
def word_remains(case: Case) -> bool:
    return case.seen.is_still_in_use


# What stands around it


@_weight(1, "The commit that broke it broke something beside it too.")
def shared_cause(case: Case) -> bool:
    return case.left_with_it > 0


@_weight(1, "That commit broke three or more things beside it.")
def common_cause(case: Case) -> bool:
    return case.left_with_it > 2


@_weight(1, "Twelve or more paths and names of this code stand near it.")
def dense_passage(case: Case) -> bool:
    return case.footing.own >= 12


@_weight(2, "It stands in the first ten paragraphs.")
def at_the_top(case: Case) -> bool:
    return case.footing.is_at_the_top


@_weight(1, "Its title announces a layout, a stack or an overview.")
def inventory(case: Case) -> bool:
    return case.has("in_inventory")


@_weight(-2, "A third of what is named just before it was never in the project.")
def after_strangers(case: Case) -> bool:
    return case.footing.follows_strangers


@_weight(-1, "Three or more paths above it were never in the project.")
def unknown_paths(case: Case) -> bool:
    return case.footing.unknown_paths_above > 2


@_weight(-1, "It stands in a rule, a skill or a doc, which are often copied in or general.")
def general_note(case: Case) -> bool:
    return case.is_in_guide or is_a_rule_or_skill(case.scope)


# How it is written


@_weight(-1, "It has fewer than twelve characters.")
def short(case: Case) -> bool:
    return len(case.mention.text) < _SHORT


@_weight(-2, "It is a pattern of paths.")
def pattern(case: Case) -> bool:
    return case.kind == "path" and any(mark in case.mention.text for mark in "*<")


@_weight(-2, "It stands in fenced code.")
def fenced(case: Case) -> bool:
    return case.mention.block.kind == "code"


@_weight(-2, "It may be an example.", is_wording=True)
def shown(case: Case) -> bool:
    return severity.sample(case)


@_weight(-3, "It may be told of a past day.", is_wording=True)
def dated(case: Case) -> bool:
    return severity.maybe_a_record(case)


@_weight(-2, "It may be a file that a tool or the reader makes.", is_wording=True)
def output(case: Case) -> bool:
    return severity.maybe_an_output(case)


@_weight(-1, "Words around it hint at a plan, a condition or another place.", is_wording=True)
def hedged(case: Case) -> bool:
    return case.has("hedged")
