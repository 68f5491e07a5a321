"""Rules that make an alarm a warning. An error fails a commit, so it needs proof and a plain statement."""

import re

from analysis.deciding.case import Case, Timing
from analysis.deciding.rule import Table
from analysis.reading.blocks import Style

_DEEP_PAGE = re.compile(r"(?i)(?:^|/)doc(?:s|umentation)?/.+/")

SEVERITY = Table()
_rule = SEVERITY.rule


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


@_rule("warning", "The definition left, but the program still has the word.")
def still_in_use(case: Case) -> bool:
    return case.seen.is_still_in_use and not case.has_an_heir


@_rule("warning", "It was made only after the line was written, so the line may never have meant it.")
def made_later(case: Case) -> bool:
    return case.kind == "path" and case.came_later


@_rule("warning", "It broke after the line was written, but may be a file that a tool or the reader makes.")
def maybe_an_output(case: Case) -> bool:
    if case.kind != "path" or case.mention.is_link_target:
        return False
    is_an_argument = case.mention.block.is_shell and case.mention.block.kind == "code"
    if case.is_source_file:
        return is_an_argument and "/" not in case.mention.text.removeprefix("./") and case.seen.verdict == "gone"
    return case.is_in_guide or is_an_argument or case.has("hedged") or not case.footing.is_firm


@_rule("warning", "It broke after the line was written, but the sentence may only advise or explain.")
def maybe_advice(case: Case) -> bool:
    if case.seen.is_circumstantial:
        return case.has("advice") or (case.mention.block.is_shell and case.seen.verdict == "gone")
    if case.kind != "symbol" or (case.has_an_heir and case.seen.lost is not None):
        return False
    return case.is_in_guide or (case.has("running_text") and case.has("in_passing", "hedged"))


@_rule("warning", "It broke after the line was written, but the docs' subfolders hold many pages that nobody keeps up.")
def maybe_filed_away(case: Case) -> bool:
    return case.is_in_page and not case.is_followed and bool(_DEEP_PAGE.search(case.scope.path or ""))
