"""Turn a job's pinned input into the analysis's tasks."""

from collections.abc import Iterable

from msgspec import convert

from analysis.inputs import Limits, Note, Overlay, PinnedProject, ProjectTask
from analysis.overlays import decode_overlay
from stilltrue.pinned import InputProject, JobInput
from worker.messages import Analyse


def analyse_request(job: JobInput, position: int) -> Analyse:
    overlays = _overlays(job)
    task = _task(job, job.input["projects"][position], overlays, _notes(job))
    of_evidence = {record["workingTreeDigest"] for record in task.evidence if "workingTreeDigest" in record}
    return Analyse(task, job.origins[position], {digest: overlays[digest] for digest in of_evidence})


def project_tasks(job: JobInput) -> list[ProjectTask]:
    overlays, notes = _overlays(job), _notes(job)
    return [_task(job, project, overlays, notes) for project in job.input["projects"]]


def _task(job: JobInput, project: InputProject, overlays: dict[str, Overlay], notes: Iterable[Note]) -> ProjectTask:
    project_id, overlay = project["projectId"], overlays.get(project.get("workingTreeDigest", ""))
    identity, globs = project["repositoryIdentity"], tuple(project["notes"])
    return ProjectTask(
        kind=job.input["kind"],
        project=PinnedProject(project_id, identity, project["revision"], project["branches"], overlay, globs),
        notes=tuple(note for note in notes if note.may_be_about(project_id)),
        evidence=tuple(record for record in job.input["evidence"] if record["projectId"] == project_id),
        limits=convert(job.input["limits"], Limits),
    )


def _notes(job: JobInput) -> list[Note]:
    loaded = (each for each in job.input["snapshots"] if each["digest"] in job.notes)
    return [convert({**snapshot, "content": job.notes[snapshot["digest"]]}, Note) for snapshot in loaded]


def _overlays(job: JobInput) -> dict[str, Overlay]:
    return {digest: decode_overlay(content) for digest, content in job.overlays.items()}
