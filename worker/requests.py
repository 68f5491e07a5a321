"""Turn a job's pinned input into requests for an analyst."""

from collections.abc import Collection

from analysis.inputs import Limits, Note, Overlay, Passage, PinnedProject, ProjectTask
from analysis.overlays import decode_overlay
from stilltrue.artifact import Failure
from store.inputs import JobInput
from worker.messages import Analyse, GitLocation, Merge, notes_about


def analyse_request(job: JobInput, position: int) -> Analyse:
    overlays = _overlays(job)
    task = _task(job, position, overlays, _notes(job))
    of_evidence = {record["workingTreeDigest"] for record in task.evidence if "workingTreeDigest" in record}
    return Analyse(task, _source(job, position), {digest: overlays[digest] for digest in of_evidence})


def merge_request(
    job: JobInput, failures: Collection[Failure | None], *, fetch_seconds: float, will_retry: bool
) -> Merge:
    overlays, positions = _overlays(job), range(len(failures))
    return Merge(
        kind=job.input["kind"],
        input=dict(job.input),
        input_digest=job.input_digest,
        tasks=[_task(job, position, overlays, []) for position in positions],
        sources=[_source(job, position) for position in positions],
        failures=list(failures),
        notes=_notes(job),
        fetch_seconds=fetch_seconds,
        will_retry=will_retry,
    )


def _task(job: JobInput, position: int, overlays: dict[str, Overlay], notes: list[Note]) -> ProjectTask:
    project, limits = job.input["projects"][position], job.input["limits"]
    return ProjectTask(
        kind=job.input["kind"],
        project=PinnedProject(
            project_id=project["projectId"],
            repository_identity=project["repositoryIdentity"],
            revision=project["revision"],
            branches=project["branches"],
            overlay=overlays.get(project.get("workingTreeDigest", "")),
            note_globs=tuple(project["notes"]),
        ),
        notes=notes_about(notes, project["projectId"]),
        evidence=tuple(record for record in job.input["evidence"] if record["projectId"] == project["projectId"]),
        limits=Limits(limits["maxFiles"], limits["maxBytes"]),
    )


def _notes(job: JobInput) -> list[Note]:
    return [
        Note(
            name=snapshot["name"],
            digest=snapshot["digest"],
            content=job.notes[snapshot["digest"]],
            written_at=snapshot.get("writtenAt"),
            project_ids=tuple(snapshot.get("projectIds", ())),
            repository_path=snapshot.get("repositoryPath"),
            siblings=tuple(snapshot["siblings"]) if "siblings" in snapshot else None,
            passages=tuple(
                Passage(each["line"], each["endLine"], tuple(each["projectIds"]))
                for each in snapshot.get("passages", ())
            ),
            discovered=snapshot.get("discovered", False),
        )
        for snapshot in job.input["snapshots"]
        if snapshot["digest"] in job.notes
    ]


def _overlays(job: JobInput) -> dict[str, Overlay]:
    return {digest: decode_overlay(content) for digest, content in job.overlays.items()}


def _source(job: JobInput, position: int) -> GitLocation:
    return GitLocation.at(job.repositories[position].git_dir, job.repositories[position].url)
