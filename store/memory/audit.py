"""A record of sweeping deletions: who, what, when and how many, but never a text."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from store.database import AnyRow, now
from store.memory.tables import audit_records
from store.owner import Owner
from store.paging import read_page
from store.tables import users


def audit(connection: Connection, actor: Owner, action: str, total: int = 0) -> None:
    connection.execute(audit_records.insert().values(action=action, total=total, at=now(connection), **actor.columns))


def read_audit(
    connection: Connection, reader: Owner, everyones: bool, cursor: str | None, limit: int
) -> tuple[Sequence[AnyRow], str | None]:
    query = select(audit_records, users.c.name.label("actor")).outerjoin(users, users.c.id == audit_records.c.owner_id)
    query = query.where(
        audit_records.c.workspace_id == reader.workspace_id if everyones else reader.owns(audit_records)
    )
    return read_page(connection, query, [audit_records.c.number], cursor, limit, descending=True)
