"""A check, for a comment on a pull request."""

import re
from collections.abc import Iterator

from reports.report import SHORT_COMMIT, Report, gaps, line_span, plural, severity_counts, tally, words
from reports.safe_text import safe_line
from stilltrue.artifact import Finding

# GitHub refuses a comment of more than 65,536 characters.
_TABLES_BUDGET = 50_000
_LONGEST_CELL = 200
_MOST_LISTED = 20
_TABLE_HEAD = "| Line | Verdict | The note says | Now | Since | Evidence |\n|---:|---|---|---|---|---|"


def render_markdown(report: Report) -> str:
    headline = severity_counts(report.alarms) or "nothing stale found"
    lines = [f"## Stilltrue: {headline}", "", f"{tally(report)}."]
    spent = 0
    for shown, row in enumerate(_rows(report)):
        spent += len(row)
        if spent > _TABLES_BUDGET:
            lines += ["", f"And {plural(len(report.alarms) - shown, 'more finding')}: run `stilltrue check` for all."]
            break
        lines.append(row)
    if skipped := gaps(report):
        lines += ["", f"### Skipped ({len(skipped):,})", ""]
        lines += [f"- {_code(name)}: {_code(reason)}" for name, reason in skipped[:_MOST_LISTED]]
    projects = report.artifact["projects"]
    names = [_code(report.pinned_name(project)) for project in projects[:_MOST_LISTED]]
    more = f" and {len(projects) - len(names):,} more" if len(names) < len(projects) else ""
    return "\n".join([*lines, "", f"Checked against {', '.join(names)}{more}."])


def _rows(report: Report) -> Iterator[str]:
    """One per alarm. The first of each note brings the heading with it."""
    for label, causes in report.grouped(report.alarms).items():
        heading = f"\n### {_code(label)}\n\n{_TABLE_HEAD}\n"
        for group in causes.values():
            for finding in group:
                yield heading + _row(report, finding)
                heading = ""


def _row(report: Report, finding: Finding) -> str:
    verdict = words(finding["verdict"])
    places = [finding["now"]] if finding["now"] is not None else finding.get("splitInto", [])[:3]
    now = ", ".join(map(_code, places))
    if finding.get("nowProjectId", finding["projectId"]) != finding["projectId"]:
        now += f" in {_code(report.project_name(finding['nowProjectId']))}"
    if "branch" in finding:
        now += f" only on {_code(finding['branch'])}"
    since = _code(finding["since"][:SHORT_COMMIT]) if finding["since"] else ""
    if "cause" in finding:
        since += f" {_code(finding['cause']['subject'])}"
    cells = [
        str(finding["claim"]["line"]),
        f"**{verdict}**" if finding["severity"] == "error" else f"{verdict} (warning)",
        _code(finding["claim"]["text"]),
        now,
        since,
        ", ".join(_code(record["path"] + line_span(record)) for record in finding["evidence"][:2]),
    ]
    return "| " + " | ".join(cell.strip().replace("|", r"\|") for cell in cells) + " |"


def _code(text: str) -> str:
    """Only inside a code span can a repository's text not become a link, an image, HTML or an @mention."""
    text = safe_line(text)
    if len(text) > _LONGEST_CELL:
        text = f"{text[:_LONGEST_CELL]}…"
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
