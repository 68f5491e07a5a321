"""Whether a note asserts what it mentions, denies it, recalls it, plans it or only gives it as an example."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from enum import StrEnum
from itertools import islice

from rapidfuzz import fuzz

from analysis.reading import cues
from analysis.reading.blocks import Block, Mention, of_text_alone
from analysis.reading.cues import REACH
from analysis.reading.logs import is_in_log

_SAMPLE_LINES = 12


class Stance(StrEnum):
    ASSERTED = "asserted"
    REMOVED = "removed"
    HISTORICAL = "historical"
    NEGATED = "negated"
    EXAMPLE = "example"
    UNASSERTED = "not_asserted"


@of_text_alone
def stance_of(mention: Mention) -> Stance:
    """By the cues that stand right beside the mention, or head the list that it leads."""
    before, after = mention.before[-REACH:], mention.after[:REACH]
    if cues.REMOVED_BEFORE.search(before) or cues.REMOVED_AFTER.match(after) or cues.NONE_BEFORE.search(before):
        return Stance.REMOVED
    if cues.FORMER_BEFORE.search(before) or cues.FORMER_AFTER.match(after):
        return Stance.HISTORICAL
    if not mention.before.strip("| ") and cues.BECAME.match(after) and _is_spelled_alike(mention):
        return Stance.HISTORICAL
    if cues.NEGATED_BEFORE.search(before):
        return Stance.NEGATED
    if any(cues.REMOVAL_TITLE.search(title.prose[:REACH]) for title in _titles(mention.block)):
        return Stance.HISTORICAL
    return Stance.EXAMPLE if cues.EXAMPLE_BEFORE.search(before) else Stance.ASSERTED


@of_text_alone
def stance_from_afar(mention: Mention) -> Stance:
    """By weaker signs, which excuse an alarm and change no other verdict."""
    before, after, block = mention.before[-REACH:], mention.after[:REACH], mention.block
    if cues.TO_CREATE_BEFORE.search(before) or (cues.IF_BEFORE.search(before) and cues.EXISTS_AFTER.match(after)):
        return Stance.UNASSERTED
    if any(cues.PROPOSAL_TITLE.search(title.prose[:REACH]) for title in block.context() if not title.is_item):
        return Stance.UNASSERTED
    if block.kind == "code" and (comment := _comment_above(block)) and cues.MARKED_WRONG.match(comment.source):
        return Stance.NEGATED
    titles = [] if before.strip("| ") else [title.prose[:REACH] for title in _titles(block)[:1]]
    if any(map(cues.FORBIDDING_TITLE.search, titles)) or cues.UNUSED_AFTER.match(after):
        return Stance.NEGATED
    if cues.EXAMPLE_COLUMN.search(block.column_title(mention.start)):
        return Stance.EXAMPLE
    return Stance.HISTORICAL if is_in_log(mention) else Stance.ASSERTED


def _comment_above(line: Block) -> Block | None:
    """The last one in its fence, as far back as a blank line."""
    at = bisect_left(line.group, line.start, key=lambda other: other.start)
    for above in reversed(line.group[max(0, at - _SAMPLE_LINES) : at]):
        if above.start + len(above.source) + 1 < line.start:
            break
        if not above.source[slice(*above.code_spans[0])]:
            return above
        line = above
    return None


def _is_spelled_alike(mention: Mention) -> bool:
    """`A → B`, or a row of just the two, is a rename where B is much like A. Otherwise one leads to the other."""
    other = mention.block.text[mention.outer[1] :].strip(" `→->=|")
    return ("." in other) == ("." in mention.text) and fuzz.ratio(mention.text, other) >= 65


def may_be_an_example(mention: Mention) -> bool:
    titles = [title.prose[:REACH] for title in _titles(mention.block)]
    return any(map(cues.EXAMPLE.search, (mention.before, *titles)))


def is_about_style(mention: Mention) -> bool:
    """Whether it is a way to spell names, or only shows one."""
    return cues.CASE_STYLE.search(mention.block.text[max(mention.sentence[0], mention.start - 30) : mention.end])


def is_forbidden(mention: Mention) -> bool:
    """Whether its clause opens with a ban, however far away."""
    return cues.FORBIDS.match(_clause(mention.before))


def is_advice(mention: Mention) -> bool:
    """Advice may well name what the code does not use today."""
    return cues.ADVISES.match(mention.before)


def may_be_planned(mention: Mention) -> bool:
    titles = [title.prose[:REACH] for title in _titles(mention.block)]
    return any(map(cues.PLANNED.search, (mention.before, *titles)))


def denies_existence(mention: Mention) -> bool:
    """Whether it says outright that the thing is nowhere, rather than that it left some one place."""
    before, after = mention.before[-REACH:], mention.after[:REACH]
    if cues.NARROWED.search(after) or cues.CONDITIONAL.search(before):
        return False
    return bool(cues.NOWHERE_BEFORE.search(before) or cues.NOWHERE_AFTER.match(after))


def finds_missing(mention: Mention) -> bool:
    """Whether it reports a gap, which a later commit may have filled, rather than forbids something."""
    return bool(cues.MISSING_BEFORE.search(mention.before[-REACH:])) and not cues.CONDITIONAL.search(mention.before)


def may_recall_the_past(mention: Mention) -> bool:
    """Whether any cue around it could explain why the note names something that had already left."""
    sentence = f"{mention.before} {mention.after}"
    if cues.PAST.search(sentence) or cues.NEGATION.search(_clause(mention.before)[-40:]):
        return True
    is_flow = cues.ARROW_BEFORE.search(mention.before[-10:]) or cues.TWO_ARROWS_AFTER.match(mention.after)
    if cues.ARROW_AFTER.match(mention.after) and not is_flow and mention.block.kind != "code":
        return True
    titles = [title.prose[:REACH] for title in _titles(mention.block)] + [mention.block.column_title(mention.start)]
    is_migration_table = mention.block.kind == "row" and any(map(cues.MIGRATION_TITLE.search, titles))
    return is_migration_table or any(map(cues.PAST_TITLE.search, titles))


def is_plainly_asserted(mention: Mention) -> bool:
    """Whether nothing around it hints at a plan, an example, an absence or another place.

    History cannot vouch that the note meant this repository when no commit had the thing, so the words must.
    """
    block = mention.block
    sentence = f"{mention.before} {mention.after.partition('|')[0] if block.kind == 'row' else mention.after}"
    if may_recall_the_past(mention) or cues.UNTIED.search(sentence) or cues.NEGATION.search(_clause(mention.before)):
        return False
    if cues.CONDITIONAL.search(mention.before) or cues.IF_PRESENT.search(mention.after):
        return False
    titles = [title.prose[:REACH] for title in block.context()] + [block.column_title(mention.start)]
    titles += [comment.source] if block.kind == "code" and (comment := _comment_above(block)) else []
    return not any(cues.UNTIED_TITLE.search(title) or cues.IF_PRESENT.search(title) for title in titles)


def is_retired(blocks: Sequence[Block]) -> bool:
    """Whether a banner at the top says that the whole note is a record of the past."""
    body = (block for block in blocks if block.kind != "setting")
    opening = [block for block in islice(body, 4) if block.kind == "paragraph" and not block.is_item][:1]
    return any(cues.RETIRED_BANNER.match(block.prose[:REACH]) for block in opening)


def _clause(before: str) -> str:
    """A negation reaches no further than the next dash."""
    return re.split(r"\s(?:[—–]|--?)\s|[;|]", before)[-1]


def _titles(block: Block) -> list[Block]:
    """The block that introduces it and its own heading: those further up speak of too much."""
    parent = block.parent
    while parent and parent.kind == "tree":
        parent = parent.parent
    return [title for title in (parent, block.heading) if title]
