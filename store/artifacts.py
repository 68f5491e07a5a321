"""Artifacts: written once, and read whole or a few findings at a time.

A large one is kept in compressed chunks. A small one is kept in one piece among its owner's contents, where it costs
little more than what sets it apart from the last check's.
"""

import secrets
import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, bindparam, select, update

from stilltrue.errors import StilltrueError
from store.contents import Contents, Version
from store.database import AnyRow, Database
from store.inputs import find_input, subject_of
from store.owner import Owner
from store.packing import CHUNK_BYTES, PackedArtifact, run_key
from store.tables import artifact_chunks, artifacts, jobs, tasks
from store.transitions import LockedJob

SMALL_ARTIFACT_BYTES = 8 << 20
_CHUNKS_PER_READ = 16
_SMALL_COLUMNS = [column for column in artifacts.c if column.name not in ("outline", "finding_index")]


class _Whole(msgspec.Struct):
    body: bytes
    outline: bytes
    finding_index: bytes


def is_small(packed: PackedArtifact) -> bool:
    """Storing one takes its owner's lock, which must come before the job's."""
    return packed.byte_size <= SMALL_ARTIFACT_BYTES


def insert_artifact(job: LockedJob, packed: PackedArtifact) -> str:
    artifact_id, connection, owned = f"art_{secrets.token_hex(12)}", job.connection, job.owner.columns
    if (pinned := find_input(connection, job.row.id)) is None:
        raise erased()
    row = {"id": artifact_id, "job_id": job.row.id, "digest": packed.digest, "byte_size": packed.byte_size}
    row |= {"personal": job.row.personal, "created_at": job.now, **owned}
    if is_small(packed):
        body = b"".join(map(zlib.decompress, packed.chunks))
        whole = msgspec.msgpack.encode(_Whole(body, zlib.decompress(packed.outline), packed.finding_index))
        Contents(connection, job.owner, "artifact").put({packed.digest: Version(subject_of(pinned), whole)})
        connection.execute(artifacts.insert(), row)
    else:
        connection.execute(artifacts.insert(), row | {"outline": packed.outline, "finding_index": packed.finding_index})
        chunks = [{"position": position, "content": content} for position, content in enumerate(packed.chunks)]
        connection.execute(artifact_chunks.insert().values(artifact_id=artifact_id, **owned), chunks)
    if job.row.kind == "check":
        keys = map(run_key, pinned["projects"])
        counts = [{"at": position, "verdicts": packed.verdicts.get(key, {})} for position, key in enumerate(keys)]
        checked = (tasks.c.job_id == job.row.id, tasks.c.position == bindparam("at"), tasks.c.state == "succeeded")
        connection.execute(update(tasks).where(*checked), counts)
    return artifact_id


def artifact_digests(connection: Connection, owner: Owner) -> Sequence[str]:
    query = select(artifacts.c.digest).where(owner.owns(artifacts), artifacts.c.erased_at.is_(None))
    return connection.scalars(query).all()


def readable_by(reader: Owner) -> ColumnElement[bool]:
    """An artifact that was made from a personal snapshot or from uncommitted work stays its owner's."""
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
    stored = connection.scalar(select(artifacts.c.outline).where(artifacts.c.id == artifact_id))
    outline = _read_whole(connection, artifact_id).outline if stored is None else zlib.decompress(stored)
    return msgspec.json.decode(outline, type=dict[str, Any])


def read_finding_index(connection: Connection, artifact_id: str) -> bytes:
    stored: bytes | None = connection.scalar(select(artifacts.c.finding_index).where(artifacts.c.id == artifact_id))
    return _read_whole(connection, artifact_id).finding_index if stored is None else stored


def stream_artifact(database: Database, artifact: AnyRow) -> Iterator[bytes]:
    """Holds no connection between pieces, however slowly they are taken."""
    count = artifact.byte_size // CHUNK_BYTES + 1
    step = count if artifact.byte_size <= SMALL_ARTIFACT_BYTES else _CHUNKS_PER_READ
    for start in range(0, count, step):
        positions = range(start, min(start + step, count))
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
    if len(chunks) == len(positions):
        return chunks
    body = _read_whole(connection, artifact_id).body
    return {position: body[position * CHUNK_BYTES : (position + 1) * CHUNK_BYTES] for position in positions}


def _read_whole(connection: Connection, artifact_id: str) -> _Whole:
    query = select(*_SMALL_COLUMNS).where(artifacts.c.id == artifact_id, artifacts.c.erased_at.is_(None))
    row = connection.execute(query).first()
    if row is None or (whole := Contents(connection, Owner.of(row), "artifact").get(row.digest)) is None:
        raise erased()
    return msgspec.msgpack.decode(whole, type=_Whole)
