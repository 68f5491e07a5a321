"""A check as GitHub Actions' workflow commands, which annotate a pull request and need no permission."""

from reports.causes import Cause, causes_of
from reports.coverage import quiet_headline, remedies, wide_gaps
from reports.report import Report, severity_counts, tally, words
from reports.safe_text import safe_line

_LONGEST_MESSAGE = 1000


def render_annotations(report: Report) -> str:
    """A step shows only ten of each level, so a cause is annotated once: at its code if that is known, or its note."""
    advice = " ".join(remedies(report))
    lines = [
        _command("error", f"{gap.name}: {gap.reason} {advice}", title="Stilltrue could not check everything")
        for gap in wide_gaps(report)
    ]
    for cause in causes_of(report.alarms):
        lines += _stale(report, cause)
    for code in report.change.rewritten if report.change else ():
        notes = ", ".join(report.places(code.findings))
        message = f"This changes {code.name}, which the notes describe at {notes}. Are they still true?"
        lines.append(_command("notice", message, file=code.place.path, line=code.place.line, title="Notes to reread"))
    return "\n".join([*lines, f"{severity_counts(report.alarms) or quiet_headline(report)}. {tally(report)}."])


def _stale(report: Report, cause: Cause) -> list[str]:
    first = cause.first
    title, level = f"Stale note: {words(first['verdict'])}", first["severity"]
    where = report.where(first) if len(cause.findings) == 1 else f"{cause.extent(report)}, first {report.where(first)}"
    message = f"{first['claim']['text']} ({where}): {first['message']} [{first['id'][:8]}]"
    at_note = _command(level, message, file=report.path_in_project(first), line=first["claim"]["line"], title=title)
    if code := report.culprit_of(first):
        return [_command(level, message, file=code.path, line=code.line, title=title), at_note]
    return [at_note]


def _command(level: str, message: str, **properties: str | int | None) -> str:
    given = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value is not None
    )
    return f"::{level} {given}::{_escaped(message.strip()[:_LONGEST_MESSAGE])}"


def _escaped(text: str) -> str:
    """With no line break left, no text can begin a command of its own."""
    return safe_line(text).replace("%", "%25")
