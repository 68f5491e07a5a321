"""Write the Inbox's corrections into a note."""

import codecs
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from reports.fix import LeftOut, Rewrite, lines_with_endings, rewrite_note
from service.inbox.statements import Statement, split_statements
from service.notes.entries import Entry
from stilltrue.artifact import Finding
from stilltrue.notes import ENTRY_SEPARATOR, note_lines
from store.memory.keys import dismissal_key, key_of

if TYPE_CHECKING:
    from stilltrue.inbox import Correction


def entry_key(statement: Statement) -> str:
    first = statement.alarms[0]
    return key_of(first["claim"]["note"], statement.entry.text)


def correction_of(statement: Statement, corrections: Iterable["Correction"]) -> "Correction | None":
    """One stands only while the entry, and the grounds of each alarm that it answers, are as its author saw them."""
    key, alarms = entry_key(statement), set(map(dismissal_key, statement.alarms))
    return next((each for each in corrections if each.entry == key and alarms.issuperset(each.findings)), None)


def correct_note(
    content: bytes, alarms: Collection[Finding], corrections: Sequence["Correction"], holding: Iterable[Finding] = ()
) -> Rewrite:
    """As `rewrite_note`, except that an entry with a correction gets exactly that text."""
    keys = set(map(dismissal_key, alarms))
    corrections = [each for each in corrections if keys.issuperset(each.findings)]
    stale = [each for each in split_statements(content, list(alarms)) if each.alarms] if corrections else []
    chosen = [(each, correction) for each in stale if (correction := correction_of(each, corrections))]
    within = [(alarm, correction) for statement, correction in chosen for alarm in statement.alarms]
    settled = {id(alarm) for alarm, _ in within}
    rewrite = rewrite_note(content, [each for each in alarms if id(each) not in settled], holding)
    rewrite.content = write_entries(rewrite.content, [(each.entry, correction.text) for each, correction in chosen])
    for alarm, correction in within:
        if dismissal_key(alarm) in correction.findings:
            rewrite.fixed.append(alarm)
        elif "replacement" in alarm:
            rewrite.left_out.append(LeftOut(alarm, "its entry gets the text that you gave it in the Inbox"))
    return rewrite


def fixed_text(content: bytes, statement: Statement, alarms: Sequence[Finding]) -> tuple[str, list[Finding]]:
    """The entry with those of the alarms fixed that have one clear fix, and which they are."""
    if not statement.entry.text or all("replacement" not in each for each in alarms):
        return statement.entry.text, []
    rewrite = rewrite_note(content, alarms, [each for each in statement.findings if each["verdict"] == "holds"])
    frame = _Frame(lines_with_endings(content), statement.entry)
    return frame.text_in(lines_with_endings(rewrite.content)), rewrite.fixed


def write_entries(content: bytes, texts: Iterable[tuple[Entry, str]]) -> bytes:
    """Each entry keeps its bullet, indent and line endings. An empty text removes it."""
    lines = lines_with_endings(content)
    for entry, text in sorted(texts, key=lambda each: -each[0].line):
        start, end = entry.line - 1, entry.end_line
        around = {line.strip() for line in (lines[start - 1] if start else "", *lines[end : end + 1])}
        leaves_two_gaps = not text and around in ({""}, {ENTRY_SEPARATOR})
        lines[start : end + leaves_two_gaps] = _Frame(lines, entry).lines_for(text) if text else []
    return codecs.BOM_UTF8 * content.startswith(codecs.BOM_UTF8) + "".join(lines).encode()


class _Frame:
    """What stands around an entry's text in its note: a bullet or a key, an indent, a closing quote."""

    def __init__(self, lines: Sequence[str], entry: Entry) -> None:
        text, raw = entry.text.split("\n"), lines[entry.line - 1 : entry.end_line]
        count = min(len(text), len(raw))
        # A table's row repeats the head of its table, and a bullet may have a line to itself.
        self._head, self._lead = text[:-count], list(raw[:-count])
        self._span = slice(entry.end_line - count, entry.end_line)
        self._sides = [_sides(line, own) for line, own in zip(raw[-count:], text[-count:], strict=True)]
        self._indent = next(
            (before for (before, _), own in zip(self._sides[1:], text[-count:][1:], strict=True) if own),
            " " * len(self._sides[0][0]),
        )
        self._ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"

    def text_in(self, lines: Sequence[str]) -> str:
        """From a version of the note that differs only within lines."""
        pairs = zip(lines[self._span], self._sides, strict=True)
        own = [line[len(before) : len(line) - len(after)] for line, (before, after) in pairs]
        return "\n".join([*self._head, *own])

    def lines_for(self, text: str) -> list[str]:
        written = note_lines(text.strip("\r\n"))
        first, *rest = written[len(self._head) :] or written
        lines = [self._sides[0][0] + first, *(line and self._indent + line for line in rest)]
        return [*self._lead, *(line + self._ending for line in lines[:-1]), lines[-1] + self._sides[-1][1]]


def _sides(line: str, text: str) -> tuple[str, str]:
    start = line.replace("\0", "\ufffd").rfind(text) if text else 0
    return line[:start], line[start + len(text) :]
