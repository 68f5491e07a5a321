"""What users have decided in the Inbox, and the corrections that they have accepted."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, delete, select

from store.database import AnyRow, now, upsert
from store.memory.items import batches
from store.memory.keys import key_of
from store.memory.tables import corrections, reviews
from store.owner import Owner

# By then a correction has been applied, or its note has moved on.
_CORRECTION_SECONDS = 90 * 86_400


def card_key(job_id: str, card_id: int) -> str:
    """For a decision that holds in one job only."""
    return f"{job_id}:{card_id}"


def card_of(key: str, job_id: str) -> int | None:
    job, _, card_id = key.partition(":")
    return int(card_id) if job == job_id else None


def read_outcomes(connection: Connection, reviewer: Owner, job_id: str) -> dict[str, Any]:
    """By key, the decisions that hold in every job or in this one."""
    here = ~reviews.c.key.contains(":") | reviews.c.key.startswith(f"{job_id}:", autoescape=True)
    query = select(reviews.c.key, reviews.c.outcome).where(reviewer.owns(reviews), here)
    return {row.key: row.outcome for row in connection.execute(query)}


def dismissed_keys(connection: Connection, reviewer: Owner) -> Sequence[str]:
    query = select(reviews.c.key).where(reviewer.owns(reviews), reviews.c.outcome == "dismissed")
    return connection.scalars(query).all()


def record_review(
    connection: Connection, reviewer: Owner, keys: Iterable[str], outcome: str, item_id: str | None
) -> None:
    for key in keys:
        row = {"key": key, "outcome": outcome, "item_id": item_id, "at": now(connection), **reviewer.columns}
        upsert(connection, reviews, row, key=["workspace_id", "owner_id", "key"], update=["outcome", "item_id", "at"])


def forget_reviews(connection: Connection, reviewer: Owner, keys: Sequence[str]) -> set[str]:
    """Returns the items that they made."""
    own = delete(reviews).where(reviewer.owns(reviews)).returning(reviews.c.item_id)
    return {each for batch in batches(keys) for each in connection.scalars(own.where(reviews.c.key.in_(batch))) if each}


def forget_reviews_of_items(connection: Connection, reviewer: Owner, item_ids: Collection[str]) -> None:
    connection.execute(delete(reviews).where(reviewer.owns(reviews), reviews.c.item_id.in_(item_ids)))


def read_corrections(connection: Connection, reviewer: Owner) -> Sequence[AnyRow]:
    """Newest first."""
    query = select(corrections).where(reviewer.owns(corrections))
    return connection.execute(query.order_by(corrections.c.at.desc())).all()


def record_correction(connection: Connection, reviewer: Owner, findings: Sequence[str], **values: Any) -> None:
    at = now(connection)
    connection.execute(
        delete(corrections).where(reviewer.owns(corrections), corrections.c.at < at - _CORRECTION_SECONDS)
    )
    changes = {"findings": findings, "at": at, **values}
    row = {"key": key_of(*findings), **changes, **reviewer.columns}
    upsert(connection, corrections, row, key=["workspace_id", "owner_id", "key"], update=list(changes))


def forget_correction(connection: Connection, reviewer: Owner, findings: Sequence[str]) -> set[str]:
    """Returns the item that was made with it."""
    this = delete(corrections).where(reviewer.owns(corrections), corrections.c.key == key_of(*findings))
    return {each for each in connection.scalars(this.returning(corrections.c.item_id)) if each}


def items_of_entry(connection: Connection, reviewer: Owner, entry: str) -> set[str]:
    """Those that were made with earlier corrections of it."""
    query = select(corrections.c.item_id).where(reviewer.owns(corrections), corrections.c.entry == entry)
    return {each for each in connection.scalars(query) if each}
