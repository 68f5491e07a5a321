"""What a check left out, in sentences."""

from typing import NamedTuple

from reports.report import Report, words
from stilltrue.artifact import ProjectSummary

_CAUSES = {
    "note_not_utf8": "It is not UTF-8. Save it as UTF-8.",
    "note_too_large": "It is too large. Split it into smaller notes.",
    "incomplete_history": "Part of its history is missing, so what was moved or removed cannot be told.",
    "damaged_object": "Git cannot unpack it.",
    "missing_branch": "The branch was deleted while the check ran.",
}
_FETCH_ALL = "A shallow clone needs `git fetch --unshallow`. Clone a partial one again without `--filter`."
_REMEDIES = {
    "incomplete_history": _FETCH_ALL,
    "missing_object": _FETCH_ALL,
    "damaged_object": "Run `git fsck`, or clone again.",
    "repository_unavailable": "If a project has moved, `stilltrue project remove NAME` forgets its old place.",
}


class Gap(NamedTuple):
    """A wide one hides a whole note, history or project. Any other only left single claims undecided."""

    name: str
    reason: str
    is_wide: bool = True


def gaps(report: Report) -> list[Gap]:
    """What was left out and could have changed the result, the wide ones first."""
    found = [Gap(note.name, note.message) for note in report.unread]
    for failure in report.artifact["failures"]:
        found.append(Gap(report.project_name(failure["projectId"]), f"{failure['message']} [{failure['code']}]"))
    for project in report.artifact["projects"]:
        project_id = project["projectId"]
        for skipped in project["coverage"]["skipped"]:
            path, reason = skipped["path"], skipped["reason"]
            is_file = path != "." and reason != "missing_branch"
            name = report.file_label(project_id, path) if is_file else report.project_name(project_id)
            name = f"{name}@{path}" if reason == "missing_branch" else name
            found.append(Gap(name, _CAUSES.get(reason, words(reason)), skipped.get("hides") != "claim"))
    return sorted(dict.fromkeys(found), key=lambda gap: not gap.is_wide)


def wide_gaps(report: Report) -> list[Gap]:
    """With one of these, no door may say that all is well."""
    return [gap for gap in gaps(report) if gap.is_wide]


def remedies(report: Report) -> list[str]:
    """What the reader can do about the gaps."""
    reasons = {each["reason"] for project in report.artifact["projects"] for each in project["coverage"]["skipped"]}
    reasons |= {failure["code"] for failure in report.artifact["failures"]}
    return list(dict.fromkeys(remedy for reason, remedy in _REMEDIES.items() if reason in reasons))


def has_notes(report: Report) -> bool:
    return any(project["notes"] for project in report.artifact["projects"])


def quiet_headline(report: Report) -> str:
    """What may be said of a check that raised no alarm."""
    if wide_gaps(report):
        return "Not everything could be checked"
    if not has_notes(report):
        return "No notes were checked"
    if report.change:
        return "This change broke no note"
    return "Nothing new is stale" if report.baselined else "Nothing stale found"


def passed_over(report: Report, project: ProjectSummary, most: int = 3) -> list[str]:
    """The notes that were found and not read."""
    lines = []
    for each in project.get("passedOver", []):
        names = [report.file_label(project["projectId"], path) for path in each["paths"][:most]]
        more = f" and {each['count'] - len(names):,} more" if each["count"] > len(names) else ""
        lines.append(f"Not read: {', '.join(names)}{more}. {each['message']}")
    return lines


def loading_warnings(report: Report, project: ProjectSummary, host: str | None = None) -> list[str]:
    """The notes that a host, or this one, will not load whole."""
    warnings = [each for each in project.get("loadingWarnings", []) if host in (None, each["host"])]
    return [f"{report.file_label(project['projectId'], each['path'])}: {each['message']}" for each in warnings]


def remarks(report: Report) -> list[str]:
    """Both of the above, for every project. They leave a result whole."""
    projects = report.artifact["projects"]
    lines = (line for each in projects for line in (*passed_over(report, each), *loading_warnings(report, each)))
    return list(dict.fromkeys(lines))
