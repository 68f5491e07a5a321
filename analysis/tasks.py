"""The two steps of a job: analyse each project, then merge the results."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec
from msgspec import Struct

from analysis.blindness import Blindness
from analysis.concerns import findings_near
from analysis.findings import FindingWriter, fingerprint
from analysis.inputs import Note, ProjectTask, Services
from analysis.merging import Trace, follow_into, quiet_what_holds_elsewhere, trace_of
from analysis.notes.account import add_account
from analysis.notes.committed import committed_notes
from analysis.observing.forms.records import follow_record
from analysis.outline import FileSymbols, outline
from analysis.rechecking import Recheck
from analysis.repository.change import change_after
from analysis.repository.coverage import coverage_of
from analysis.repository.project import Project, open_project
from stilltrue.artifact import QUIET_VERDICTS, Claim, Evidence, Finding, NoteRead, ProjectSummary


class ProjectResult(Struct):
    """`handover` is the analysis's own message to the merging step.

    `is_damaged` says that the repository could not give an object that it should hold, so that a mirror is due to be
    fetched anew.
    """

    summary: ProjectSummary
    findings: list[Finding] = []
    symbols: list[FileSymbols] = []
    handover: bytes = b""
    is_damaged: bool = False


def analyse_project(task: ProjectTask, git_dir: Path, services: Services) -> ProjectResult:
    """Raises StilltrueError where the project cannot be read at all."""
    if task.since and not task.evidence:
        with open_project(task.project, task.limits, git_dir, services) as project:
            if near := _check_change(task, task.since, project):
                return near
    with open_project(task.project, task.limits, git_dir, services) as project:
        if task.kind == "symbols":
            symbols = outline(project)
            result = ProjectResult(_summary(project, []), symbols=symbols)
        else:
            result = _check(task, project)
        result.is_damaged = bool(project.objects.damaged)
        return result


def _check(task: ProjectTask, project: Project) -> ProjectResult:
    project.expect_parsing()
    own = list(committed_notes(project, task.notes))
    notes = [*task.notes, *own]
    writer, blindness = FindingWriter(project), Blindness(project, notes)
    recheck = Recheck(project, own, writer, blindness)
    outcomes = list(recheck.outcomes(notes))
    project.expect({record["symbol"] for record in task.evidence if "symbol" in record})
    for record in task.evidence:
        seen = follow_record(record, project)
        identity = fingerprint(
            record["path"], record.get("symbol"), record["contentDigest"], record["range"]["startByte"]
        )
        finding = writer.write(identity, _claim_of(record), seen, "none" if seen.verdict in QUIET_VERDICTS else "error")
        outcomes.append((finding, trace_of(seen, project)))
    findings = [finding for finding, _ in outcomes]
    traces = {index: trace for index, (_, trace) in enumerate(outcomes) if trace}
    blindness.withdraw(findings)
    summary = _summary_of_check(project, notes)
    recheck.keep()
    return ProjectResult(summary, findings, handover=msgspec.msgpack.encode(traces))


def _check_change(task: ProjectTask, base: str, project: Project) -> ProjectResult | None:
    """None where only a whole check will do. Which findings an unreadable object withdraws depends on their order."""
    project.expect_parsing()
    if (change := change_after(base, project)) is None:
        return None
    notes = [*task.notes, *committed_notes(project, task.notes)]
    findings = findings_near(change, project, notes, FindingWriter(project))
    if project.files.blind_spots or project.objects.damaged:
        return None
    Blindness(project, notes).withdraw(findings)
    return ProjectResult(_summary_of_check(project, notes), findings, handover=msgspec.msgpack.encode({}))


def _summary_of_check(project: Project, notes: Sequence[Note]) -> ProjectSummary:
    read: list[NoteRead] = [{"note": note.name, "snapshotDigest": note.digest} for note in notes]
    for entry, note in zip(read, notes, strict=True):
        if note.repository_path and project.pinned.project_id in note.project_ids:
            entry["path"] = note.repository_path
    return add_account(_summary(project, read), project, notes)


def _claim_of(record: Evidence) -> Claim:
    return {
        "snapshotDigest": record["contentDigest"],
        "note": record["path"],
        "line": record["range"].get("startLine", 1),
        "column": 1,
        "kind": "evidence",
        "text": record.get("symbol", record["path"]),
    }


def _summary(project: Project, notes: list[NoteRead]) -> ProjectSummary:
    pinned = project.pinned
    summary: ProjectSummary = {
        "projectId": pinned.project_id,
        "repositoryIdentity": pinned.repository_identity,
        "revision": pinned.revision,
        "notes": notes,
        "coverage": coverage_of(project),
    }
    if pinned.overlay:
        summary["workingTreeDigest"] = pinned.overlay.digest
    return summary


def merge_findings(
    tasks: Sequence[ProjectTask],
    results: Sequence[ProjectResult | None],
    files_of: Callable[[ProjectTask], AbstractContextManager[Path | None]],
    services: Services,
) -> list[Finding]:
    """The findings of a whole check, in artifact order. A project that failed has None for its result.

    `files_of` lends a git directory with the revision's files, and perhaps no history. Where it has none to lend,
    that project's coverage says so.
    """
    done = [(task, result) for task, result in zip(tasks, results, strict=True) if result]
    lost = [
        (trace, result.findings[index])
        for _, result in done
        for index, trace in msgspec.msgpack.decode(result.handover, type=dict[int, Trace]).items()
    ]
    for task, result in done:
        strays = [
            entry
            for entry in lost
            if entry[1]["verdict"] == "gone" and entry[1]["projectId"] != task.project.project_id
        ]
        if not strays:
            continue
        with files_of(task) as git_dir:
            if git_dir:
                with open_project(task.project, task.limits, git_dir, services) as project:
                    follow_into(project, strays)
            if not git_dir or project.objects.damaged:
                coverage = result.summary["coverage"]
                coverage["state"] = "partial"
                coverage["skipped"].append({"path": ".", "reason": "not_searched_for_moves", "hides": "project"})
    findings = [finding for _, result in done for finding in result.findings]
    quiet_what_holds_elsewhere(findings, {(note.name, note.digest): note for task in tasks for note in task.notes})
    return findings
