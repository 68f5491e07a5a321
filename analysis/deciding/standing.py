"""Rules on whether a note states a thing of this code, as it is today."""

from analysis.deciding.case import Case, Timing
from analysis.deciding.rule import Table
from analysis.observing.resolving.generic import is_a_library_guide, is_a_stock_file
from analysis.reading.blocks import Style
from analysis.repository.tree import extension_of

_MANY = 0.4

STANDING = Table()
_rule = STANDING.rule


# Is the note about this code, as it is?


@_rule("example", "The note lies in a folder of fixtures or templates, and is about other code.")
def fixture_note(case: Case) -> bool:
    return case.is_in_fixture


@_rule("not_in_repository", "A skill or a manual is held only to what git shows to be about this code.")
def guide(case: Case) -> bool:
    is_a_likeness = case.seen.is_circumstantial or (case.claim.is_grounded and not case.seen.scope)
    is_made_up = case.is_in_illustration and not case.has_an_heir
    is_unsure = not case.is_proved or is_a_likeness or is_made_up or case.is_of_anybodys_code
    is_ours = case.is_a_path_of_ours and not (is_made_up and case.mention.block.language)
    return case.is_in_guide and not is_ours and (is_unsure or case.scope.share_of_strangers > _MANY)


@_rule("not_in_repository", "The note is a guide to a language or a library, and names little of this project.")
def library_guide(case: Case) -> bool:
    text = case.mention.text
    was_a_file_of_ours = case.kind == "path" and "/" in text and bool(extension_of(text)) and not is_a_stock_file(text)
    is_plain = was_a_file_of_ours and case.is_proved and not case.is_in_illustration
    return not (case.is_followed or is_plain) and is_a_library_guide(case.scope.project, case.scope)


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
    if not is_unproved or case.mention.is_link_target or case.scope.is_about_project:
        return False
    # What an agent appends to its memory says nothing of the lines above.
    return not case.is_memory or case.footing.unknown_paths_above > 2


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
    if case.mention.text.isupper():
        return False
    is_faint = case.seen.is_circumstantial or (case.claim.is_grounded and case.seen.is_minor)
    is_an_aside = is_faint and case.seen.verdict == "gone" and not case.seen.was_local and case.has("running_text")
    return (case.seen.is_circumstantial and case.has("advice")) or (is_an_aside and case.has("instruction"))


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
