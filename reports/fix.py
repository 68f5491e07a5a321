"""Bring a note up to date, where a finding leaves no doubt about what to write."""

import codecs
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from reports.link_text import is_link_target, renamed_in_text
from reports.report import place
from stilltrue.artifact import Finding

# The rest of a name, then the spaces before whatever is lined up after it.
_GAP = re.compile(r"\S*( +)(?=\S)")
_COLUMN_MARKS = ("#", "//", "|", "<-", "←", "→", "--", "- ", "–", "—")
_TREE_BRANCH = re.compile(r"[│├└]|[|`+\\]--")


@dataclass(frozen=True)
class LeftOut:
    finding: Finding
    reason: str


@dataclass
class Rewrite:
    content: bytes
    fixed: list[Finding] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


@dataclass(frozen=True, order=True)
class _Edit:
    start: int
    end: int
    text: str


def lines_with_endings(content: bytes) -> list[str]:
    """The lines that claims count, each with its own ending."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", content.decode("utf-8-sig"))


def rewrite_note(content: bytes, alarms: Iterable[Finding], holding: Iterable[Finding] = ()) -> Rewrite:
    """`holding` are the note's findings that hold: what is true of one revision is not rewritten for another."""
    original = lines_with_endings(content)
    lines = original.copy()
    true_somewhere = {(*place(finding), finding["claim"]["text"], finding["claim"]["kind"]) for finding in holding}
    rewrite = Rewrite(content)
    fixable = sorted((finding for finding in alarms if "replacement" in finding), key=place)
    for number, findings in groupby(fixable, key=lambda finding: finding["claim"]["line"] - 1):
        edits: dict[_Edit, list[Finding]] = {}
        for finding in findings:
            claim = finding["claim"]
            if number >= len(lines) or not lines[number].startswith(claim["text"], claim["column"] - 1):
                rewrite.left_out.append(LeftOut(finding, "the note does not have that text there"))
            elif re.search(r"[\x00-\x1f\x7f]", finding["replacement"]):
                rewrite.left_out.append(LeftOut(finding, "its replacement does not fit on a line"))
            elif _breaks_markup(lines[number], finding):
                rewrite.left_out.append(LeftOut(finding, "its replacement would break the Markdown around it"))
            elif (*place(finding), claim["text"], claim["kind"]) in true_somewhere:
                rewrite.left_out.append(LeftOut(finding, "it holds in another project or revision of this check"))
            else:
                edits.setdefault(_smallest_edit(finding), []).append(finding)
        clashing = _clashing(edits)
        for edit in _link_text_edits(original[number] if edits else "", edits, clashing):
            edits[edit] = []
        for edit in sorted(edits, reverse=True):
            if edit in clashing:
                rewrite.left_out += [LeftOut(each, "findings disagree on what to write") for each in edits[edit]]
            else:
                neighbours = original[max(number - 1, 0) : number] + original[number + 1 : number + 2]
                lines[number] = _apply(lines[number], edit, neighbours)
                rewrite.fixed += edits[edit]
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    rewrite.content = mark + "".join(lines).encode()
    return rewrite


def _breaks_markup(line: str, finding: Finding) -> bool:
    claim = finding["claim"]
    marks = "`|" + (" ()" if is_link_target(line, claim["column"] - 1) else "")
    return any(mark in finding["replacement"] and mark not in claim["text"] for mark in marks)


def _link_text_edits(line: str, edits: dict[_Edit, list[Finding]], clashing: set[_Edit]) -> list[_Edit]:
    """For the texts of the links whose targets are rewritten, where no finding speaks for the text itself."""
    found: list[_Edit] = []
    for finding in (each for edit, findings in edits.items() if edit not in clashing for each in findings):
        claim = finding["claim"]
        for span in renamed_in_text(line, claim["column"] - 1, claim["text"], finding["replacement"], finding["now"]):
            edit = _Edit(*span)
            if not any(edit.start <= other.end and other.start <= edit.end for other in (*edits, *found)):
                found.append(edit)
    return found


def _smallest_edit(finding: Finding) -> _Edit:
    """Trimmed to what differs, so that a moved file and its new line number can both be written into `a.py:12`."""
    old, new = finding["claim"]["text"], finding["replacement"]
    head = _shared_length(old, new)
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    start = finding["claim"]["column"] - 1
    return _Edit(start + head, start + len(old) - tail, new[head : len(new) - tail])


def _shared_length(first: str, second: str) -> int:
    shortest = min(len(first), len(second))
    return next((index for index in range(shortest) if first[index] != second[index]), shortest)


def _clashing(edits: dict[_Edit, list[Finding]]) -> set[_Edit]:
    """Two edits clash where they touch, or are two answers to one claim."""
    clashing: set[_Edit] = set()
    answers: defaultdict[tuple[int, int, str], set[_Edit]] = defaultdict(set)
    furthest = None
    for edit in sorted(edits):
        if furthest and edit.start <= furthest.end:
            clashing |= {furthest, edit}
        if furthest is None or edit.end > furthest.end:
            furthest = edit
        for finding in edits[edit]:
            answers[*place(finding), finding["claim"]["kind"]].add(edit)
    return clashing.union(*(rivals for rivals in answers.values() if len(rivals) > 1))


def _apply(line: str, edit: _Edit, neighbours: Sequence[str]) -> str:
    head = line[: edit.start] + edit.text
    gap = _GAP.match(line, edit.end)
    if gap is None or not _is_lined_up(line, gap, neighbours):
        return head + line[edit.end :]
    growth = _width(edit.text) - _width(line[edit.start : edit.end])
    return head + line[edit.end : gap.start(1)] + " " * max(len(gap[1]) - growth, 1) + line[gap.end() :]


def _is_lined_up(line: str, gap: re.Match[str], neighbours: Sequence[str]) -> bool:
    marked = line.startswith(_COLUMN_MARKS, gap.end())
    if len(gap[1]) > 1:
        return marked or bool(_TREE_BRANCH.search(line, 0, gap.start()))
    return marked and any(other.startswith(f"  {line[gap.end()]}", gap.end() - 2) for other in neighbours)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text if not unicodedata.combining(each))
