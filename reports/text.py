"""A check, for a person at a terminal."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from reports.causes import Cause, fold
from reports.coverage import gaps, has_notes, loading_warnings, passed_over, quiet_headline, remedies, wide_gaps
from reports.explanation import explanation_rows, is_doubtful
from reports.report import SHORT_COMMIT, SHORT_FINGERPRINT, Report, line_span, plural, severity_counts, tally, words
from reports.safe_text import safe_line
from stilltrue.artifact import Evidence, Finding, ProjectSummary

_STYLES = {"bold": "1", "dim": "2", "error": "31", "good": "32", "warning": "33", "none": "2", "commit": "36"}
_LONGEST_REPEATED_LABEL = 40
_MOST_SOURCES = 3
_MOST_LISTED = 10
_MOST_EXTENSIONS = 4


class _Writer:
    """Every piece of an artifact passes through `paint`, so none of it can carry an escape sequence."""

    def __init__(self, report: Report, colour: bool, everything: bool, explain: bool) -> None:
        self.report = report
        self.colour = colour
        self.everything = everything
        self.explain = explain
        self.revisions = Counter(each["projectId"] for each in report.artifact["projects"])
        self.holding: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in report.artifact.get("findings", []):
            if finding["verdict"] == "holds":
                self.holding[finding["id"]].append(finding)
        self.set_aside = {id(each): "dismissed" for each in report.dismissed}
        self.set_aside |= {id(each): "baseline" for each in report.baselined}
        self.set_aside |= {id(each): "earlier" for each in (report.change.earlier if report.change else ())}

    def paint(self, text: str, style: str | None = None) -> str:
        text = safe_line(text)
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.colour and style and text else text

    def folded(self, cause: Cause) -> Iterator[str]:
        """Many findings of one cause, as one entry."""
        first, notes = cause.first, self.report.places(cause.findings)
        said = self.paint(cause.was, "bold") + (f" → {self.paint(cause.now, 'good')}" if cause.now else "")
        tags = [self._pinned(first)] if self._needs_project_named(first) else []
        tag = self.paint(" ".join(f"[{each}]" for each in (*tags, first["id"][:SHORT_FINGERPRINT])), "dim")
        counts = self.paint(severity_counts(cause.findings), "dim")
        yield from (f"{self.paint(cause.extent(self.report), 'bold')}  {counts}", "")
        if first["since"]:
            yield f"  {self._cause(first)}"
        yield f"    {self.paint(first['severity'], first['severity'])}  {words(first['verdict'])}: {said}  {tag}"
        if cause.was == first["claim"]["text"]:
            yield f"        {self.paint(first['message'])}"
        yield from (f"        {self.paint(each)}" for each in notes[:_MOST_LISTED])
        if len(notes) > _MOST_LISTED:
            yield self.paint(f"        and {len(notes) - _MOST_LISTED:,} more notes; --verbose lists them", "dim")
        yield ""

    def rewritten(self) -> Iterator[str]:
        rewritten = self.report.change.rewritten if self.report.change else []
        if not rewritten:
            return
        yield self.paint("To reread", "bold") + self.paint("  the change rewrote code that these lines cite", "dim")
        shown = rewritten if self.everything else rewritten[:_MOST_LISTED]
        for code in shown:
            where = self.paint(self.report.code_label(code), "dim")
            yield from ("", f"  {self.paint(code.name, 'bold')}  {where}")
            yield from (f"    cited at {self.paint(each)}" for each in self.report.places(code.findings))
            yield from (f"      {self.paint(line, {'+': 'good', '-': 'error'}.get(line[0]))}" for line in code.diff)
        if len(shown) < len(rewritten):
            yield self.paint(f"  and {len(rewritten) - len(shown):,} more; --verbose lists them", "dim")
        yield ""

    def findings(self, findings: Sequence[Finding]) -> Iterator[str]:
        alarms = set(map(id, self.report.alarms))
        for label, causes in self.report.grouped(findings).items():
            in_note = [finding for group in causes.values() for finding in group]
            counts = severity_counts(finding for finding in in_note if id(finding) in alarms)
            yield f"{self.paint(label, 'bold')}  {self.paint(counts, 'dim')}".rstrip()
            short = label if len(label) <= _LONGEST_REPEATED_LABEL else posixpath.basename(label)
            width = max(len(f"{short}:{finding['claim']['line']}") for finding in in_note)
            for since, group in causes.items():
                yield ""
                if since or len(causes) > 1:
                    yield f"  {self._cause(group[0])}"
                for finding in group:
                    yield from self._finding(finding, f"{short}:{finding['claim']['line']}".ljust(width))
            yield ""

    def _cause(self, finding: Finding) -> str:
        if finding["since"] is None:
            return self.paint("Other claims" if self.everything else "No commit to point to", "dim")
        heading = f"Since {self.paint(finding['since'][:SHORT_COMMIT], 'commit')}"
        if cause := finding.get("cause"):
            heading += f" {self.paint(cause['subject'])} " + self.paint(f"({cause['committedAt'][:10]})", "dim")
        return heading

    def _finding(self, finding: Finding, where: str) -> Iterator[str]:
        severity, verdict = finding["severity"], finding["verdict"]
        quiet = "doubtful" if is_doubtful(finding) else verdict
        status = self.set_aside.get(id(finding)) or (quiet if severity == "none" else severity)
        style = "good" if status == "holds" else status if status in _STYLES else "dim"
        said = self.paint(finding["claim"]["text"], "bold")
        if finding["now"] is not None:
            said += f" → {self.paint(finding['now'], 'good')}"
        if "nowProjectId" in finding and finding["nowProjectId"] != finding["projectId"]:
            said += f" in {self.paint(self.report.project_name(finding['nowProjectId']))}"
        if severity != "none":
            said = f"{words(verdict)}: {said}"
        tags = [self._pinned(finding)] if self._needs_project_named(finding) else []
        tags += [finding["id"][:SHORT_FINGERPRINT]] if severity != "none" else []
        tag = self.paint(" ".join(f"[{each}]" for each in tags), "dim")
        status = self.paint(status.ljust(len("unchecked" if self.everything or self.explain else "warning")), style)
        yield f"    {self.paint(where)}  {status}  {said}  {tag}".rstrip()
        said_by_the_arrow = verdict in ("moved", "renamed") and finding["now"] and "reason" not in finding
        if verdict != "holds" and not said_by_the_arrow:
            yield f"        {self.paint(finding['message'])}"
        for source in self._sources(finding):
            yield f"        {self.paint(source, 'dim')}"
        elsewhere = [each for each in self.holding[finding["id"]] if each["projectId"] == finding["projectId"]]
        if severity != "none" and elsewhere:
            yield f"        {self.paint('holds at ' + ', '.join(map(self._pinned, elsewhere)), 'good')}"
        for label, text in explanation_rows(finding) if self.explain else ():
            yield f"        {self.paint(f'{label}:'.ljust(10), 'dim')} {self.paint(text)}"

    def _needs_project_named(self, finding: Finding) -> bool:
        """Wherever the note's own name does not say what it was checked against."""
        outside = self.report.path_in_project(finding) is None
        return self.revisions[finding["projectId"]] > 1 or (outside and len(self.revisions) > 1)

    def _pinned(self, finding: Finding) -> str:
        return self.report.pinned_name(finding) + ("+edits" if "workingTreeDigest" in finding else "")

    def _sources(self, finding: Finding) -> list[str]:
        sources = [f"evidence: {self.evidence(record)}" for record in finding["evidence"]]
        for location in finding.get("locations", []) if not sources else []:
            label = self.report.file_label(finding.get("nowProjectId", finding["projectId"]), location["path"])
            if "line" in location:
                sources.append(f"see: {label}:{location['line']}")
            elif location["path"] not in (finding["now"], finding["claim"]["text"]):
                sources.append(f"see: {label}")
        for record in finding.get("formerEvidence", []) if not sources else []:
            sources.append(f"was: {self.evidence(record)} at {record['revision'][:SHORT_COMMIT]}")
        more = len(sources) - _MOST_SOURCES
        return sources if more <= 1 else [*sources[:_MOST_SOURCES], f"and {more} more"]

    def evidence(self, record: Evidence) -> str:
        what = f"{record.get('kind', '')} {record.get('symbol', '')}".strip()
        return f"{self.report.file_label(record['projectId'], record['path'])}{line_span(record)}  {what}".rstrip()

    def coverage(self) -> Iterator[str]:
        if self.report.artifact["projects"]:
            yield self.paint("Checked", "bold")
        for project in self.report.artifact["projects"]:
            yield from self._project(project)
        if skipped := gaps(self.report):
            yield self.paint("Skipped", "bold") + (
                self.paint("  this could have changed the result", "warning")
                if skipped[0].is_wide
                else self.paint("  claims that depend on these are unchecked", "dim")
            )
            shown = skipped if self.everything else skipped[:_MOST_LISTED]
            yield from (f"  {self.paint(gap.name)}: {self.paint(gap.reason)}" for gap in shown)
            if len(shown) < len(skipped):
                yield self.paint(f"  and {len(skipped) - len(shown):,} more; --verbose lists them", "dim")
            yield from (f"  {remedy}" for remedy in remedies(self.report))

    def _project(self, project: ProjectSummary) -> Iterator[str]:
        edits = " with uncommitted edits" if "workingTreeDigest" in project else ""
        notes = f"{plural(len(project['notes']), 'note')}, " if "findings" in self.report.artifact else ""
        files = plural(project["coverage"]["files"], "file")
        yield f"  {self.paint(self.report.pinned_name(project))}{edits}: {notes}{files}"
        if unsupported := Counter(project["coverage"]["unsupported"]):
            kinds = [f"{kind or 'no extension'} {count:,}" for kind, count in unsupported.most_common(_MOST_EXTENSIONS)]
            listed = ", ".join(kinds + ["…"] * (len(unsupported) > _MOST_EXTENSIONS))
            yield self.paint(f"    no parser for {plural(unsupported.total(), 'file')} ({listed})", "dim")
        unread = passed_over(self.report, project, 100 if self.everything else 3)
        yield from (self.paint(f"    {line}", "dim") for line in unread)
        yield from (self.paint(f"    {line}", "warning") for line in loading_warnings(self.report, project))

    def conclusion(self) -> Iterator[str]:
        report, is_whole = self.report, not wide_gaps(self.report)
        if report.alarms:
            counts = self.paint(severity_counts(report.alarms), "error" if report.has_errors else "warning")
            yield f"{counts}. {tally(report)}."
        elif is_whole and not has_notes(report):
            yield f"{quiet_headline(report)}. Add a CLAUDE.md or an AGENTS.md, or name a file with --note."
        else:
            yield f"{self.paint(quiet_headline(report), 'good' if is_whole else 'warning')}. {tally(report)}."


def render_text(report: Report, *, colour: bool = False, everything: bool = False, explain: bool = False) -> str:
    """`everything` adds the claims that hold, are unchecked or were set aside. `explain` adds the doubtful ones, and
    says of each finding how its verdict was reached. With neither, a cause that broke many lines is one entry.
    """
    writer = _Writer(report, colour, everything, explain)
    if "symbols" in report.artifact:
        symbols = report.artifact["symbols"]
        body = [*(writer.paint(writer.evidence(record)) for record in symbols), *[""] * bool(symbols)]
        return "\n".join([*body, *writer.coverage(), "", f"{plural(len(symbols), 'symbol')}."])
    findings = report.artifact.get("findings", [])
    causes: list[Cause] = []
    if everything:
        shown = findings
    elif explain:
        shown = [*report.alarms, *filter(is_doubtful, findings)]
    else:
        causes, shown = fold(report.alarms)
    body = [*(line for cause in causes for line in writer.folded(cause)), *writer.findings(shown), *writer.rewritten()]
    return "\n".join([*body, *writer.coverage(), "", *writer.conclusion()])
