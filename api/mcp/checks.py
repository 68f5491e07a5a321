"""What the tools check, fix and dismiss answer. Only `fix` loads the store."""

import os
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from local.native_notes import MemoryRequest
from local.sites import from_here
from reports.agent_text import DATA_NOTICE, finding_lines, gap_lines, quoted, quoted_place, rewritten_lines
from reports.coverage import has_notes, wide_gaps
from reports.dismissals import find_alarms, find_cause
from reports.explanation import is_doubtful
from reports.fix import lines_with_endings
from reports.report import plural, tally
from service.checks.briefing import not_found, stale_memory_lines
from service.checks.direct import check_here
from service.checks.dismissing import write_dismissals
from service.checks.one_note import check_one_note
from service.checks.request import Check
from service.checks.result import CheckResult
from stilltrue.errors import StilltrueError

if TYPE_CHECKING:
    from service.checks.fixing import FixedNote

_DRAFT = "draft.md"
_LONGEST_EDIT = 2000


def check(
    project: str | None, text: str | None, note: str | None, since: str | None, doubtful: bool, limit: int
) -> str:
    if text is not None and since:
        raise StilltrueError("invalid_request", "A draft has no history. Give text or since, not both.")
    result = _run(project, note, since, text)
    report = result.report
    doubts = not_found(report) if text is not None else list(filter(is_doubtful, report.artifact.get("findings", [])))
    lines = [*finding_lines(report, report.alarms, limit), *stale_memory_lines(result, limit)]
    if doubts and (doubtful or text is not None):
        lines += ["These could not be confirmed. Judge them yourself:", *finding_lines(report, doubts, limit)]
    lines += [*rewritten_lines(report, limit), *gap_lines(wide_gaps(report), limit)]
    heading = f"{tally(report)}." if has_notes(report) else "No notes were checked."
    heading += f" {len(doubts):,} doubtful; ask with doubtful=true." if doubts and not doubtful and text is None else ""
    if result.notes.notices:
        lines.append("Not everything was checked. The user can see what and why with `stilltrue check`.")
    return "\n".join([f"{heading} {DATA_NOTICE}" if lines else heading, *lines])


def fix(project: str | None, note: str | None, since: str | None, limit: int) -> str:
    from service.checks.fixing import accepted_corrections, fixed_in, plan_fix
    from service.context import local_context
    from service.seam.local import LocalService

    result = _run(project, note, since)
    with ExitStack() as stack:
        corrections = accepted_corrections(result, lambda: LocalService(stack.enter_context(local_context())))
    report, notes = result.report, plan_fix(result, corrections).notes
    edits = [edit for each in notes for edit in _edits(each)]
    lines = edits[:limit] + [f"... and {len(edits) - limit:,} more: make these, and ask again."] * (len(edits) > limit)
    fixed = set(map(id, fixed_in(notes)))
    if by_hand := [each for each in report.alarms if id(each) not in fixed]:
        lines += ["These need your own judgement:", *finding_lines(report, by_hand, limit)]
    lines += gap_lines(wide_gaps(report), limit)
    heading = (
        f"{plural(len(edits), 'edit')} for you to make; no file was changed." if edits else "There is no sure edit."
    )
    return "\n".join([f"{heading} {DATA_NOTICE}" if lines else heading, *lines])


def dismiss(project: str | None, note: str | None, fingerprint: str, reason: str, whole_cause: bool) -> str:
    if not reason.strip():
        raise StilltrueError("invalid_request", "Give the reason why the statement is still true.")
    result = _run(project, note, None)
    found = (find_cause if whole_cause else find_alarms)(result.shared_report, fingerprint)
    file = write_dismissals(result, found, reason.strip())
    return f"Dismissed {plural(len(found), 'finding')} in {quoted_place(from_here(file))}, until the evidence changes."


def _run(project: str | None, note: str | None, since: str | None, text: str | None = None) -> CheckResult:
    whole = Check(projects=[project or os.curdir], since=since, memory=MemoryRequest(is_unattended=True))
    if text is not None:
        return check_here(replace(whole, drafts={note or _DRAFT: text}, memory=None))
    return check_here(whole) if note is None else check_one_note(whole, note)


def _edits(note: "FixedNote") -> list[str]:
    """Whole lines, as they are and as they should be."""
    from difflib import SequenceMatcher

    old, new = (
        [line.rstrip("\r\n") for line in lines_with_endings(each)] for each in (note.before, note.rewrite.content)
    )
    edits = []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            place = quoted_place(f"{from_here(note.file)}:{start + 1}")
            was, now = (quoted("\n".join(part), _LONGEST_EDIT) for part in (old[start:end], new[new_start:new_end]))
            edits.append(f"- {place}: replace {was} with {now}")
    return edits
