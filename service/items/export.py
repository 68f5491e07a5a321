"""Exporting items as Markdown, with their ids and their history."""

from collections import defaultdict
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from reports.report import plural
from service.context import Caller, Context
from service.items.bundles import Attribution, BundledItem, PastVersion, write_bundle
from store.memory.items import kept_in
from store.memory.tables import decisions, item_changes, items
from store.tables import users

_ATTRIBUTED = ("id", "project_id", "added_by", "created_at", "model", "conversation_id")


def export_items(context: Context, *, shared: bool = False) -> str:
    """The caller's own personal and project items, or the shared ones, oldest first."""
    scope = kept_in(context.caller, shared=shared)
    columns = [items.c.number, items.c.category, items.c.text, items.c.space, *(items.c[name] for name in _ATTRIBUTED)]
    with context.database.read() as connection:
        rows = connection.execute(select(*columns).where(scope).order_by(items.c.number)).all()
        histories = _histories(connection, context.caller, scope)
        left_out = _left_out(connection, context.caller, shared=shared)
    bundled = (
        BundledItem(
            category,
            text,
            Attribution(owner=space, history=histories[number], **dict(zip(_ATTRIBUTED, rest, strict=True))),
        )
        for number, category, text, space, *rest in rows
    )
    return write_bundle(bundled, f"{plural(len(rows), 'item')}, with ids and history. Left out: {left_out}.")


def _histories(connection: Connection, caller: Caller, scope: ColumnElement[bool]) -> dict[int, list[PastVersion]]:
    """What an item said while it was personal is its author's alone."""
    fields: list[ColumnElement[Any]] = [item_changes.c[name] for name in ("action", "text", "category", "reason", "at")]
    fields += [item_changes.c.space.label("owner"), users.c.name.label("actor")]
    changes = item_changes.join(items).outerjoin(users, users.c.id == item_changes.c.owner_id)
    may_see = (item_changes.c.space != "personal") | (items.c.owner_id == caller.user_id)
    query = select(items.c.number, *fields).select_from(changes).where(scope, may_see)
    histories = defaultdict(list)
    for row in connection.execute(query.order_by(item_changes.c.version)):
        change = row._asdict()
        histories[change.pop("number")].append(PastVersion.model_validate(change))
    return histories


def _left_out(connection: Connection, caller: Caller, *, shared: bool) -> str:
    others = {
        "personal or project item" if shared else "shared item": kept_in(caller, shared=not shared),
        "proposal": kept_in(caller, shared=shared, state="proposed"),
        "deleted item": kept_in(caller, shared=shared, state="deleted"),
        "decision": caller.owns(decisions),
    }
    counts = {
        name: connection.execute(select(func.count()).where(which)).scalar_one() for name, which in others.items()
    }
    return ", ".join(
        [*(plural(count, name) for name, count in counts.items() if count), "verdicts, evidence and provenance"]
    )
