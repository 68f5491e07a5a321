"""Alarms that share one cause, such as a renamed word or a moved folder."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reports.report import Report, place, plural
from stilltrue.artifact import Finding

FEWEST_FOLDED = 4


@dataclass(frozen=True)
class Cause:
    """`was` and `now` stand for all of its findings."""

    findings: list[Finding]
    was: str
    now: str | None

    @property
    def first(self) -> Finding:
        return self.findings[0]

    def extent(self, report: Report) -> str:
        """Such as `63 lines in 4 notes`."""
        lines, notes = set(map(report.where, self.findings)), set(map(report.note_label, self.findings))
        return f"{plural(len(lines), 'line')} in {plural(len(notes), 'note')}"


def causes_of(alarms: Iterable[Finding]) -> list[Cause]:
    """Every alarm is in one. Each begins with its worst finding."""
    groups: defaultdict[tuple[object, ...], list[Finding]] = defaultdict(list)
    for alarm in sorted(alarms, key=lambda each: (each["severity"] != "error", each["claim"]["note"], place(each))):
        groups[alarm["projectId"], alarm["revision"], alarm["since"], alarm["verdict"], _key(alarm)].append(alarm)
    return [_cause(findings) for findings in groups.values()]


def fold(alarms: Sequence[Finding]) -> tuple[list[Cause], list[Finding]]:
    """The causes that are large enough to be shown as one entry, and the alarms that are left."""
    large = [cause for cause in causes_of(alarms) if len(cause.findings) >= FEWEST_FOLDED]
    folded = {id(finding) for cause in large for finding in cause.findings}
    large.sort(key=lambda cause: -len(cause.findings))
    return large, [each for each in alarms if id(each) not in folded]


def _key(alarm: Finding) -> tuple[object, ...]:
    claim = alarm["claim"]
    if claim["kind"] in ("path", "link"):
        if alarm["verdict"] == "moved" and alarm["now"]:
            return "moved", alarm.get("nowProjectId"), _parts_that_differ(alarm)[1]
        if alarm["verdict"] == "gone" and "/" in (path := _old_path(alarm)):
            return "gone", path.partition("/")[0]
    return "word", claim["text"], claim.get("subject"), alarm["now"]


def _cause(findings: list[Finding]) -> Cause:
    first = findings[0]
    if len({each["claim"]["text"] for each in findings}) == 1:
        return Cause(findings, first["claim"]["text"], first["now"])
    if first["verdict"] == "moved":
        was, now = Counter(map(_parts_that_differ, findings)).most_common(1)[0][0]
        return Cause(findings, was, now)
    folders = [_old_path(each).rstrip("/").split("/")[:-1] or [_old_path(each).rstrip("/")] for each in findings]
    return Cause(findings, "/".join([*os.path.commonprefix(folders), "…"]), None)  # noqa: RUF071 (of whole names)


def _old_path(alarm: Finding) -> str:
    """From the top of the repository, where the finding says what the note's own spelling stood for."""
    text, former = alarm["claim"]["text"].lstrip("./"), alarm.get("formerLocation")
    return former["path"] if former and former["path"].endswith(text) else alarm["claim"]["text"]


def _parts_that_differ(alarm: Finding) -> tuple[str, str]:
    """`a/old/x.py` that became `a/new/x.py` gives `a/old/` and `a/new/`."""
    old, new = _old_path(alarm).rstrip("/").split("/"), (alarm["now"] or "").rstrip("/").split("/")
    shared = len(os.path.commonprefix([old[::-1], new[::-1]]))  # noqa: RUF071 (of whole names)
    slash = "/" * (bool(shared) or alarm["claim"]["text"].endswith("/") or "." not in new[-1])
    was, now = ("/".join(parts[: len(parts) - shared]) or "." for parts in (old, new))
    return was + slash, now + slash
