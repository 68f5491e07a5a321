"""Delete what has outlived its retention period. Snapshots stay until their owner revokes or erases them."""

from sqlalchemy import delete, exists, select

from store.database import Database, now
from store.tables import jobs, overlays, tokens

_JOBS_PER_TRANSACTION = 20


def apply_retention(database: Database, days: float) -> int:
    """Returns how many finished jobs were deleted, each with its events and artifact."""
    with database.read() as connection:
        moment = now(connection)
        cutoff = moment - days * 86_400
        old = connection.scalars(select(jobs.c.id).where(jobs.c.finished_at < cutoff)).all()
    # Short transactions, so that a cancel never waits long for SQLite's one writer.
    for start in range(0, len(old), _JOBS_PER_TRANSACTION):
        with database.write() as connection:
            connection.execute(delete(jobs).where(jobs.c.id.in_(old[start : start + _JOBS_PER_TRANSACTION])))
    may_need_it = exists().where(
        jobs.c.workspace_id == overlays.c.workspace_id,
        jobs.c.owner_id == overlays.c.owner_id,
        jobs.c.created_at < cutoff,
        jobs.c.finished_at.is_(None),
    )
    with database.write() as connection:
        connection.execute(delete(overlays).where(overlays.c.used_at < cutoff, ~may_need_it))
        connection.execute(delete(tokens).where(tokens.c.kind != "bearer", tokens.c.expires_at < moment))
    return len(old)
