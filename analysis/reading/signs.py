"""The named signs of a note's stance on a mention. They are read from its text alone, and only when asked for."""

from collections.abc import Callable
from typing import Literal

from analysis.reading import records, stance
from analysis.reading.blocks import Mention

Sign = Literal[
    "said_removed", "said_former", "listed_as_removed", "negated", "banned", "denied", "found_missing", "for_instance",
    "to_be_made", "proposed", "in_log", "open_issue", "under_occasion", "beside_occasion", "past_tense", "past_word",
    "example_word", "plan_word", "hedged", "naming", "advice", "instruction", "said_generated", "said_untracked",
    "formula", "declared_by_sample", "running_text", "third_party", "version_of_its_day", "affix", "good_or_bad",
    "conditional", "generation", "narrative", "in_passing", "git_command", "open_ended", "in_inventory",
    "does_something",
]  # fmt: skip

READERS: dict[Sign, Callable[[Mention], bool]] = {
    "said_removed": stance.is_said_removed,
    "said_former": stance.is_said_former,
    "listed_as_removed": stance.is_listed_as_removed,
    "negated": stance.is_negated,
    "banned": stance.is_banned,
    "denied": stance.denies_existence,
    "found_missing": stance.finds_missing,
    "for_instance": stance.is_for_instance,
    "to_be_made": stance.is_to_be_made,
    "proposed": stance.is_proposed,
    "in_log": records.is_in_log,
    "open_issue": records.is_open_issue,
    "under_occasion": records.is_under_an_occasion,
    "beside_occasion": records.is_beside_an_occasion,
    "version_of_its_day": records.is_version_of_its_day,
    "past_tense": records.is_told_in_the_past,
    "narrative": records.is_in_a_narrative,
    "past_word": stance.may_recall_the_past,
    "example_word": stance.is_near_an_example,
    "plan_word": stance.is_near_a_plan,
    "hedged": stance.is_hedged,
    "naming": stance.is_about_style,
    "affix": stance.is_an_affix,
    "good_or_bad": stance.is_shown_as_good_or_bad,
    "conditional": stance.is_in_a_condition,
    "generation": stance.names_a_generation,
    "does_something": stance.does_something,
    "advice": stance.is_advice,
    "instruction": stance.is_an_instruction,
    "said_generated": stance.is_said_generated,
    "said_untracked": stance.is_said_untracked,
    "running_text": stance.is_in_running_text,
    "in_passing": stance.is_in_passing,
    "git_command": stance.is_in_a_git_command,
    "open_ended": stance.is_open_ended,
    "in_inventory": stance.is_in_an_inventory,
    "third_party": stance.is_near_a_third_party,
    "formula": stance.is_in_a_formula,
    "declared_by_sample": stance.is_declared_by_a_sample,
}


def has_sign(mention: Mention, sign: Sign) -> bool:
    """The answer stays with the mention, for when the same note is checked at another revision."""
    if sign not in mention.signs:
        mention.signs[sign] = READERS[sign](mention)
    return mention.signs[sign]
