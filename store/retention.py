"""Delete what has outlived its retention period: finished jobs, and then whatever no job names."""

from collections.abc import Callable, Collection
from functools import partial

from sqlalchemy import ColumnElement, Connection, FromClause, delete, exists, select

from store.access import lock_owner
from store.artifacts import artifact_digests
from store.contents import Contents, Kind
from store.database import Database, now
from store.inputs import input_digests
from store.memory.derived import mark_notes_changed
from store.overlays import file_digests, overlay_digests
from store.owner import Owner
from store.snapshots import revoke
from store.tables import contents, grants, job_overlays, job_snapshots, jobs, overlays, tokens

# Short transactions, so that a cancel never waits long for SQLite's one writer.
_ROWS_PER_TRANSACTION = 20


def apply_retention(database: Database, days: float) -> int:
    """Returns how many finished jobs were deleted, each with its events and artifact."""
    with database.read() as connection:
        moment = now(connection)
        cutoff = moment - days * 86_400
        query = select(jobs.c.id, jobs.c.workspace_id, jobs.c.owner_id).where(jobs.c.finished_at < cutoff)
        old = connection.execute(query).all()
        owners = set(map(Owner.of, connection.execute(select(contents.c.workspace_id, contents.c.owner_id).distinct())))
    for start in range(0, len(old), _ROWS_PER_TRANSACTION):
        batch = old[start : start + _ROWS_PER_TRANSACTION]
        with database.write() as connection:
            connection.execute(delete(jobs).where(jobs.c.id.in_([job.id for job in batch])))
    for owner in set(map(Owner.of, old)):
        with database.write() as connection:
            mark_notes_changed(connection, owner)
    for owner in owners:
        _expire_unnamed(database, owner, cutoff)
        _drop_unused(database, owner, "input", partial(input_digests, owner=owner))
        _drop_unused(database, owner, "artifact", partial(artifact_digests, owner=owner))
        _drop_unused_overlays(database, owner)
    with database.write() as connection:
        connection.execute(delete(tokens).where(tokens.c.kind != "bearer", tokens.c.expires_at < moment))
    return len(old)


def _expire_unnamed(database: Database, owner: Owner, cutoff: float) -> None:
    """A document's first version dates its lines, so it stays for as long as any other does."""

    def has_expired(grant: FromClause) -> ColumnElement[bool]:
        same = [job_snapshots.c[name] == grant.c[name] for name in ("digest", "document_id")]
        return (grant.c.granted_at < cutoff) & ~exists().where(owner.owns(job_snapshots), *same).correlate(grant)

    other = grants.alias()
    versions = exists().where(*(other.c[name] == grants.c[name] for name in (*owner.columns, "document_id")))
    versions = versions.correlate(grants)
    is_first = grants.c.written_at.is_not(None) & ~versions.where(other.c.id < grants.c.id)
    overlay_is_named = exists().where(owner.owns(job_overlays), job_overlays.c.digest == overlays.c.digest)
    with database.write() as connection:
        lock_owner(connection, owner)
        revoke(connection, owner, has_expired(grants) & ~(is_first & versions.where(~has_expired(other))))
        connection.execute(delete(overlays).where(owner.owns(overlays), overlays.c.used_at < cutoff, ~overlay_is_named))


def _drop_unused_overlays(database: Database, owner: Owner) -> None:
    """Files go first, so that a listing without an overlay shows work to be done, even after an interruption."""
    with database.read() as connection:
        listed = select(contents.c.digest).where(owner.owns(contents), contents.c.kind == "overlay")
        listings, kept = set(connection.scalars(listed)), overlay_digests(connection, owner)
        if listings <= kept:
            return
        # Reading every listing takes too long for a transaction, which adds only those that have come since.
        files = file_digests(connection, owner, kept)

    def in_use(connection: Connection) -> set[str]:
        return files | file_digests(connection, owner, overlay_digests(connection, owner) - kept)

    _drop_unused(database, owner, "file", in_use)
    _drop_unused(database, owner, "overlay", partial(overlay_digests, owner=owner))


def _drop_unused(database: Database, owner: Owner, kind: Kind, in_use: Callable[[Connection], Collection[str]]) -> None:
    is_done = False
    while not is_done:
        with database.write() as connection:
            lock_owner(connection, owner)
            stored = Contents(connection, owner, kind)
            is_done = stored.keep_only(in_use(connection), most_rewritten=_ROWS_PER_TRANSACTION)
