"""Erasing a user's data after a day's grace, and the audit trail that stays."""

from sqlalchemy import Connection, delete, select

from service.context import Caller, Context
from stilltrue.memory import AuditRecord, AuditTrail, Erasure
from store.database import insert_on_conflict, now
from store.memory.audit import audit, read_audit
from store.memory.items import GRACE_SECONDS
from store.memory.tables import erasures


def request_erasure(context: Context) -> Erasure:
    """Asking again does not move the date."""
    caller = context.caller
    with context.database.write() as connection:
        at = now(connection)
        row = {"requested_at": at, "erase_at": at + GRACE_SECONDS, **caller.columns}
        insert = insert_on_conflict(connection, erasures).values(row).on_conflict_do_nothing()
        if connection.execute(insert.returning(erasures.c.erase_at)).first():
            audit(connection, caller, "erasure_requested")
        return _pending(connection, caller)


def get_erasure(context: Context) -> Erasure:
    with context.database.read() as connection:
        return _pending(connection, context.caller)


def cancel_erasure(context: Context) -> Erasure:
    """Once the grace has ended it is too late, and the erasure is still shown as pending."""
    caller = context.caller
    with context.database.write() as connection:
        in_time = delete(erasures).where(caller.owns(erasures), erasures.c.erase_at > now(connection))
        if connection.execute(in_time).rowcount:
            audit(connection, caller, "erasure_cancelled")
        return _pending(connection, caller)


def audit_trail(context: Context, *, cursor: str | None = None, limit: int = 100) -> AuditTrail:
    """Newest first. An operator sees the workspace's records, and anyone else their own."""
    caller = context.caller
    with context.database.read() as connection:
        rows, next_cursor = read_audit(connection, caller, caller.role == "operator", cursor, limit)
    records = [AuditRecord(action=row.action, actor=row.actor, count=row.total, at=row.at) for row in rows]
    return AuditTrail(records=records, next_cursor=next_cursor)


def _pending(connection: Connection, caller: Caller) -> Erasure:
    row = connection.execute(select(erasures).where(caller.owns(erasures))).first()
    return Erasure(requested_at=row.requested_at, erase_at=row.erase_at) if row else Erasure()
