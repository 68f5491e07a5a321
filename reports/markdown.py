"""A check, for a comment on a pull request."""

import re
from collections.abc import Iterator, Sequence

from reports.causes import Cause, fold
from reports.coverage import gaps, quiet_headline, remarks, remedies, wide_gaps
from reports.report import SHORT_COMMIT, Report, line_span, plural, severity_counts, tally, words
from reports.safe_text import safe_line
from stilltrue.artifact import Finding

# GitHub refuses a comment of more than 65,536 characters.
_TABLES_BUDGET = 35_000
_REWRITTEN_BUDGET = 10_000
_LONGEST_CELL = 200
_MOST_LISTED = 10
_TABLE_HEAD = "| Line | Verdict | The note says | Now | Since | Evidence |\n|---:|---|---|---|---|---|"


def render_markdown(report: Report) -> str:
    headline = severity_counts(report.alarms) or quiet_headline(report).lower()
    headline += ", and not everything could be checked" if report.alarms and wide_gaps(report) else ""
    lines = [f"## Stilltrue: {headline}", "", f"{tally(report)}."]
    spent, left = 0, len(report.alarms)
    for entry, count in _entries(report):
        spent += len(entry)
        if spent > _TABLES_BUDGET:
            lines += ["", f"And {plural(left, 'more finding')}: run `stilltrue check` for all."]
            break
        lines.append(entry)
        left -= count
    lines += _rewritten(report)
    if skipped := gaps(report):
        lines += ["", f"### Skipped ({len(skipped):,})", ""]
        lines += [f"- {_code(gap.name)}: {_code(gap.reason)}" for gap in skipped[:_MOST_LISTED]]
        lines += [f"\n{remedy}" for remedy in remedies(report)]
    if remarked := remarks(report):
        lines += ["", "### Not read, or not loaded", "", *(f"- {_code(each, 500)}" for each in remarked[:_MOST_LISTED])]
    names = [_code(report.pinned_name(project)) for project in report.artifact["projects"]]
    return "\n".join([*lines, "", f"Checked against {_listed(names)}."] if names else lines)


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _entries(report: Report) -> Iterator[tuple[str, int]]:
    """Each with the number of alarms that it shows. The first row of each note brings the heading with it."""
    large, rest = fold(report.alarms)
    yield from ((_folded(report, cause), len(cause.findings)) for cause in large)
    for label, causes in report.grouped(rest).items():
        heading = f"\n### {_code(label)}\n\n{_TABLE_HEAD}\n"
        for group in causes.values():
            for finding in group:
                yield heading + _row(report, finding), 1
                heading = ""


def _folded(report: Report, cause: Cause) -> str:
    said = _code(cause.was) + (f" → {_code(cause.now)}" if cause.now else "")
    since = f", since {_since(cause.first)}" if cause.first["since"] else ""
    notes = list(map(_code, report.places(cause.findings)))
    counts = f"{severity_counts(cause.findings)} on {cause.extent(report)}"
    return f"\n### {words(cause.first['verdict']).capitalize()}: {said}\n\n{counts}{since}: {_listed(notes)}."


def _rewritten(report: Report) -> Iterator[str]:
    rewritten, spent = report.change.rewritten if report.change else [], 0
    if rewritten:
        yield "\n### To reread\n\nThe change rewrote code that these lines cite. They are not alarms."
    for shown, code in enumerate(rewritten):
        diff = "\n".join(map(safe_line, code.diff))
        fence = _fence(diff, 3)
        cited = _listed([_code(each) for each in report.places(code.findings)])
        entry = f"\n{cited}: {_code(code.name)} at {_code(report.code_label(code))}\n\n{fence}diff\n{diff}\n{fence}"
        if (spent := spent + len(entry)) > _REWRITTEN_BUDGET:
            yield f"\nAnd {len(rewritten) - shown:,} more."
            return
        yield entry


def _since(finding: Finding) -> str:
    commit = _code(finding["since"][:SHORT_COMMIT]) if finding["since"] else ""
    return f"{commit} {_code(finding['cause']['subject'])}" if "cause" in finding else commit


def _row(report: Report, finding: Finding) -> str:
    verdict = words(finding["verdict"])
    places = [finding["now"]] if finding["now"] is not None else finding.get("splitInto", [])[:3]
    now = ", ".join(map(_code, places))
    if finding.get("nowProjectId", finding["projectId"]) != finding["projectId"]:
        now += f" in {_code(report.project_name(finding['nowProjectId']))}"
    if "branch" in finding:
        now += f" only on {_code(finding['branch'])}"
    cells = [
        str(finding["claim"]["line"]),
        f"**{verdict}**" if finding["severity"] == "error" else f"{verdict} (warning)",
        _code(finding["claim"]["text"]),
        now,
        _since(finding),
        ", ".join(_code(record["path"] + line_span(record)) for record in finding["evidence"][:2]),
    ]
    return "| " + " | ".join(cell.strip().replace("|", r"\|") for cell in cells) + " |"


def _code(text: str, longest: int = _LONGEST_CELL) -> str:
    """Only inside a code span can a repository's text not become a link, an image, HTML or an @mention."""
    text = safe_line(text)
    if len(text) > longest:
        text = f"{text[:longest]}…"
    fence, padding = _fence(text, 1), " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max(shortest, *(len(run) + 1 for run in re.findall("`*", text)))
