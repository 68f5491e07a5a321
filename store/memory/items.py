"""Items. Every change bumps the version, appends to the history and updates the search index in one transaction."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, case, delete, select, update

from stilltrue.errors import StilltrueError
from store.database import AnyRow, now
from store.memory.passages import passage
from store.memory.tables import item_changes, item_subjects, items, passages
from store.memory.terms import fold
from store.owner import Owner
from store.tables import users

T = TypeVar("T")

GRACE_SECONDS = 24 * 3600
LISTED = [column for column in items.c if column.name not in ("folded", "reading", "provenance", "evidence")]
NOT_CHECKED = {"truth": None, "shared_truth": None, "checked_pin": None}
KEPT_AGAIN = {"state": "kept", "restores_to": None, "purge_at": None, "delete_reason": None}
_OPTIONAL = ("project_id", "model", "conversation_id", "reading", "provenance")
_BATCH = 500


def batches(values: Sequence[T]) -> Iterator[Sequence[T]]:
    return (values[start : start + _BATCH] for start in range(0, len(values), _BATCH))


def visible_to(reader: Owner) -> ColumnElement[bool]:
    in_workspace = items.c.workspace_id == reader.workspace_id
    return in_workspace & ((items.c.owner_id == reader.user_id) | (items.c.space != "personal"))


def truth_for(reader: Owner, item: AnyRow) -> dict[str, Any] | None:
    """What a check saw in the author's work tree is for the author alone."""
    truth: dict[str, Any] | None = item.truth if item.owner_id == reader.user_id else item.shared_truth
    return truth


def truth_column_for(reader: Owner) -> ColumnElement[Any]:
    """`truth_for`, in a query."""
    return case((items.c.owner_id == reader.user_id, items.c.truth), else_=items.c.shared_truth)


def new_item_id() -> str:
    return f"itm_{secrets.token_hex(10)}"


def kept_in(owner: Owner, *, shared: bool, state: str = "kept") -> ColumnElement[bool]:
    """What export, import and delete-all work on: the owner's own items, or the workspace's shared ones."""
    if shared:
        return (items.c.workspace_id == owner.workspace_id) & (items.c.space == "shared") & (items.c.state == state)
    return owner.owns(items) & (items.c.space != "shared") & (items.c.state == state)


def find_item(connection: Connection, reader: Owner, item_id: str, *, lock: bool = False) -> AnyRow:
    """An item whose time for recovery has passed is gone, whether or not it has been purged yet."""
    query = select(items).where(items.c.id == item_id.replace("\0", ""), visible_to(reader))
    row = connection.execute(query.with_for_update() if lock else query).first()
    if row is None or (row.purge_at is not None and row.purge_at <= now(connection)):
        raise StilltrueError("unknown_item", "There is no such item.", status=404)
    return row


def add_items(connection: Connection, owner: Owner, action: str, drafts: Sequence[Mapping[str, Any]]) -> list[AnyRow]:
    """A draft has `text`, `category`, `space` and `added_by`, and may have other columns."""
    at = now(connection)
    defaults = dict.fromkeys(_OPTIONAL) | owner.columns | {"state": "kept", "version": 1, "created_at": at}
    added: list[AnyRow] = []
    for batch in batches(drafts):
        rows = [
            {"id": new_item_id(), **defaults, **draft, "folded": fold(draft["text"]), "updated_at": at}
            for draft in batch
        ]
        inserted = connection.execute(items.insert().returning(items), rows).all()
        _record(connection, owner, action, inserted)
        added += inserted
    return added


def change_items(
    connection: Connection, actor: Owner, action: str, which: ColumnElement[bool], **changes: Any
) -> Sequence[AnyRow]:
    """A new text or project has no verdict until a job checks it."""
    unpinned = "text" in changes or "project_id" in changes
    if unpinned:
        changes |= NOT_CHECKED | {"evidence": None}
    if "text" in changes:
        changes["folded"] = fold(changes["text"])
    statement = update(items).where(which).values(version=items.c.version + 1, updated_at=now(connection), **changes)
    changed = connection.execute(statement.returning(items)).all()
    for batch in batches(changed):
        for table in (passages, item_subjects) if unpinned else (passages,):
            connection.execute(delete(table).where(table.c.item_number.in_([row.number for row in batch])))
        _record(connection, actor, action, batch)
    return changed


def delete_items(
    connection: Connection, actor: Owner, which: ColumnElement[bool], reason: str | None
) -> Sequence[AnyRow]:
    """Jobs pass deleted items by, so a verdict would be out of date by the time that one is restored."""
    return change_items(
        connection,
        actor,
        "deleted",
        which & (items.c.state != "deleted"),
        state="deleted",
        restores_to=items.c.state,
        purge_at=now(connection) + GRACE_SECONDS,
        delete_reason=reason,
        **NOT_CHECKED,
    )


def read_history(connection: Connection, item_number: int) -> Sequence[AnyRow]:
    query = select(item_changes, users.c.name.label("actor")).outerjoin(users, users.c.id == item_changes.c.owner_id)
    return connection.execute(
        query.where(item_changes.c.item_number == item_number).order_by(item_changes.c.version)
    ).all()


def _record(connection: Connection, actor: Owner, action: str, rows: Sequence[AnyRow]) -> None:
    changes = [
        {name: getattr(row, name) for name in ("version", "text", "category", "space")}
        | {"item_number": row.number, "action": action, "reason": row.delete_reason, "at": row.updated_at}
        | actor.columns
        for row in rows
    ]
    connection.execute(item_changes.insert(), changes)
    searchable = [
        passage(
            Owner.of(row),
            "item",
            row.id,
            row.text,
            public=row.space != "personal",
            item_number=row.number,
            project_id=row.project_id,
        )
        for row in rows
        if row.state == "kept"
    ]
    if searchable:
        connection.execute(passages.insert(), searchable)
