"""What correcting a stale card would write, on top of what its user has already accepted for the entry."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from service.inbox.candidates import Said
from service.inbox.decisions import Decisions
from service.inbox.rewriting import fixed_text
from stilltrue.artifact import Finding
from store.memory.keys import dismissal_key

_FENCE = re.compile(r"\s*(?:```|~~~)")


class Proposal(NamedTuple):
    """The entry's new text, and the keys of the alarms that it answers."""

    text: str
    answers: frozenset[str]


def proposed_fix(decisions: Decisions, said: Said, alarm: Finding) -> Proposal | None:
    """With every clear fix that the entry has, if this alarm has one."""
    pending = _pending(decisions, said)
    if dismissal_key(alarm) in pending.answers:
        return pending
    unanswered = [each for each in decisions.to_correct(said.statement) if dismissal_key(each) not in pending.answers]
    text, fixed = fixed_text(said.note.content or b"", said.statement, unanswered)
    return _on_top(pending, said, text, fixed) if alarm in fixed else None


def proposed_removal(decisions: Decisions, said: Said, alarm: Finding) -> Proposal | None:
    """Of the entry, or within a code block, such as a directory tree, of the alarm's line alone."""
    entry, alarms, line = said.statement.entry, decisions.to_correct(said.statement), alarm["claim"]["line"]
    lines = entry.text.split("\n")
    at = len(lines) - 1 - (entry.end_line - line)
    if not sum(bool(_FENCE.match(each)) for each in lines[:at]) % 2:
        return Proposal("", frozenset(map(dismissal_key, alarms)))
    text = "\n".join(lines[:at] + lines[at + 1 :])
    return _on_top(_pending(decisions, said), said, text, [each for each in alarms if each["claim"]["line"] == line])


def _pending(decisions: Decisions, said: Said) -> Proposal:
    if correction := decisions.correction_of(said.statement):
        return Proposal(correction.text, frozenset(correction.findings))
    return Proposal(said.statement.entry.text, frozenset())


def _on_top(pending: Proposal, said: Said, text: str, answered: list[Finding]) -> Proposal | None:
    """None where both change one line: only a person can join those."""
    answers = pending.answers.union(map(dismissal_key, answered))
    if not pending.answers:
        return Proposal(text, answers)
    old, new = (["\n" + line for line in each.split("\n")] for each in (said.statement.entry.text, text))
    joined = f"\n{pending.text}\n"
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            if joined.count(before := "".join(old[start:end]) + "\n") != 1:
                return None
            joined = joined.replace(before, "".join(new[new_start:new_end]) + "\n")
    return Proposal(joined[1:-1], answers)
