"""What changed between two checks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from reports.report import Report, words
from reports.safe_text import safe_line
from stilltrue.artifact import QUIET_VERDICTS, SEVERITY_RANKS, Artifact, Finding


@dataclass(frozen=True)
class FindingPair:
    """A side is None where its artifact has no such claim."""

    before: Finding | None
    after: Finding | None


@dataclass
class Difference:
    """`unknown` holds alarms that went quiet only because the second check could not decide them."""

    new: list[FindingPair] = field(default_factory=list)
    changed: list[FindingPair] = field(default_factory=list)
    resolved: list[FindingPair] = field(default_factory=list)
    unknown: list[FindingPair] = field(default_factory=list)
    unchanged: list[FindingPair] = field(default_factory=list)

    @property
    def has_new_errors(self) -> bool:
        return any(
            _rank(change.after) == SEVERITY_RANKS["error"] > _rank(change.before) for change in self.new + self.changed
        )

    def sections(self) -> dict[str, list[FindingPair]]:
        return {"new": self.new, "changed": self.changed, "resolved": self.resolved, "unknown": self.unknown}

    def as_json(self) -> dict[str, Any]:
        listed = {name: [vars(change) for change in changes] for name, changes in self.sections().items()}
        return {"version": 1, **listed, "unchanged": len(self.unchanged)}


def compare(before: Artifact, after: Artifact) -> Difference:
    # Two clones of one repository may have different ids, so a lone project on each side is taken to be the same.
    by_project = any(len(_project_ids(artifact)) > 1 for artifact in (before, after))
    old, new = _worst_by_claim(before, by_project), _worst_by_claim(after, by_project)
    covered = {project["projectId"] if by_project else "" for project in after["projects"]}
    difference = Difference()
    for key in old | new:
        was, now = old.get(key), new.get(key)
        change = FindingPair(was, now)
        if was is None or was["verdict"] in QUIET_VERDICTS:
            if _rank(now):
                difference.new.append(change)
        elif now is None:
            (difference.resolved if key[0] in covered else difference.unknown).append(change)
        elif now["verdict"] in QUIET_VERDICTS:
            (difference.resolved if now["verdict"] == "holds" else difference.unknown).append(change)
        elif (was["verdict"], was["severity"], was["now"]) != (now["verdict"], now["severity"], now["now"]):
            difference.changed.append(change)
        else:
            difference.unchanged.append(change)
    return difference


def render_difference(difference: Difference, before: Artifact, after: Artifact) -> str:
    lines: list[str] = []
    old, new = Report.of_everything(before), Report.of_everything(after)
    for name, changes in difference.sections().items():
        if changes:
            lines += [name.title(), *_lines(changes, old, new), ""]
    counts = [f"{len(changes):,} {name}" for name, changes in difference.sections().items() if changes]
    return "\n".join([*lines, f"{', '.join(counts) or 'No change'}; {len(difference.unchanged):,} stale as before."])


def _lines(changes: list[FindingPair], old: Report, new: Report) -> Iterator[str]:
    for change in changes:
        report, finding = (new, change.after) if change.after else (old, change.before)
        assert finding is not None
        where = f"{report.note_label(finding)}:{finding['claim']['line']}"
        was, now = _state(change.before, old, finding), _state(change.after, new, finding)
        yield safe_line(f"  {where}  {finding['claim']['text']}: {was} → {now}")


def _state(finding: Finding | None, report: Report, counterpart: Finding) -> str:
    if finding is None:
        failed = any(each["projectId"] == counterpart["projectId"] for each in report.artifact["failures"])
        return "project failed" if failed else "not claimed"
    return words(finding["verdict"]) + ("" if finding["now"] is None else f" ({finding['now']})")


def _rank(finding: Finding | None) -> int:
    return SEVERITY_RANKS[finding["severity"]] if finding else 0


def _project_ids(artifact: Artifact) -> set[str]:
    return {each["projectId"] for each in artifact["projects"]} | {each["projectId"] for each in artifact["failures"]}


def _worst_by_claim(artifact: Artifact, by_project: bool) -> dict[tuple[str, str], Finding]:
    """A claim checked at several revisions counts once, with its worst verdict."""
    findings = sorted(artifact.get("findings", []), key=_rank)
    return {(finding["projectId"] if by_project else "", finding["id"]): finding for finding in findings}
