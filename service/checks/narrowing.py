"""Narrow a report to one change: what it broke, with which code, and which notes it gives cause to reread."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain

from reports.report import ChangeReport, CodePlace, Report, RewrittenCode, finding_key
from service.checks.change import BranchDiff
from service.checks.excerpts import excerpt
from stilltrue.artifact import Evidence, Finding

_MOST_FILES_SEARCHED = 50
_WORD = re.compile(r"\w+")

ChangeOf = Callable[[Finding], BranchDiff]


def narrow(report: Report, change_of: ChangeOf) -> Report:
    """It needs no second check: each alarm names the commit that raised it, and the diff says which lines are new."""
    old_lines = cache(_old_lines)

    def is_new_line(finding: Finding) -> bool:
        change, path = change_of(finding), report.path_in_project(finding)
        if path is None or path not in change.paths or not (lines := change.after(path)):
            return False
        number = finding["claim"]["line"]
        return number > len(lines) or lines[number - 1].strip() not in old_lines(change, path)

    def is_raised(alarm: Finding) -> bool:
        return _is_broken_by(change_of(alarm), alarm) or is_new_line(alarm)

    raised = {id(each) for each in report.alarms + report.baselined if is_raised(each)}
    dismissed = list(filter(is_raised, report.dismissed)) if report.is_narrow else report.dismissed
    alarms = [each for each in report.alarms if id(each) in raised]
    places = ((each, _culprit(change_of(each), each)) for each in alarms if not is_new_line(each))
    holding = [each for each in report.artifact.get("findings", []) if each["verdict"] == "holds" and each["evidence"]]
    stale_lines = set(map(report.where, alarms))
    cited = [each for each in holding if not is_new_line(each) and report.where(each) not in stale_lines]
    change = ChangeReport(
        earlier=[each for each in report.alarms + report.baselined if id(each) not in raised],
        culprits={finding_key(alarm): place for alarm, place in places if place},
        rewritten=_rewritten(cited, change_of),
    )
    baselined = [each for each in report.baselined if id(each) in raised]
    return replace(report, alarms=alarms, baselined=baselined, dismissed=dismissed, change=change)


def _old_lines(change: BranchDiff, path: str) -> set[str]:
    """A note that is new at its path may be another one, renamed or split."""
    others = sorted(each for each in change.paths if posixpath.splitext(each)[1] in (".md", ".mdc", ""))
    sources = [path] if change.before(path) is not None else others[:_MOST_FILES_SEARCHED]
    return {line.strip() for source in sources for line in change.before(source) or ()}


def _is_broken_by(change: BranchDiff, alarm: Finding) -> bool:
    if alarm["since"] and alarm["since"] not in change.catching_up:
        return alarm["since"] in change.parents
    if Report.is_uncommitted(alarm) or (alarm["verdict"] == "changed" and any(_touched(change, alarm))):
        return True
    return bool(alarm["since"]) and any(_removals(change, alarm))


def _lines_of(record: Evidence) -> range:
    span = record["range"]
    return range(span.get("startLine", 1), span.get("endLine", span.get("startLine", 1)) + 1)


def _touched(change: BranchDiff, finding: Finding) -> Iterator[CodePlace]:
    """The changed lines among those that the finding points at."""
    for record in finding["evidence"]:
        lines = _lines_of(record)
        for hunk in change.hunks(record["path"]):
            if hunk.touches(lines):
                yield CodePlace(record["path"], min(max(hunk.new.start, lines.start), lines.stop - 1))
    for location in finding.get("locations", []):
        line = location.get("line")
        for hunk in change.hunks(location["path"]):
            if line is None or line in hunk.new:
                yield _place(change, location["path"], line or hunk.new.start)


def _former_paths(alarm: Finding) -> list[str]:
    paths = [record["path"] for record in alarm.get("formerEvidence", [])]
    return paths + ([alarm["formerLocation"]["path"]] if "formerLocation" in alarm else [])


def _removals(change: BranchDiff, alarm: Finding) -> Iterator[CodePlace]:
    """Where the change took away the file that the claim was true of, or a word of the claim from that file."""
    words = set(_WORD.findall(alarm["claim"]["text"]))
    for path in filter(change.paths.__contains__, _former_paths(alarm)):
        old = change.before(path) or []
        for hunk in change.hunks(path):
            if change.after(path) is None or words & set(_WORD.findall(" ".join(old[n - 1] for n in hunk.old))):
                yield _place(change, path, hunk.new.start)


def _culprit(change: BranchDiff, alarm: Finding) -> CodePlace | None:
    """Where the thing is now, or else where it was taken from, or else a changed file that is near it."""
    if place := next(chain(_touched(change, alarm), _removals(change, alarm)), None):
        return place
    folder = f"{(alarm['now'] or '').rstrip('/')}/"
    near = [*_former_paths(alarm), *(record["path"] for record in alarm["evidence"])]
    near += sorted(path for path in change.paths if path.startswith(folder))[:1]
    return next((_place(change, path, hunk.new.start) for path in near for hunk in change.hunks(path)), None)


def _place(change: BranchDiff, path: str, line: int) -> CodePlace:
    lines = change.after(path)
    return CodePlace(path, None if lines is None else max(min(line, len(lines) - (not lines[-1])), 1))


def _rewritten(holding: list[Finding], change_of: ChangeOf) -> list[RewrittenCode]:
    """The smallest definitions first: a note on a large class is seldom about the lines that changed."""
    found: dict[tuple[str, str, range], RewrittenCode | None] = {}
    for finding in holding:
        for record in finding["evidence"]:
            key = finding["projectId"], record["path"], _lines_of(record)
            if key not in found:
                found[key] = _rewritten_code(change_of(finding), record)
            if code := found[key]:
                code.findings.append(finding)
    return [code for _, code in sorted(found.items(), key=lambda each: len(each[0][2])) if code]


def _rewritten_code(change: BranchDiff, record: Evidence) -> RewrittenCode | None:
    path, lines = record["path"], _lines_of(record)
    hunks = [hunk for hunk in change.hunks(path) if hunk.touches(lines)]
    old, new = (change.before(path) or [], change.after(path) or []) if hunks else ([], [])
    # What went from just below a definition was part of it only if it was indented further.
    hunks = [
        hunk
        for hunk in hunks
        if hunk.new or hunk.new.start < lines.stop or _indent(old[hunk.old.start - 1]) > _indent(new[lines.start - 1])
    ]
    if not hunks:
        return None
    if lines.start in hunks[0].new:
        is_added = not hunks[0].old and lines[-1] in hunks[0].new
        if is_added or _has_only_moved(change, path, new[lines.start - 1 : lines.stop - 1]):
            return None
    first = min(max(hunks[0].new.start, lines.start), lines.stop - 1)
    return RewrittenCode(record.get("symbol", path), CodePlace(path, first), [], excerpt(change, path, lines, hunks))


def _has_only_moved(change: BranchDiff, path: str, code: list[str]) -> bool:
    suffix = posixpath.splitext(path)[1]
    sources = [path, *sorted(each for each in change.paths if each.endswith(suffix))[:_MOST_FILES_SEARCHED]]
    wanted = "\n".join(["", *code, ""])
    return any(wanted in "\n".join(["", *(change.before(source) or ()), ""]) for source in sources)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
