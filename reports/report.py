"""An artifact as it is shown: its alarms, less those that were dismissed or are in the baseline."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from stilltrue.artifact import QUIET_VERDICTS, Artifact, Evidence, Finding, ProjectSummary

SHORT_FINGERPRINT = 8
SHORT_COMMIT = 7

_UNCOMMITTED = "by an edit that is not committed."


@dataclass(frozen=True)
class UnreadNote:
    """A note that never reached the job, and so is not in the artifact."""

    name: str
    code: str
    message: str


class CodePlace(NamedTuple):
    """A path in a project. A file that was deleted has no `line`."""

    path: str
    line: int | None


@dataclass(frozen=True)
class RewrittenCode:
    """A definition that a change rewrote, the findings that still hold of it, and its changed lines, marked + and -."""

    name: str
    place: CodePlace
    findings: list[Finding]
    diff: list[str]


@dataclass(frozen=True)
class ChangeReport:
    """`earlier` are the alarms that the change did not raise. `culprits` has, by `finding_key`, the code that did."""

    earlier: list[Finding]
    culprits: Mapping[tuple[str, str], CodePlace]
    rewritten: list[RewrittenCode]


@dataclass(frozen=True)
class Report:
    """`folders` says where each project is on this machine, relative to the reader's working directory.

    With a `change`, the alarms are only those that it raised. One that `is_narrow` tells of no other claim, since the
    artifact may lack them.
    """

    artifact: Artifact
    alarms: list[Finding]
    dismissed: list[Finding] = field(default_factory=list)
    baselined: list[Finding] = field(default_factory=list)
    folders: Mapping[str, str] = field(default_factory=dict)
    unread: list[UnreadNote] = field(default_factory=list)
    change: ChangeReport | None = None
    is_narrow: bool = False

    @classmethod
    def of_everything(cls, artifact: Artifact) -> "Report":
        return cls(artifact, alarms_in(artifact))

    @property
    def has_errors(self) -> bool:
        return any(finding["severity"] == "error" for finding in self.alarms)

    @staticmethod
    def is_uncommitted(finding: Finding) -> bool:
        """Whether an edit in the work tree or the index is what broke it."""
        return finding["since"] is None and finding["message"].endswith(_UNCOMMITTED)

    def culprit_of(self, finding: Finding) -> CodePlace | None:
        return self.change.culprits.get(finding_key(finding)) if self.change else None

    def where(self, finding: Finding) -> str:
        return f"{self.note_label(finding)}:{finding['claim']['line']}"

    def places(self, findings: Iterable[Finding]) -> list[str]:
        """One for each note, such as `AGENTS.md:3-7, 12`."""
        lines: dict[str, set[int]] = {}
        for finding in findings:
            lines.setdefault(self.note_label(finding), set()).add(finding["claim"]["line"])
        return [f"{label}:{_line_ranges(numbers)}" for label, numbers in sorted(lines.items())]

    def code_label(self, code: RewrittenCode) -> str:
        return f"{self.file_label(code.findings[0]['projectId'], code.place.path)}:{code.place.line}"

    def project_name(self, project_id: str) -> str:
        return self._project_names.get(project_id, project_id)

    def pinned_name(self, pinned: Finding | Evidence | ProjectSummary) -> str:
        return f"{self.project_name(pinned['projectId'])}@{pinned['revision'][:SHORT_COMMIT]}"

    def path_in_project(self, finding: Finding) -> str | None:
        return self._note_paths.get((finding["projectId"], finding["claim"]["note"]))

    def note_label(self, finding: Finding) -> str:
        """A name by which the reader can open the note, or at least tell it from its namesakes."""
        name = finding["claim"]["note"]
        return self.file_label(finding["projectId"], name) if self.path_in_project(finding) == name else name

    def file_label(self, project_id: str, path: str) -> str:
        if project_id in self.folders:
            return posixpath.normpath(posixpath.join(self.folders[project_id], path))
        return f"{self.project_name(project_id)}/{path}" if len(self._project_names) > 1 else path

    def grouped(self, findings: Iterable[Finding]) -> dict[str, dict[str | None, list[Finding]]]:
        """By note, then by the commit that caused them, in the order of the note's lines. No known cause comes last."""
        notes: dict[str, dict[str | None, list[Finding]]] = {}
        for finding in sorted(findings, key=lambda each: (self.note_label(each), each["since"] is None, *place(each))):
            notes.setdefault(self.note_label(finding), {}).setdefault(finding["since"], []).append(finding)
        return notes

    @cached_property
    def _note_paths(self) -> dict[tuple[str, str], str | None]:
        projects = self.artifact["projects"]
        return {
            (project["projectId"], note["note"]): note.get("path") for project in projects for note in project["notes"]
        }

    @cached_property
    def _project_names(self) -> dict[str, str]:
        projects = [*self.artifact["input"].get("projects", []), *self.artifact["projects"]]
        identities = {project["projectId"]: project["repositoryIdentity"] for project in projects}
        short = {key: posixpath.basename(name.removesuffix(".git").rstrip("/")) for key, name in identities.items()}
        uses = Counter(short.values())
        return {key: name if name and uses[name] == 1 else identities[key] for key, name in short.items()}


def _line_ranges(numbers: set[int]) -> str:
    starts = sorted(number for number in numbers if number - 1 not in numbers)
    ends = sorted(number for number in numbers if number + 1 not in numbers)
    return ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))


def alarms_in(artifact: Artifact) -> list[Finding]:
    return [finding for finding in artifact.get("findings", []) if finding["verdict"] not in QUIET_VERDICTS]


def evidence_in(artifact: Artifact, *, former: bool = False) -> list[Evidence]:
    """Each distinct record once. `former` adds those that show how things used to be."""
    records = list(artifact.get("symbols", []))
    for finding in artifact.get("findings", []):
        records += finding["evidence"] + (finding.get("formerEvidence", []) if former else [])
    return list({repr(record): record for record in records}.values())


def finding_key(finding: Finding) -> tuple[str, str]:
    return finding["projectId"], finding["id"]


def place(finding: Finding) -> tuple[int, int]:
    return finding["claim"]["line"], finding["claim"]["column"]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def words(code: str) -> str:
    return code.replace("_", " ")


def severity_counts(alarms: Iterable[Finding]) -> str:
    counts = Counter(finding["severity"] for finding in alarms)
    return ", ".join(plural(count, severity) for severity, count in sorted(counts.items()))


def line_span(evidence: Evidence) -> str:
    """Such as `:10-24`, to follow a path."""
    start, end = evidence["range"].get("startLine"), evidence["range"].get("endLine")
    return "" if start is None else f":{start}" if end in (None, start) else f":{start}-{end}"


def tally(report: Report) -> str:
    """Such as `40 claims: 31 hold, 5 stale, 4 unchecked`."""
    if report.is_narrow:
        set_aside = {"dismissed": report.dismissed, "in the baseline": report.baselined}
        others = "".join(f"{len(each):,} {label}. " for label, each in set_aside.items() if each)
        return f"{others}Older alarms were not looked for"
    verdicts = Counter(finding["verdict"] for finding in report.artifact.get("findings", []))
    parts = {
        "holds" if verdicts["holds"] == 1 else "hold": verdicts["holds"],
        "stale": len(report.alarms),
        "stale before this change": len(report.change.earlier) if report.change else 0,
        "dismissed": len(report.dismissed),
        "in the baseline": len(report.baselined),
        "unchecked": verdicts["unchecked"],
    }
    counted = ", ".join(f"{count:,} {label}" for label, count in parts.items() if count)
    return plural(verdicts.total(), "claim") + (f": {counted}" if counted else "")
