"""Artifacts: written once, in compressed chunks, and read whole or a few findings at a time."""

import secrets
import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, bindparam, select, update

from stilltrue.errors import StilltrueError
from store.database import AnyRow, Database
from store.owner import Owner
from store.packing import CHUNK_BYTES, PackedArtifact, run_key
from store.tables import artifact_chunks, artifacts, job_inputs, jobs, tasks
from store.transitions import LockedJob

_CHUNKS_PER_READ = 16
_SMALL_COLUMNS = [column for column in artifacts.c if column.name not in ("outline", "finding_index")]


def insert_artifact(job: LockedJob, packed: PackedArtifact) -> str:
    artifact_id, connection, owned = f"art_{secrets.token_hex(12)}", job.connection, job.owner.columns
    connection.execute(
        artifacts.insert().values(
            id=artifact_id,
            job_id=job.row.id,
            digest=packed.digest,
            byte_size=packed.byte_size,
            personal=job.row.personal,
            created_at=job.now,
            outline=packed.outline,
            finding_index=packed.finding_index,
            **owned,
        )
    )
    chunks = [{"position": position, "content": content} for position, content in enumerate(packed.chunks)]
    connection.execute(artifact_chunks.insert().values(artifact_id=artifact_id, **owned), chunks)
    if job.row.kind == "check":
        pinned = connection.execute(select(job_inputs.c.input).where(job_inputs.c.job_id == job.row.id)).scalar_one()
        keys = map(run_key, pinned["projects"])
        counts = [{"at": position, "verdicts": packed.verdicts.get(key, {})} for position, key in enumerate(keys)]
        checked = (tasks.c.job_id == job.row.id, tasks.c.position == bindparam("at"), tasks.c.state == "succeeded")
        connection.execute(update(tasks).where(*checked), counts)
    return artifact_id


def readable_by(reader: Owner) -> ColumnElement[bool]:
    """An artifact that was made from a personal snapshot stays its owner's."""
    in_workspace = artifacts.c.workspace_id == reader.workspace_id
    return in_workspace & (~artifacts.c.personal | (artifacts.c.owner_id == reader.user_id))


def find_artifact(connection: Connection, reader: Owner, id_or_digest: str) -> AnyRow:
    named = (artifacts.c.id if id_or_digest.startswith("art_") else artifacts.c.digest) == id_or_digest
    query = select(*_SMALL_COLUMNS).where(named, readable_by(reader)).order_by(artifacts.c.erased_at.is_not(None))
    row = connection.execute(query.limit(1)).first()
    if row is None:
        raise StilltrueError("unknown_artifact", "There is no such artifact.", status=404)
    if row.erased_at is not None:
        raise erased()
    return row


def erased() -> StilltrueError:
    return StilltrueError("artifact_erased", "The artifact was erased with a snapshot that it used.", status=410)


def read_outline(connection: Connection, artifact_id: str) -> dict[str, Any]:
    outline = connection.scalar(select(artifacts.c.outline).where(artifacts.c.id == artifact_id))
    if outline is None:
        raise erased()
    return msgspec.json.decode(zlib.decompress(outline), type=dict[str, Any])


def stream_artifact(database: Database, artifact: AnyRow) -> Iterator[bytes]:
    """Holds no connection between pieces, however slowly they are taken."""
    count = artifact.byte_size // CHUNK_BYTES + 1
    for start in range(0, count, _CHUNKS_PER_READ):
        positions = range(start, min(start + _CHUNKS_PER_READ, count))
        with database.read() as connection:
            chunks = _read_chunks(connection, artifact.id, positions)
        yield b"".join(chunks[position] for position in positions)


def read_ranges(connection: Connection, artifact_id: str, ranges: Sequence[tuple[int, int]]) -> list[bytes]:
    spans = [range(start // CHUNK_BYTES, end // CHUNK_BYTES + 1) for start, end in ranges]
    chunks = _read_chunks(connection, artifact_id, {position for span in spans for position in span})
    return [
        b"".join(chunks[position] for position in span)[start % CHUNK_BYTES : end - span.start * CHUNK_BYTES]
        for (start, end), span in zip(ranges, spans, strict=True)
    ]


def list_runs(connection: Connection, reader: Owner, project_id: str, limit: int) -> Sequence[AnyRow]:
    """A project's verdict counts in its latest checks, newest first."""
    query = (
        select(
            tasks.c.job_id, artifacts.c.id.label("artifact_id"), tasks.c.revision, jobs.c.created_at, tasks.c.verdicts
        )
        .select_from(tasks.join(jobs).join(artifacts))
        .where(tasks.c.workspace_id == reader.workspace_id, tasks.c.project_id == project_id)
        .where(tasks.c.verdicts.is_not(None), readable_by(reader), artifacts.c.erased_at.is_(None))
    )
    return connection.execute(query.order_by(jobs.c.created_at.desc(), tasks.c.position).limit(limit)).all()


def _read_chunks(connection: Connection, artifact_id: str, positions: Collection[int]) -> dict[int, bytes]:
    query = select(artifact_chunks.c.position, artifact_chunks.c.content).where(
        artifact_chunks.c.artifact_id == artifact_id, artifact_chunks.c.position.in_(list(positions))
    )
    chunks = {position: zlib.decompress(content) for position, content in connection.execute(query)}
    if len(chunks) < len(positions):
        raise erased()
    return chunks
