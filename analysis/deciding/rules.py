"""The table of rules. The first that applies to an alarm decides it.

Words that stand apart from a mention never silence what git proves: they only lower it to a warning.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from analysis.deciding.case import Case, Timing
from analysis.observing.resolving.footing import has_footing
from analysis.reading.blocks import Style
from analysis.reading.tokens import parts_of
from analysis.repository.tree import extension_of

_DAY = 86_400
_MANY = 0.4
_RELEASE = re.compile(r"v?\d+\.\d+\.\d+")

Test = Callable[[Case], bool]


class Rule(NamedTuple):
    """`effect` is the alarm's severity, or else the reason for which the claim is left unchecked."""

    name: str
    effect: str
    because: str
    applies: Test


RULES: list[Rule] = []


def _rule(effect: str, because: str) -> Callable[[Test], Test]:
    def add(test: Test) -> Test:
        RULES.append(Rule(test.__name__, effect, because, test))
        return test

    return add


# Is the note about this code, as it is?


@_rule("example", "The note lies in a folder of fixtures or templates, and is about other code.")
def fixture_note(case: Case) -> bool:
    return case.is_in_fixture


@_rule("not_in_repository", "A skill or a manual is held only to what git shows to be about this code.")
def guide(case: Case) -> bool:
    is_a_likeness = case.seen.is_circumstantial or (case.claim.is_grounded and not case.seen.scope)
    is_made_up = case.is_in_illustration and not case.has_an_heir
    is_unsure = not case.is_proved or is_a_likeness or is_made_up or case.is_of_anybodys_code
    return case.is_in_guide and not case.is_a_path_of_ours and (is_unsure or case.scope.share_of_strangers > _MANY)


@_rule("error", "The agent's host reads this itself, whatever the words around it say.")
def read_by_host(case: Case) -> bool:
    return case.is_read_by_a_host and case.seen.departure is not None


@_rule("warning", "The agent's host reads this itself, and would never have found it.")
def never_loaded(case: Case) -> bool:
    return case.is_read_by_a_host


@_rule("historical", "The note is filed or marked as a record of the past.")
def retired_note(case: Case) -> bool:
    return case.is_in_retired_note


@_rule("not_in_repository", "The note may be about another repository.")
def global_memory(case: Case) -> bool:
    is_telling = case.seen.departure is not None and case.is_unmistakable
    return not is_telling and not case.scope.is_surely_about_project(case.mention)


@_rule("not_in_repository", "Few of the note's paths were ever here, so it may be about other code.")
def foreign_note(case: Case) -> bool:
    is_unproved = (case.timing is Timing.NEVER and not case.seen.paths) or case.seen.is_circumstantial
    return is_unproved and not case.mention.is_link_target and not case.scope.is_about_project


# Does it say that the thing is there?


@_rule("historical", "The note itself says that it was removed or replaced.")
def said_gone(case: Case) -> bool:
    return case.has("said_removed", "said_former", "listed_as_removed")


@_rule("historical", "The note names what it became, too.")
def names_heir(case: Case) -> bool:
    return case.names_its_heir


@_rule("negated", "The note denies or forbids it.")
def ban(case: Case) -> bool:
    return case.has("negated", "banned")


@_rule("not_asserted", "The note proposes it, or says what to do if it is there.")
def plan(case: Case) -> bool:
    is_a_draft = case.is_in_plan and (case.mention.block.kind == "code" or not case.is_proved)
    return is_a_draft or case.has("to_be_made", "proposed")


@_rule("historical", "The note records finished work, which was true on its day.")
def record(case: Case) -> bool:
    return case.has("in_log")


@_rule("historical", "The note gives a line or a number as it was on one occasion.")
def figure_of_its_day(case: Case) -> bool:
    if case.is_a_version and case.has("version_of_its_day"):
        return True
    is_figure = case.is_memory and case.seen.verdict == "changed" and case.seen.is_minor and case.kind != "quote"
    is_followed = case.kind == "line" and case.timing is Timing.AFTER and not case.has("past_tense")
    is_dated = is_figure and (
        case.is_in_note_of_one_occasion or (not is_followed and case.has("under_occasion", "beside_occasion"))
    )
    return is_dated and not case.has("open_issue")


@_rule("example", "It is, or shows, a way to spell names.")
def naming_example(case: Case) -> bool:
    is_bare = "/" not in case.mention.text.rstrip("/") and (case.kind == "path" or "." not in case.mention.text)
    return (case.kind in ("symbol", "path") and is_bare and case.has("naming")) or case.has("affix")


@_rule("example", "It is only an example.")
def example(case: Case) -> bool:
    was_real = case.is_proved and not case.seen.is_circumstantial and case.kind not in ("value", "dependency", "quote")
    is_a_figure = case.claim.is_grounded and case.kind == "value"
    is_a_likeness = case.seen.is_minor and case.kind in ("quote", "symbol", "line") and not case.is_memory
    is_shown = (is_a_figure or is_a_likeness) and case.has("example_word")
    is_an_example = is_shown or case.has("good_or_bad", "git_command") or (not was_real and case.has("for_instance"))
    return is_an_example and not case.has_an_heir


@_rule("not_asserted", "The note says what to set it to, not what it is.")
def instruction(case: Case) -> bool:
    was_defined_so = case.is_proved and case.seen.lost is not None
    return case.kind == "value" and case.claim.subject is not None and not was_defined_so and case.has("instruction")


@_rule("generated", "The note says that it is generated or untracked, so it may be on disk.")
def generated(case: Case) -> bool:
    if case.kind != "path":
        return False
    is_gone_for_good = case.is_proved and (case.is_source_file or case.seen.verdict == "moved")
    is_unproved = not is_gone_for_good or (case.seen.verdict != "moved" and "generated" in case.mention.text)
    return case.has("said_untracked") or (is_unproved and case.has("said_generated"))


@_rule("not_asserted", "The note advises it, and does not say that the code has it.")
def advice(case: Case) -> bool:
    return case.seen.is_circumstantial and not case.mention.text.isupper() and case.has("advice")


# Where git does not show that it broke after the line was written, weaker signs count.


@_rule("not_in_repository", "It was not found, and the note may not mean this repository as it is.")
def hedged(case: Case) -> bool:
    if case.timing is not Timing.NEVER or case.kind == "line":
        return False
    if case.seen.verdict == "never_existed" and (
        case.is_in_note_of_one_occasion or (case.kind == "dependency" and case.has("running_text"))
    ):
        return True
    if case.kind == "symbol" and case.mention.style is Style.PROSE and case.mention.after.startswith(":"):
        return True
    if case.seen.is_in_company or (case.kind == "dependency" and case.seen.verdict == "changed"):
        return case.has("past_word", "example_word", "plan_word")
    return case.has("past_word") or (not case.mention.is_link_target and case.has("hedged"))


@_rule("historical", "It had left when the line was written, and the note may record that.")
def recalled(case: Case) -> bool:
    return not case.is_proved and (case.has("past_word", "past_tense") or case.is_disowned_elsewhere)


@_rule("historical", "It tells of the past, in a dated note or where git shows little.")
def story(case: Case) -> bool:
    is_faint = case.seen.is_minor or case.seen.is_circumstantial
    is_weak = is_faint or not case.is_proved or case.is_in_diary
    is_shaky = is_faint or case.timing < Timing.AFTER
    is_told = (is_shaky and case.has("past_tense")) or (is_weak and case.has("narrative"))
    is_told = is_told or (is_shaky and case.is_memory and case.kind != "link" and case.has("under_occasion"))
    return case.kind != "line" and is_told and not case.has("open_issue")


@_rule("not_asserted", "The note says what goes for that version, not that the project has it.")
def about_a_version(case: Case) -> bool:
    return case.is_a_version and (case.has("conditional") or (case.kind == "dependency" and case.has("generation")))


@_rule("example", "It had left when the line was written, and may only be an example.")
def vague_example(case: Case) -> bool:
    is_vague = case.mention.style < Style.CODE if case.claim.stated is None else case.kind == "value"
    return not case.is_proved and ((is_vague and case.has("example_word")) or case.has("declared_by_sample", "formula"))


@_rule("not_asserted", "It had left when the line was written, and may only be planned.")
def vague_plan(case: Case) -> bool:
    is_in_passing = case.kind == "dependency" and case.seen.verdict == "gone" and not case.is_proved
    return (case.timing is Timing.BEFORE or is_in_passing) and case.mention.style < Style.CODE and case.has("plan_word")


# How much does git prove?


@_rule("doubtful", "It was made only after the line was written, so the note may ask for it rather than describe it.")
def made_to_order(case: Case) -> bool:
    return case.is_in_guide and case.kind == "path" and case.seen.verdict == "gone" and case.came_later


@_rule("doubtful", "The paragraph tells a story, and the sentence speaks of a change.")
def anecdote(case: Case) -> bool:
    return case.kind != "line" and case.has("narrative") and case.has("past_word") and not case.has("open_issue")


@_rule("doubtful", "It is one word, and the note may mean any folder or program of that name.")
def any_folder(case: Case) -> bool:
    name = case.mention.text.removeprefix("./").strip("/\\")
    if case.kind != "path" or "/" in name or (extension_of(name) and not case.mention.text.endswith("/")):
        return False
    is_loose = case.mention.block.kind == "paragraph" and case.has("in_passing") and case.has("hedged")
    return case.is_in_guide or case.has("example_word") or is_loose


@_rule("doubtful", "No commit had it, and a sentence may make up a path to show what it means.")
def path_in_passing(case: Case) -> bool:
    is_bare = case.kind == "path" and case.seen.verdict == "never_existed" and not case.seen.paths
    return is_bare and not case.mention.is_link_target and case.has("in_passing")


@_rule("doubtful", "The code only had the same words, and not when the line was written.")
def lost_use(case: Case) -> bool:
    return (
        (case.seen.is_circumstantial or case.kind == "quote") and case.timing is Timing.BEFORE and not case.seen.scope
    )


@_rule("doubtful", "Only a likeness ties it to that code, which the note may never have meant.")
def likeness(case: Case) -> bool:
    return case.seen.is_a_guess


@_rule("doubtful", "The code had these words, which may not be where the note took them from.")
def stray_quote(case: Case) -> bool:
    is_a_statement = case.mention.block.kind != "code" and any(mark in case.mention.text for mark in "(=")
    return case.kind == "quote" and case.seen.verdict == "gone" and case.seen.is_minor and not is_a_statement


@_rule("doubtful", "The number is given to a command, which may take any.")
def number_in_command(case: Case) -> bool:
    return case.kind == "value" and case.mention.block.is_shell and bool(_RELEASE.fullmatch(case.mention.text))


@_rule("doubtful", "The command stands in a sample of settings, which may be any project's.")
def command_in_settings(case: Case) -> bool:
    return case.kind == "script" and case.mention.block.language in ("json", "jsonc", "yaml", "yml")


@_rule("doubtful", "The code only used it, and the note may be describing something that is not the code's.")
def used_in_passing(case: Case) -> bool:
    name = case.mention.text.rpartition(".")[2]
    if case.kind != "symbol" or case.seen.verdict != "gone" or name.isupper() or case.seen.was_local:
        return False
    is_a_word = case.seen.is_circumstantial or (case.was_a("key") and not case.seen.scope)
    is_a_key = name.islower() and "_" in name.strip("_") and "(" not in name and case.is_source_file
    return is_a_word and (not is_a_key or case.has("third_party"))


@_rule("doubtful", "Git shows little, and a sample is free to differ from the code.")
def slight_in_sample(case: Case) -> bool:
    is_unproved = case.timing is Timing.NEVER or (case.seen.is_minor and case.kind not in ("quote", "signature"))
    is_sample = case.is_in_illustration and bool(case.mention.block.language) and case.kind in ("symbol", "value")
    return is_sample and is_unproved and not case.seen.scope and case.claim.stated is None and not case.has_an_heir


@_rule("doubtful", "It is off by one, and may have been counted in another way.")
def counted_otherwise(case: Case) -> bool:
    stated, now = case.claim.stated or "", case.seen.now or ""
    is_close = case.kind == "count" and stated.isdigit() and now.isdigit() and abs(int(stated) - int(now)) == 1
    return is_close and not case.is_proved


@_rule("doubtful", "It is a lower bound, and is not known to have been the project's own when the line was written.")
def lower_bound(case: Case) -> bool:
    was_the_minimum = case.kind == "dependency" and (case.is_proved or case.was_true_when_first_said)
    return case.kind in ("dependency", "value") and not was_the_minimum and case.has("open_ended")


@_rule("doubtful", "It stands in a sample, and had left when that was written.")
def old_sample(case: Case) -> bool:
    is_fenced = case.is_in_illustration and bool(case.mention.block.language) and case.kind != "path"
    return case.had_left and (is_fenced or (case.is_in_sample and case.kind == "symbol"))


@_rule("doubtful", "Git shows little, and the sentence does more than state it.")
def slight_in_argument(case: Case) -> bool:
    if case.had_left and case.seen.verdict != "changed" and case.has("hedged"):
        return case.has("in_passing", "running_text")
    is_listed_only = case.kind == "symbol" and case.seen.is_minor and case.mention.block.kind == "paragraph"
    return is_listed_only and case.has("running_text")


@_rule("doubtful", "The sample declares it, and so needs no such name in the code.")
def own_to_sample(case: Case) -> bool:
    return case.is_in_sample and case.kind == "symbol" and case.has("declared_by_sample")


@_rule("doubtful", "The package had been dropped when the line was written, which may be what the line is about.")
def dropped_package(case: Case) -> bool:
    return case.kind == "dependency" and case.had_left and case.seen.verdict != "changed"


@_rule("doubtful", "It had long left when the line was written, so the note may mean something else.")
def long_gone(case: Case) -> bool:
    is_old = case.had_left and case.lead < -_DAY
    is_in_text = case.kind == "path" and case.mention.block.kind == "paragraph" and bool(case.mention.before.strip())
    if case.kind == "symbol":
        is_short = len(parts_of(case.mention.text.partition("(")[0])) < 3
        return is_old and is_short and not case.seen.scope and not case.was_a("function", "method")
    is_in_text = is_in_text and not case.mention.text.startswith("./")
    is_vague = not (case.is_unmistakable or case.is_source_file) and "/" not in case.mention.text.strip("/")
    # A folder may well be made at run time, or by the reader.
    return is_old and is_in_text and (is_vague or not extension_of(case.mention.text.rstrip("/")))


@_rule("doubtful", "Only the last digits differ, and the sentence may be about that very release.")
def release_in_passing(case: Case) -> bool:
    is_same_line = (case.claim.stated or "").split(".")[:2] == (case.seen.now or "").split(".")[:2]
    return case.kind == "dependency" and case.seen.verdict == "changed" and is_same_line and case.has("running_text")


@_rule("doubtful", "It would only be a warning, and the text around it names little else of this code.")
def no_footing(case: Case) -> bool:
    if case.is_tied_by_itself:
        return False
    is_a_warning = any(rule.effect == "warning" and rule.applies(case) for rule in RULES)
    return is_a_warning and not has_footing(case.mention, case.scope)


@_rule("warning", "No commit is known in which it was true.")
def never_true(case: Case) -> bool:
    return case.timing is Timing.NEVER


@_rule("warning", "It had already left when the line was written.")
def had_left(case: Case) -> bool:
    return case.had_left


@_rule("warning", "The note is only a little off, or is tied to the code only by a likeness.")
def slight(case: Case) -> bool:
    return case.seen.is_minor


@_rule("warning", "The code only used it, and never defined it.")
def only_used(case: Case) -> bool:
    is_a_variable_it_read = case.mention.text.isupper() and case.is_source_file
    return case.seen.is_circumstantial and not is_a_variable_it_read


@_rule("warning", "It stands in a sample or an example, which sends the reader looking for it.")
def sample(case: Case) -> bool:
    is_in_snippet = case.kind == "symbol" and case.mention.style is Style.SNIPPET and not case.seen.scope
    is_in_snippet = is_in_snippet and case.mention.block.kind == "paragraph" and case.has("in_passing")
    return case.is_in_sample or is_in_snippet or case.has("for_instance", "example_word")


@_rule("warning", "It broke after the line was written, but the note may be telling of its own day.")
def maybe_a_record(case: Case) -> bool:
    is_of_a_day = case.is_in_note_of_one_occasion or (case.is_in_diary and case.has("running_text", "past_word"))
    is_dated = is_of_a_day or case.has("under_occasion", "beside_occasion", "past_tense")
    return (is_dated and not case.has("open_issue")) or (case.timing < Timing.AFTER and case.has("past_word"))


@_rule("warning", "It broke after the line was written, but the note may mean any file of that name.")
def maybe_a_convention(case: Case) -> bool:
    text = case.mention.text
    if case.kind != "path" or "/" in text.strip("./"):
        return False
    is_any_such_file = not case.is_source_file and case.seen.verdict == "gone" and case.has("hedged", "advice")
    return case.is_in_guide or is_any_such_file


@_rule("warning", "It broke after the line was written, but the sentence may only touch on it.")
def maybe_in_passing(case: Case) -> bool:
    if case.seen.verdict == "moved" or case.kind == "script":
        return False
    if case.kind == "dependency" and case.is_in_guide:
        return case.seen.verdict != "changed"
    if not case.has("in_passing"):
        return False
    is_paperwork = case.kind == "path" and not case.is_source_file
    return is_paperwork or case.has("narrative", "third_party") or (case.has("past_word") and case.has("running_text"))


@_rule("warning", "It broke after the line was written, but a manual also speaks of its readers' code.")
def maybe_the_readers(case: Case) -> bool:
    return case.is_in_manual and case.kind in ("symbol", "signature", "script", "route")


@_rule("error", "It was true, and a later change broke it.")
def broke_later(_: Case) -> bool:
    return True
