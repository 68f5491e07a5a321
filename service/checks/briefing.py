"""A check made for an agent, told in a few lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from local.native_notes import MemoryRequest
from reports.report import Report, place, plural
from reports.safe_text import safe_line
from service.checks.direct import check_here
from service.checks.request import Check
from stilltrue.artifact import Finding
from stilltrue.settings import Settings

_LINE_LENGTH = 240


@dataclass(frozen=True)
class Briefing:
    """`notices` are for the user, not the agent: they say how to give a consent that only the user may give."""

    report: Report
    notices: list[str]
    is_partial: bool
    stale_memory_lines: Callable[[int], list[str]]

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


def brief(project: str, hosts: Sequence[str] = (), settings: Settings | None = None) -> Briefing:
    """Checks the project's committed notes, and native memory only where its source has standing consent."""
    result = check_here(Check(projects=[project], memory=MemoryRequest(hosts=hosts)), settings=settings)
    return Briefing(result.report, result.notes.notices, result.is_partial, result.stale_memory_lines)


def _statement(finding: Finding) -> str:
    return f"[{finding['verdict']}] {finding['claim']['text']}: {finding['message']}"
