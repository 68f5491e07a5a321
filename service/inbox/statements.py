"""A note's entries, each with the findings on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from service.notes.entries import Entry, findings_by_entry, split_entries
from stilltrue.artifact import QUIET_VERDICTS, Finding
from stilltrue.notes import note_lines

# Every stale card repeats its entry, so in a longer one, such as a directory tree, each line stands alone.
MAX_REPEATED_LENGTH = 4000


@dataclass(eq=False)
class Statement:
    """`findings` include the alarms on the headings above the entry."""

    entry: Entry
    findings: list[Finding]

    @cached_property
    def alarms(self) -> list[Finding]:
        """Its own: a stale heading is a statement of its own."""
        return [each for each in _alarms(self.findings) if each["claim"]["line"] >= self.entry.line]

    def has_line(self, line: int) -> bool:
        return self.entry.line <= line <= self.entry.end_line


def split_statements(content: bytes, findings: Sequence[Finding]) -> list[Statement]:
    """In the note's order. Every alarm is the own alarm of exactly one."""
    text = content.decode("utf-8-sig").replace("\0", "\ufffd")
    statements = [
        Statement(entry, own)
        for entry, own in findings_by_entry(split_entries(text), findings)
        if own and (len(entry.text) <= MAX_REPEATED_LENGTH or not _alarms(own))
    ]
    placed = {id(finding) for statement in statements for finding in statement.alarms}
    lines, alone = note_lines(text), dict[int, Statement]()
    for finding in _alarms(findings):
        if id(finding) not in placed:
            line = finding["claim"]["line"]
            entry = Entry(line, line, "".join(lines[line - 1 : line]).strip()[:MAX_REPEATED_LENGTH])
            alone.setdefault(line, Statement(entry, [])).findings.append(finding)
    return sorted([*statements, *alone.values()], key=lambda each: each.entry.line)


def _alarms(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding["verdict"] not in QUIET_VERDICTS]
