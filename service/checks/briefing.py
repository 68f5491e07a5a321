"""Checks made for an agent's session, told in a few lines."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hosts.checkouts import find_checkout
from local.native_notes import MemoryRequest
from reports.agent_text import DATA_NOTICE, finding_lines, gap_lines, quoted, statement
from reports.coverage import loading_warnings, remedies, wide_gaps
from reports.explanation import is_doubtful
from reports.report import Report, plural
from service.checks.direct import check_after_edit, check_here
from service.checks.request import Check
from service.checks.result import CheckResult
from service.checks.sessions import Session, forget_old_sessions, open_session
from stilltrue.artifact import QUIET_VERDICTS, Finding
from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings

# A hook that is set up for all projects also runs where there is nothing to check.
_NOTHING_TO_CHECK = ("not_a_repository", "no_commits")
_LONGEST_ERROR = 300


@dataclass
class Briefing:
    """What is `to_user` must not reach the agent: it says how to give a consent that only the user may give."""

    to_agent: list[str] = field(default_factory=list)
    to_user: list[str] = field(default_factory=list)
    error: StilltrueError | None = None

    @classmethod
    def of_failure(cls, error: StilltrueError) -> "Briefing":
        if error.code in _NOTHING_TO_CHECK:
            return cls(error=error)
        said = f"Stilltrue could not check your notes, so they may be stale: {quoted(error.message, _LONGEST_ERROR)}."
        return cls([f"{said} {DATA_NOTICE}"], [f"No note was checked. {error.message} [{error.code}]"], error)


@dataclass(frozen=True)
class Briefer:
    """It checks the project's notes, and the memory of `hosts` where its source has standing consent."""

    project: str
    hosts: Sequence[str] = ()
    running_host: str | None = None
    session_id: str | None = None
    reads_memory: bool = True
    limit: int = 8

    def at_start(self) -> Briefing:
        forget_old_sessions(self._settings.home)
        return self._in_session(self._all_that_is_stale)

    def after_edit(self, file: str | None) -> Briefing:
        """Just the lines that have gone stale, or were written stale, since the session was last told."""
        return self._in_session(lambda session: self._what_is_new(session, file))

    @cached_property
    def _settings(self) -> Settings:
        return Settings.from_environment()

    @property
    def _check(self) -> Check:
        memory = MemoryRequest(hosts=self.hosts, is_unattended=True) if self.reads_memory else None
        return Check(projects=[self.project], memory=memory)

    def _in_session(self, brief: Callable[[Session], Briefing]) -> Briefing:
        with open_session(self._settings.home, self.session_id, find_checkout(Path(self.project)).root) as session:
            try:
                briefing = brief(session)
            except StilltrueError as error:
                return Briefing.of_failure(error) if session.is_news(error.message) else Briefing(error=error)
        if briefing.to_agent:
            briefing.to_agent[0] += f" {DATA_NOTICE}"
        return briefing

    def _all_that_is_stale(self, session: Session) -> Briefing:
        session.told.clear()  # the agent's context was cleared or compacted, if this is not its first start
        result = check_here(self._check, settings=self._settings)
        report, briefing = result.report, Briefing()
        session.learn(report)
        if report.alarms:
            count = plural(len(report.alarms), "stale statement")
            briefing.to_agent += [
                f"Stilltrue found {count} in your notes on this project.",
                *finding_lines(report, report.alarms, self.limit, self._is_own(result)),
                "Do not rely on these. Correct or remove those lines in your notes.",
            ]
            briefing.to_user.append(f"{count} in this project's notes. `stilltrue check` lists them.")
        briefing.to_agent += stale_memory_lines(result, self.limit)
        return self._with_gaps(briefing, result, session)

    def _what_is_new(self, session: Session, file: str | None) -> Briefing:
        has_started = session.notes is not None
        if has_started:
            result = check_after_edit(self._check, self._settings, self.session_id or "")
        else:
            result = check_here(self._check, settings=self._settings)
        if result is None:
            return Briefing()
        report, briefing = result.report, Briefing()
        was_stale = session.learn(report)
        if has_started:
            stale = [each for each in report.alarms if not was_stale.get(each["id"])]
            unfound = [each for each in not_found(report) if each["id"] not in was_stale]
            unfound = [each for each in unfound if _is_being_written(result, each, file)]
        else:
            stale, unfound = _broken_by_edits(result, file), []
        if stale:
            count = plural(len(stale), "statement")
            briefing.to_agent += [
                f"Stilltrue: since that edit, the code contradicts {count} in the notes.",
                *finding_lines(report, stale, self.limit, self._is_own(result)),
                "Correct those lines as part of this change, or the code if the notes are right.",
            ]
        if unfound:
            briefing.to_agent += [
                "Stilltrue did not find these newly written names. Correct any that should be this project's own.",
                *finding_lines(report, unfound, self.limit),
            ]
        return self._with_gaps(briefing, result, session)

    def _with_gaps(self, briefing: Briefing, result: CheckResult, session: Session) -> Briefing:
        report = result.report
        if gaps := [gap for gap in wide_gaps(report) if session.is_news(f"{Path(gap.name).name} {gap.reason}")]:
            briefing.to_agent += gap_lines(gaps, self.limit)
            briefing.to_user[:0] = [*(f"Not checked: {gap.name}: {gap.reason}" for gap in gaps[:3]), *remedies(report)]
        projects = report.artifact["projects"]
        warnings = [line for project in projects for line in loading_warnings(report, project, self.running_host)]
        briefing.to_user += [line for line in (*result.notes.notices, *warnings) if session.is_news(line)]
        return briefing

    def _is_own(self, result: CheckResult) -> Callable[[Finding], bool]:
        """Whether the running host has a finding's note in its context, or keeps it as its own memory."""
        from hosts.startup import notes_at_start

        if not self.running_host:
            return lambda _: True
        here = Path.cwd() if self.project == os.curdir else find_checkout(Path(self.project)).real
        own = {*notes_at_start(self.running_host, here)}
        own |= {note.path.resolve() for note in result.notes.read if note.host == self.running_host}
        one_each = {each["claim"]["note"]: each for each in result.report.alarms}
        names = {name for name, finding in one_each.items() if result.file_of(finding) in own}
        return lambda finding: finding["claim"]["note"] in names


def not_found(report: Report) -> list[Finding]:
    """Too little for an alarm in an old note, but worth a word to the agent that has just written it."""
    return [
        finding
        for finding in report.artifact.get("findings", [])
        if is_doubtful(finding) or (finding["verdict"] == "unchecked" and finding.get("reason") == "not_in_repository")
    ]


def stale_memory_lines(result: CheckResult, limit: int) -> list[str]:
    hits = result.stale_memory
    lines = ["This reviewed memory is stale. Do not rely on it."] if hits else []
    for hit in hits[:limit]:
        stale = [statement(each.text, each.message) for each in hit.truth.claims if each.verdict not in QUIET_VERDICTS]
        lines.append(" ".join([f"- {hit.kind} {hit.id} [{hit.truth.verdict}]", *stale[:1]]))
    return lines + ([f"... and {len(hits) - limit:,} more."] if len(hits) > limit else [])


def _is_being_written(result: CheckResult, finding: Finding, file: str | None) -> bool:
    """Lines also come with a checkout or a pull, and those are not the agent's own."""
    if file:
        return result.file_of(finding) == Path(file).resolve()
    is_edited = any(finding["claim"]["note"] in overlay.files for overlay in result.overlays.values())
    return is_edited or any(note.name == finding["claim"]["note"] for note in result.notes.read)


def _broken_by_edits(result: CheckResult, file: str | None) -> list[Finding]:
    """With no earlier check to compare with: what uncommitted edits broke, those to `file` if one was named."""
    (site,) = result.sites
    if not (site.repository and site.work_tree):
        return []
    report = result.narrowed({site.project_id: site.repository.head})
    if file is None:
        return report.alarms
    edited, tree = Path(file).resolve(), site.work_tree

    def is_about_file(alarm: Finding) -> bool:
        code = report.culprit_of(alarm)
        return edited in (result.file_of(alarm), code and tree / code.path)

    is_committed = edited.is_relative_to(tree) and not any(note.path.resolve() == edited for note in result.notes.read)
    return list(filter(is_about_file, report.alarms if is_committed else result.report.alarms))
