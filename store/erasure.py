"""Erasing: nothing that was made from the erased bytes stays. Call `Database.scrub` after the commit."""

from sqlalchemy import Connection, delete, select, update

from store.access import lock_owner
from store.artifacts import artifact_digests
from store.contents import Contents
from store.database import now
from store.inputs import input_digests
from store.memory.derived import forget_note_texts
from store.owner import Owner
from store.snapshots import revoke_snapshot, unknown_snapshot
from store.tables import (
    artifact_chunks,
    artifacts,
    consents,
    contents,
    job_inputs,
    job_snapshots,
    jobs,
    memory_folders,
    overlays,
    snapshots,
    source_bindings,
    tasks,
)
from store.transitions import UNFINISHED, cancel_jobs


def erase_snapshot(connection: Connection, owner: Owner, digest: str) -> None:
    """Removes the bytes, their grants, and the input and artifact of every job that named them."""
    lock_owner(connection, owner)
    used_by = select(job_snapshots.c.job_id).where(owner.owns(job_snapshots), job_snapshots.c.digest == digest)
    if not revoke_snapshot(connection, owner, digest) and connection.scalar(used_by.limit(1)) is None:
        raise unknown_snapshot(digest)
    made = artifacts.c.job_id.in_(used_by)
    connection.execute(
        delete(artifact_chunks).where(artifact_chunks.c.artifact_id.in_(select(artifacts.c.id).where(made)))
    )
    connection.execute(
        update(artifacts).where(made).values(erased_at=now(connection), outline=None, finding_index=None)
    )
    connection.execute(update(tasks).where(tasks.c.job_id.in_(used_by)).values(verdicts=None, result=None))
    connection.execute(delete(job_inputs).where(job_inputs.c.job_id.in_(used_by)))
    Contents(connection, owner, "artifact").keep_only(artifact_digests(connection, owner))
    Contents(connection, owner, "input").keep_only(input_digests(connection, owner))
    forget_note_texts(connection, owner)


def erase_owner(connection: Connection, owner: Owner) -> None:
    """Removes a user's jobs, artifacts, snapshots, overlays and consents in one workspace. Projects stay."""
    lock_owner(connection, owner)
    cancel_jobs(
        connection, connection.scalars(select(jobs.c.id).where(owner.owns(jobs), jobs.c.state.in_(UNFINISHED))).all()
    )
    for table in (jobs, snapshots, overlays, contents, consents, source_bindings, memory_folders):
        connection.execute(delete(table).where(owner.owns(table)))
