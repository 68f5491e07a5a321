"""What changed between two checks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from reports.coverage import wide_gaps
from reports.report import Report, words
from reports.safe_text import safe_line
from stilltrue.artifact import QUIET_VERDICTS, SEVERITY_RANKS, Artifact, Finding
from stilltrue.formats import dig

_MOST_GAPS = 10


@dataclass(frozen=True)
class FindingPair:
    """A side is None where its artifact has no such claim."""

    before: Finding | None
    after: Finding | None


@dataclass
class Difference:
    """`unknown` holds alarms that went quiet only because the second check did not read or could not decide them."""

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
    same = _same_projects(before, after)
    old, new = _worst_by_claim(before, same), _worst_by_claim(after, {})
    difference = Difference()
    was_checked_again = cache(partial(_was_checked_again, before, after, same))
    for key in old | new:
        was, now = old.get(key), new.get(key)
        change = FindingPair(was, now)
        if was is None or was["verdict"] in QUIET_VERDICTS:
            if _rank(now):
                difference.new.append(change)
        elif now is None:
            is_resolved = was_checked_again(was["projectId"], was["claim"]["note"])
            (difference.resolved if is_resolved else difference.unknown).append(change)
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
            absent = "not checked" if name == "unknown" else "not claimed"
            lines += [name.title(), *_lines(changes, old, new, absent), ""]
    if skipped := wide_gaps(new):
        listed = [safe_line(f"  {gap.name}: {gap.reason}") for gap in skipped[:_MOST_GAPS]]
        lines += [f"The second check could not read everything ({len(skipped):,})", *listed, ""]
    counts = [f"{len(changes):,} {name}" for name, changes in difference.sections().items() if changes]
    return "\n".join([*lines, f"{', '.join(counts) or 'No change'}; {len(difference.unchanged):,} stale as before."])


def _lines(changes: list[FindingPair], old: Report, new: Report, absent: str) -> Iterator[str]:
    for change in changes:
        report, finding = (new, change.after) if change.after else (old, change.before)
        assert finding is not None
        was, now = _state(change.before, old, finding, absent), _state(change.after, new, finding, absent)
        yield safe_line(f"  {report.where(finding)}  {finding['claim']['text']}: {was} → {now}")


def _state(finding: Finding | None, report: Report, counterpart: Finding, absent: str) -> str:
    if finding is None:
        failed = any(each["projectId"] == counterpart["projectId"] for each in report.artifact["failures"])
        return "project failed" if failed else absent
    return words(finding["verdict"]) + ("" if finding["now"] is None else f" ({finding['now']})")


def _rank(finding: Finding | None) -> int:
    return SEVERITY_RANKS[finding["severity"]] if finding else 0


def _same_projects(before: Artifact, after: Artifact) -> dict[str, str]:
    """For the projects of the first check, their ids in the second. Two clones with no remote have different ids, so a
    lone project on each side is also known by a commit that both name.
    """
    old, new = (
        {each["projectId"]: each["repositoryIdentity"] for each in side["projects"]} for side in (before, after)
    )
    if len(old) == len(new) == 1 and not _commits(before).isdisjoint(_commits(after)):
        return dict(zip(old, new, strict=True))
    by_identity = {identity: project_id for project_id, identity in new.items()}
    return {each: each if each in new else by_identity.get(identity, each) for each, identity in old.items()}


def _commits(artifact: Artifact) -> set[str]:
    commits = {each["revision"] for each in artifact["projects"]}
    commits.update(each["since"] for each in artifact.get("findings", []) if each["since"])
    for project in artifact["input"].get("projects", []):
        commits.update(map(str, branches.values()) if isinstance(branches := project.get("branches"), dict) else ())
    return commits


def _was_checked_again(before: Artifact, after: Artifact, same: dict[str, str], project_id: str, name: str) -> bool:
    """Whether the second check would have raised a claim of this note if it were still there: it read all of the note,
    or looked where the note was and found that it had been deleted.
    """
    second_id = same.get(project_id, project_id)
    notes = (note for each in before["projects"] if each["projectId"] == project_id for note in each["notes"])
    note = next((each for each in notes if each["note"] == name), None)
    summaries = [each for each in after["projects"] if each["projectId"] == second_id]
    if note is None or not summaries or any(each["projectId"] == second_id for each in after["failures"]):
        return False
    path = note.get("path", name)
    skipped = [gap for each in summaries for gap in each["coverage"]["skipped"]]
    # Without history or files, a span may not be read as a claim at all.
    if any(gap["path"] in (path, name) or gap.get("hides") in ("history", "project") for gap in skipped):
        return False
    if any(path == each.get("path", each["note"]) for summary in summaries for each in summary["notes"]):
        return True
    was_given = any(dig(each, "name") == name for each in before["input"].get("snapshots") or ())
    is_passed_over = any(path in each["paths"] for summary in summaries for each in summary.get("passedOver", []))
    looked_alike = _note_patterns(before, project_id) == _note_patterns(after, second_id)
    return "path" in note and looked_alike and not was_given and not is_passed_over


def _note_patterns(artifact: Artifact, project_id: str) -> object:
    projects = artifact["input"].get("projects", [])
    return next((each.get("notes") for each in projects if each["projectId"] == project_id), None)


def _worst_by_claim(artifact: Artifact, renamed: dict[str, str]) -> dict[tuple[str, str], Finding]:
    """A claim checked at several revisions counts once, with its worst verdict."""
    findings = sorted(artifact.get("findings", []), key=_rank)
    return {(renamed.get(each["projectId"], each["projectId"]), each["id"]): each for each in findings}
