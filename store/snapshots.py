"""Snapshots and the grants that authorise them. Each belongs to one owner, even where bytes are equal."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, select

from stilltrue.errors import StilltrueError
from store.access import lock_owner
from store.contents import Contents, Version
from store.database import AnyRow, now, upsert
from store.memory.derived import forget_note_texts, mark_notes_changed
from store.owner import Owner
from store.paging import read_page
from store.tables import grants, job_snapshots, jobs, snapshots
from store.transitions import UNFINISHED, cancel_jobs

_DIGESTS_AT_ONCE = 500


@dataclass(frozen=True)
class Grant:
    """`written_at` is a hint, in seconds since the epoch."""

    document_id: str
    source_id: str
    name: str
    written_at: int | None = None
    host: str | None = None
    scope: str | None = None
    shared: bool = False


class StoredNote(NamedTuple):
    name: str
    content: bytes


def grant(connection: Connection, owner: Owner, content: bytes, terms: Grant, *, redates: bool = False) -> str:
    """Returns the digest. Granting the same bytes of a document again replaces the terms.

    An earlier date stays unless it `redates` them: touching a file renews none of its lines.
    """
    lock_owner(connection, owner)
    digest = hashlib.sha256(content).hexdigest()
    snapshot = {"digest": digest, **owner.columns}
    Contents(connection, owner, "note").put({digest: Version(terms.document_id, content)})
    upsert(connection, snapshots, snapshot | {"byte_size": len(content)}, key=list(snapshot))
    stated = asdict(terms) | {"granted_at": now(connection)}
    if terms.written_at is not None and not redates:
        same = (owner.owns(grants), grants.c.digest == digest, grants.c.document_id == terms.document_id)
        earlier = connection.scalar(select(grants.c.written_at).where(*same, grants.c.written_at < terms.written_at))
        stated["written_at"] = terms.written_at if earlier is None else earlier
    upsert(connection, grants, snapshot | stated, key=[*snapshot, "document_id"], update=list(stated))
    mark_notes_changed(connection, owner)
    return digest


def revoke(connection: Connection, owner: Owner, which: ColumnElement[bool]) -> int:
    """Withdraws the owner's grants that match, and returns how many there were.

    Unfinished jobs that name them are cancelled, and bytes that no grant covers any more are deleted.
    Finished artifacts stay.
    """
    lock_owner(connection, owner)
    named = (grants.c.digest == job_snapshots.c.digest) & (grants.c.document_id == job_snapshots.c.document_id)
    using = select(jobs.c.id).select_from(jobs.join(job_snapshots).join(grants, named))
    using = using.where(owner.owns(jobs), jobs.c.state.in_(UNFINISHED), owner.owns(grants), which)
    cancel_jobs(connection, connection.scalars(using).all())
    revoked = connection.execute(delete(grants).where(owner.owns(grants), which)).rowcount
    covered = exists().where(owner.owns(grants), grants.c.digest == snapshots.c.digest)
    connection.execute(delete(snapshots).where(owner.owns(snapshots), ~covered))
    if revoked:
        left = connection.scalars(select(snapshots.c.digest).where(owner.owns(snapshots))).all()
        Contents(connection, owner, "note").keep_only(left)
        forget_note_texts(connection, owner)
    return revoked


def revoke_snapshot(connection: Connection, owner: Owner, digest: str) -> int:
    return revoke(connection, owner, grants.c.digest == digest)


def revoke_source(connection: Connection, owner: Owner, source_id: str) -> int:
    return revoke(connection, owner, grants.c.source_id == source_id)


def require_grants(connection: Connection, owner: Owner, wanted: Sequence[tuple[str, str, str]]) -> list[AnyRow]:
    """The grant for each digest, document id and source id."""
    if not wanted:
        return []
    query = select(grants).where(owner.owns(grants), grants.c.digest.in_({digest for digest, _, _ in wanted}))
    found = {(row.digest, row.document_id, row.source_id): row for row in connection.execute(query)}
    for key in wanted:
        if key not in found:
            raise unknown_snapshot(key[0])
    return [found[key] for key in wanted]


def list_grants(
    connection: Connection, owner: Owner, *, latest: bool, cursor: str | None, limit: int, **equal: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    """Newest first. `latest` keeps only the most recent snapshot of each document."""
    query = select(grants, snapshots.c.byte_size).join(snapshots).where(owner.owns(grants))
    query = query.where(*(grants.c[name] == value for name, value in equal.items() if value is not None))
    if latest:
        other = grants.alias()
        same = [other.c[name] == grants.c[name] for name in ("workspace_id", "owner_id", "document_id")]
        query = query.where(~exists().where(*same, other.c.granted_at > grants.c.granted_at))
    return read_page(connection, query, [grants.c.id], cursor, limit, descending=True)


def read_snapshot(connection: Connection, owner: Owner, digest: str) -> StoredNote:
    """With the name that it was last granted under."""
    query = select(grants.c.name).where(owner.owns(grants), grants.c.digest == digest)
    name = connection.scalar(query.order_by(grants.c.granted_at.desc()).limit(1))
    if name is None or (content := Contents(connection, owner, "note").get(digest)) is None:
        raise unknown_snapshot(digest)
    return StoredNote(name, content)


def read_granted(connection: Connection, owner: Owner, digests: Collection[str]) -> dict[str, bytes]:
    """The contents of those that are granted."""
    listed, granted = list(digests), set[str]()
    for start in range(0, len(listed), _DIGESTS_AT_ONCE):
        among = grants.c.digest.in_(listed[start : start + _DIGESTS_AT_ONCE])
        granted.update(connection.scalars(select(grants.c.digest).where(owner.owns(grants), among)))
    return Contents(connection, owner, "note").get_many(granted)


def unknown_snapshot(digest: str) -> StilltrueError:
    message = f"No snapshot {digest[:64]} is granted to you under those ids."
    return StilltrueError("unknown_snapshot", message, status=404)
