"""What can only be said once every project of a job has been checked."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from analysis.evidence import evidence_for
from analysis.findings import fingerprint
from analysis.inputs import Note
from analysis.manifests import is_manifest
from analysis.observing.claim import Observation
from analysis.observing.following.definitions import body_of, likeness
from analysis.observing.following.files import share, substance
from analysis.observing.forms.presence import is_own
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.sightings import find_definitions
from analysis.repository.tree import extension_of, name_of
from stilltrue.artifact import QUIET_VERDICTS, Finding

_MAX_TRACE_ITEMS = 400


class Trace(Struct, array_like=True):
    """Enough of a file or a definition that left one project to know it in another."""

    name: str
    extension: str
    content: list[bytes]
    is_file: bool


def trace_of(seen: Observation, project: Project) -> Trace | None:
    if seen.verdict != "gone":
        return None
    if lost := seen.lost:
        body = body_of(project, lost.file, lost.definition)[:_MAX_TRACE_ITEMS]
        return Trace(lost.definition.name, extension_of(lost.file.path), body, is_file=False)
    # Unrelated projects have near-identical manifests and tool settings, from the same generators.
    if seen.last and (is_manifest(seen.last.path) or role_of(seen.last.path) in (Role.CONFIG, Role.TEXT)):
        return None
    if seen.last and (lines := sorted(substance(project.files, seen.last.blob))[:_MAX_TRACE_ITEMS]):
        return Trace(name_of(seen.last.path), extension_of(seen.last.path), lines, is_file=True)
    return None


def follow_into(project: Project, lost: Sequence[tuple[Trace, Finding]]) -> None:
    """Turns `gone` into `moved` for each thing that lives on in `project`."""
    definitions = [trace for trace, _ in lost if not trace.is_file]
    project.search_only({trace.extension for trace in definitions})
    project.expect({trace.name for trace in definitions})
    for trace, finding in lost:
        if trace.is_file:
            for file in filter(None, map(project.file, project.tree.paths.named(trace.name)[:20])):
                if share(frozenset(trace.content), substance(project.files, file.blob)) >= 0.6:
                    _moved(finding, project, file.path)
                    break
            continue
        files = [file for file in project.files_with(trace.name) if extension_of(file.path) == trace.extension]
        for found in find_definitions(project, trace.name, files, is_own):
            if likeness(trace.content, body_of(project, found.file, found.definition)[:_MAX_TRACE_ITEMS]) >= 0.7:
                _moved(finding, project, found.file.path)
                finding["evidence"] = evidence_for(project, found.file, [found.definition])
                break


def _moved(finding: Finding, project: Project, path: str) -> None:
    finding["verdict"], finding["now"], finding["nowProjectId"] = "moved", path, project.pinned.project_id
    finding["message"] = f"It moved to {path} in {project.pinned.name}."
    finding["basis"] = fingerprint("moved", path)


def quiet_what_holds_elsewhere(findings: Sequence[Finding], notes: Mapping[tuple[str, str], Note]) -> None:
    """A note that is not about one project alone is only stale where no project bears it out."""

    def mention(finding: Finding) -> tuple[str, int, int] | None:
        claim = finding["claim"]
        note = notes.get((claim["note"], claim["snapshotDigest"]))
        bound_to = note.projects_at(claim["line"]) if note else ()
        return (claim["note"], claim["line"], claim["column"]) if bound_to is None or len(set(bound_to)) > 1 else None

    holds_in: dict[tuple[str, int, int, str], set[str]] = defaultdict(set)
    proved_stale: set[tuple[str, int, int]] = set()
    for finding in findings:
        if key := mention(finding):
            if finding["verdict"] == "holds":
                holds_in[*key, finding["claim"]["text"]].add(finding["projectId"])
            elif finding["severity"] == "error":
                proved_stale.add(key)
    for finding in findings:
        if finding["verdict"] not in QUIET_VERDICTS and (key := mention(finding)):
            if holds_in[*key, finding["claim"]["text"]] - {finding["projectId"]}:
                leave_unchecked(finding, "holds_elsewhere", "It holds in another project of this job.")
            elif finding["verdict"] == "never_existed" and key in proved_stale:
                leave_unchecked(finding, "other_project", "It is about another project of this job.")


def leave_unchecked(finding: Finding, reason: str, message: str) -> None:
    finding["verdict"], finding["severity"], finding["reason"], finding["message"] = (
        "unchecked",
        "none",
        reason,
        message,
    )
    finding["now"] = finding["since"] = None
    if "explanation" in finding:
        finding["explanation"] |= {"rule": reason, "because": message}
    finding["basis"], finding["evidence"] = fingerprint("unchecked", reason), []
    for field in (
        "cause",
        "replacement",
        "splitInto",
        "branch",
        "nowProjectId",
        "formerEvidence",
        "formerLocation",
        "locations",
    ):
        finding.pop(field, None)  # type: ignore[misc]
