"""An artifact as it is shown: its alarms, less those that were dismissed or are in the baseline."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from stilltrue.artifact import QUIET_VERDICTS, Artifact, Evidence, Finding, ProjectSummary

SHORT_FINGERPRINT = 8
SHORT_COMMIT = 7

_CAUSES = {
    "note_not_utf8": "It is not UTF-8. Save it as UTF-8.",
    "note_too_large": "It is too large. Split it into smaller notes.",
}
_FETCH_ALL = "A shallow clone needs `git fetch --unshallow`, and a partial one `git fetch --refetch --no-filter`."
_REMEDIES = {
    "incomplete_history": _FETCH_ALL,
    "missing_object": _FETCH_ALL,
    "repository_unavailable": "If a project has moved, `stilltrue project remove NAME` forgets its old place.",
}


@dataclass(frozen=True)
class UnreadNote:
    """A note that never reached the job, and so is not in the artifact."""

    name: str
    code: str
    message: str


@dataclass(frozen=True)
class Report:
    """`folders` says where each project is on this machine, relative to the reader's working directory."""

    artifact: Artifact
    alarms: list[Finding]
    dismissed: list[Finding] = field(default_factory=list)
    baselined: list[Finding] = field(default_factory=list)
    folders: Mapping[str, str] = field(default_factory=dict)
    unread: list[UnreadNote] = field(default_factory=list)

    @classmethod
    def of_everything(cls, artifact: Artifact) -> "Report":
        return cls(artifact, alarms_in(artifact))

    @property
    def has_errors(self) -> bool:
        return any(finding["severity"] == "error" for finding in self.alarms)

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


def alarms_in(artifact: Artifact) -> list[Finding]:
    return [finding for finding in artifact.get("findings", []) if finding["verdict"] not in QUIET_VERDICTS]


def evidence_in(artifact: Artifact, *, former: bool = False) -> list[Evidence]:
    """Each distinct record once. `former` adds those that show how things used to be."""
    records = list(artifact.get("symbols", []))
    for finding in artifact.get("findings", []):
        records += finding["evidence"] + (finding.get("formerEvidence", []) if former else [])
    return list({repr(record): record for record in records}.values())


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
    verdicts = Counter(finding["verdict"] for finding in report.artifact.get("findings", []))
    parts = {
        "holds" if verdicts["holds"] == 1 else "hold": verdicts["holds"],
        "stale": len(report.alarms),
        "dismissed": len(report.dismissed),
        "in the baseline": len(report.baselined),
        "unchecked": verdicts["unchecked"],
    }
    counted = ", ".join(f"{count:,} {label}" for label, count in parts.items() if count)
    return plural(verdicts.total(), "claim") + (f": {counted}" if counted else "")


def gaps(report: Report) -> list[tuple[str, str]]:
    """What was left out and could have changed the result, each with its reason."""
    found = [(note.name, note.message) for note in report.unread]
    for failure in report.artifact["failures"]:
        found.append((report.project_name(failure["projectId"]), f"{failure['message']} [{failure['code']}]"))
    for project in report.artifact["projects"]:
        for skipped in project["coverage"]["skipped"]:
            cause = _CAUSES.get(skipped["reason"], words(skipped["reason"]))
            found.append((report.file_label(project["projectId"], skipped["path"]), cause))
    return list(dict.fromkeys(found))


def remedies(report: Report) -> list[str]:
    """What the reader can do about the gaps."""
    reasons = {each["reason"] for project in report.artifact["projects"] for each in project["coverage"]["skipped"]}
    reasons |= {failure["code"] for failure in report.artifact["failures"]}
    return list(dict.fromkeys(remedy for reason, remedy in _REMEDIES.items() if reason in reasons))
