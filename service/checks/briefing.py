"""A check made for an agent, told in a few lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from local.note_files import NoteFiles
from reports.report import Report, place, plural
from reports.safe_text import safe_line
from service.checks.running import Check, run_check
from service.context import Context
from service.notes.discovered import authorised_notes
from service.seam.local import LocalService
from stilltrue.artifact import Finding

_LINE_LENGTH = 240


@dataclass(frozen=True)
class Briefing:
    """`notices` are for the user, not the agent: they say how to give a consent that only the user may give."""

    report: Report
    notices: list[str]
    is_partial: bool

    def stale_lines(self, limit: int) -> list[str]:
        """Errors first."""
        report = self.report
        alarms = sorted(
            report.alarms, key=lambda each: (each["severity"] != "error", each["claim"]["note"], place(each))
        )
        lines = [safe_line(f"- {self._place(each)} {_statement(each)[:_LINE_LENGTH]}") for each in alarms[:limit]]
        more = len(alarms) - limit
        return (
            [*lines, f"... and {plural(more, 'more statement')}; `stilltrue check` lists all."] if more > 0 else lines
        )

    def _place(self, finding: Finding) -> str:
        return f"{self.report.note_label(finding)}:{finding['claim']['line']}"


def brief(context: Context, project: str, hosts: Sequence[str] = ()) -> Briefing:
    """Checks the project's committed notes, and native memory only where its source has standing consent."""
    notices: list[str] = []

    def allowed_notes(folders: Sequence[Path]) -> NoteFiles:
        native = authorised_notes(context, folders, hosts=hosts)
        notices.extend(native.notices)
        return native

    result = run_check(LocalService(context), Check(projects=[project], native_notes=allowed_notes))
    return Briefing(result.report, notices, result.is_partial)


def _statement(finding: Finding) -> str:
    return f"[{finding['verdict']}] {finding['claim']['text']}: {finding['message']}"
