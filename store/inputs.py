"""A job's pinned input: store it, and load it and the results for a task."""

import zlib
from collections.abc import Sequence

import msgspec
from sqlalchemy import Connection, select

from stilltrue.artifact import Evidence, Failure
from stilltrue.errors import StilltrueError
from stilltrue.pinned import InputProject, JobInput, Origin, PinnedInput
from store.contents import Contents, Version
from store.database import AnyRow, Database
from store.overlays import read_overlay
from store.owner import Owner
from store.packing import canonical_json
from store.tables import job_inputs, job_overlays, job_snapshots, jobs, tasks

_INPUTS = select(jobs.c.input_digest, jobs.c.workspace_id, jobs.c.owner_id).join(job_inputs)


def insert_input(connection: Connection, job: AnyRow, pinned: PinnedInput) -> None:
    """With the snapshots and overlays that it names, which are kept for as long as the job is."""
    owner = Owner.of(job)
    of_job = {"job_id": job.id, **owner.columns}
    Contents(connection, owner, "input").put({job.input_digest: Version(subject_of(pinned), canonical_json(pinned))})
    connection.execute(job_inputs.insert(), of_job)
    if named := {(each["digest"], each["documentId"]) for each in pinned["snapshots"]}:
        rows = [of_job | {"digest": digest, "document_id": document_id} for digest, document_id in named]
        connection.execute(job_snapshots.insert(), rows)
    if digests := overlays_in(pinned):
        connection.execute(job_overlays.insert(), [of_job | {"digest": digest} for digest in digests])


def subject_of(pinned: PinnedInput) -> str:
    """The same for jobs that ask the same of the same projects, at whatever revision."""
    projects, notes = pinned["projects"], pinned["snapshots"]
    return " ".join([pinned["kind"], *(each["projectId"] for each in projects), *(each["name"] for each in notes)])


def overlays_in(pinned: PinnedInput) -> set[str]:
    named: list[InputProject | Evidence] = [*pinned["projects"], *pinned["evidence"]]
    return {each["workingTreeDigest"] for each in named if "workingTreeDigest" in each}


def find_input(connection: Connection, job_id: str) -> PinnedInput | None:
    """None once it has been erased."""
    job = connection.execute(_INPUTS.where(jobs.c.id == job_id)).first()
    encoded = Contents(connection, Owner.of(job), "input").get(job.input_digest) if job else None
    pinned: PinnedInput | None = msgspec.json.decode(encoded) if encoded else None
    return pinned


def input_digests(connection: Connection, owner: Owner) -> Sequence[str]:
    return connection.scalars(_INPUTS.where(owner.owns(jobs))).all()


def load_input(database: Database, job_id: str, position: int | None = None) -> JobInput:
    """With a `position`, only that project's notes and overlays are loaded."""
    with database.read() as connection:
        job = connection.execute(_INPUTS.where(jobs.c.id == job_id)).first()
        if job is None or (pinned := find_input(connection, job_id)) is None:
            raise _erased()
        owner = Owner.of(job)
        places = select(tasks.c.git_dir, tasks.c.url).where(tasks.c.job_id == job_id, tasks.c.project_id.is_not(None))
        origins = [Origin.at(*place) for place in connection.execute(places.order_by(tasks.c.position))]
        chosen = pinned["projects"] if position is None else [pinned["projects"][position]]
        project_ids = {project["projectId"] for project in chosen}
        note_digests = {
            snapshot["digest"]
            for snapshot in pinned["snapshots"]
            if not snapshot.get("projectIds")
            or project_ids.intersection(snapshot["projectIds"])
            or any(project_ids.intersection(passage["projectIds"]) for passage in snapshot.get("passages", ()))
        }
        evidence = [record for record in pinned["evidence"] if record["projectId"] in project_ids]
        notes = Contents(connection, owner, "note").get_many(note_digests)
        if len(notes) < len(note_digests):
            raise _erased()
        digests = overlays_in({**pinned, "projects": chosen, "evidence": evidence})
        overlays = {digest: read_overlay(connection, owner, digest) for digest in digests}
    return JobInput(pinned, origins, notes, overlays)


def load_results(database: Database, job_id: str) -> list[bytes | Failure]:
    """For merging: each project's result, or why it has none, in the order of the input's projects."""
    query = select(tasks.c.result, tasks.c.failure).where(tasks.c.job_id == job_id, tasks.c.project_id.is_not(None))
    with database.read() as connection:
        rows = connection.execute(query.order_by(tasks.c.position)).all()
    if any(row.failure is None and row.result is None for row in rows):
        raise StilltrueError("job_finished", "The job has already ended.", status=409)
    return [row.failure or zlib.decompress(row.result) for row in rows]


def _erased() -> StilltrueError:
    return StilltrueError("input_erased", "An input of the job has been erased.", status=410)
