"""Adding, reading, changing and deleting items."""

import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from service.context import Caller, Context
from service.items.categories import suggest_category
from service.items.views import item_detail, item_view, require_change
from stilltrue.errors import StilltrueError
from stilltrue.memory import (
    CATEGORIES,
    DeleteAll,
    DeletedAll,
    Deletion,
    ItemChange,
    ItemCounts,
    ItemDetail,
    ItemEdit,
    ItemFilter,
    ItemHistory,
    ItemListing,
    ItemPage,
    NewItem,
    Proposal,
)
from store.access import lock_owner
from store.database import AnyRow, now
from store.memory import items as stored
from store.memory.audit import audit
from store.memory.tables import items
from store.memory.terms import fold
from store.memory.truth import raises_alarm
from store.paging import read_page
from store.projects import get_projects

CONFIRMATION = "delete all"
MAX_PROPOSALS = 200


def add_item(context: Context, new: NewItem) -> ItemDetail:
    with context.database.write() as connection:
        require_place(connection, context.caller, new.owner, new.project_id)
        draft = _draft(new) | {"space": new.owner, "added_by": new.added_by}
        return item_detail(context.caller, stored.add_items(connection, context.caller, "added", [draft])[0])


def propose_item(context: Context, proposal: Proposal) -> ItemDetail:
    """It is not recalled until its user saves it. Proposing what is already waiting or kept gives that item.

    One that is about a project is checked at once, so that nobody saves it without seeing its verdicts.
    """
    item = _store_proposal(context, proposal)
    if item.project_id is None:
        return item
    from service.items.present import Present
    from service.items.rechecking import recheck
    from service.projects.files import unless_out_of_reach

    with unless_out_of_reach():
        recheck(context, Present(context, item.project_id), [item.item_id])
    return get_item(context, item.item_id)


def _store_proposal(context: Context, proposal: Proposal) -> ItemDetail:
    caller = context.caller
    with context.database.write() as connection:
        require_place(connection, caller, "personal", proposal.project_id)
        lock_owner(connection, caller)
        same = (items.c.folded == fold(proposal.text), items.c.project_id == proposal.project_id)
        known = select(items).where(caller.owns(items), items.c.state != "deleted", *same)
        if row := connection.execute(known.limit(1)).first():
            return item_detail(caller, row)
        waiting = select(func.count()).where(caller.owns(items), items.c.state == "proposed")
        if connection.execute(waiting).scalar_one() >= MAX_PROPOSALS:
            message = f"{MAX_PROPOSALS} proposals are waiting already. Save or discard some first."
            raise StilltrueError("too_many_proposals", message, status=409)
        draft = _draft(proposal) | {"space": "personal", "added_by": "ai", "state": "proposed"}
        return item_detail(caller, stored.add_items(connection, caller, "proposed", [draft])[0])


def save_proposal(context: Context, item_id: str) -> ItemDetail:
    with context.database.write() as connection:
        row = _to_change(connection, context.caller, item_id)
        if row.state != "proposed":
            raise StilltrueError("not_proposed", "That item is not a waiting proposal.", status=409)
        return _change(connection, context.caller, row, "saved", state="kept")


def get_item(context: Context, item_id: str) -> ItemDetail:
    with context.database.read() as connection:
        return item_detail(context.caller, stored.find_item(connection, context.caller, item_id))


def list_items(context: Context, listing: ItemListing) -> ItemPage:
    query = select(*stored.LISTED).where(*matching(context.caller, listing))
    with context.database.read() as connection:
        rows, cursor = read_page(connection, query, [items.c.number], listing.cursor, listing.limit, descending=True)
    return ItemPage(items=[item_view(context.caller, row) for row in rows], next_cursor=cursor)


def count_items(context: Context, wanted: ItemFilter) -> ItemCounts:
    query = select(items.c.category, func.count()).where(*matching(context.caller, wanted)).group_by(items.c.category)
    with context.database.read() as connection:
        counts = dict.fromkeys(CATEGORIES, 0) | {row[0]: row[1] for row in connection.execute(query)}
    return ItemCounts(categories=counts, total=sum(counts.values()))


def item_history(context: Context, item_id: str) -> ItemHistory:
    """What an item said while it was personal is shown to its author alone."""
    with context.database.read() as connection:
        row = stored.find_item(connection, context.caller, item_id)
        changes = stored.read_history(connection, row.number)
    return ItemHistory(
        changes=[
            ItemChange(
                item_version=change.version,
                owner=change.space,
                **{name: getattr(change, name) for name in ("action", "text", "category", "actor", "reason", "at")},
            )
            for change in changes
            if change.space != "personal" or row.owner_id == context.caller.user_id
        ]
    )


def edit_item(context: Context, item_id: str, edit: ItemEdit) -> ItemDetail:
    with context.database.write() as connection:
        row = _to_change(connection, context.caller, item_id)
        if row.state == "deleted":
            raise StilltrueError("item_deleted", "The item is deleted. Restore it before editing it.", status=409)
        if row.version != edit.expected_version:
            message = f"The item is at version {row.version}, not {edit.expected_version}. Read it again, then edit."
            raise StilltrueError("version_conflict", message, status=409)
        asked = {"text": edit.text, "category": edit.category, "space": edit.owner, "project_id": edit.project_id}
        changes = {name: value for name, value in asked.items() if value not in (None, getattr(row, name))}
        if not changes:
            return item_detail(context.caller, row)
        if "space" in changes and row.state == "proposed":
            raise StilltrueError("not_saved", "Save the proposal before moving it.", status=409)
        if "space" in changes and row.owner_id != context.caller.user_id:
            raise StilltrueError("forbidden", "Only its author may move an item.", status=403)
        # An item outlives its project, so only a change of place needs one that is still registered.
        if "project_id" in changes or changes.get("space") == "project":
            require_place(connection, context.caller, edit.owner or row.space, edit.project_id or row.project_id)
        context.caller.require("operator" if edit.owner == "shared" else "member")
        return _change(connection, context.caller, row, "moved" if list(changes) == ["space"] else "edited", **changes)


def delete_item(context: Context, item_id: str, deletion: Deletion) -> ItemDetail:
    """Also how a proposal is discarded. Deleting again changes nothing."""
    with context.database.write() as connection:
        row = _to_change(connection, context.caller, item_id)
        deleted = stored.delete_items(connection, context.caller, items.c.number == row.number, deletion.reason)
        return item_detail(context.caller, deleted[0] if deleted else row)


def restore_item(context: Context, item_id: str) -> ItemDetail:
    with context.database.write() as connection:
        row = _to_change(connection, context.caller, item_id)
        if row.state != "deleted":
            return item_detail(context.caller, row)
        return _change(connection, context.caller, row, "restored", **stored.KEPT_AGAIN | {"state": row.restores_to})


def delete_all_items(context: Context, request: DeleteAll) -> DeletedAll:
    caller = context.caller
    caller.require("operator" if request.shared else "member")
    if request.confirm != CONFIRMATION:
        raise StilltrueError("confirmation_required", f"To delete every item, confirm with '{CONFIRMATION}'.")
    with context.database.write() as connection:
        until = now(connection) + stored.GRACE_SECONDS
        deleted = stored.delete_items(connection, caller, stored.kept_in(caller, shared=request.shared), request.reason)
        audit(connection, caller, "shared_items_deleted" if request.shared else "items_deleted", len(deleted))
    return DeletedAll.model_validate({"deleted": len(deleted), "recoverable_until": until})


def matching(caller: Caller, wanted: ItemFilter) -> list[ColumnElement[bool]]:
    equal = {"state": wanted.state, "category": wanted.category, "space": wanted.owner, "project_id": wanted.project_id}
    conditions = [stored.visible_to(caller), *(items.c[name] == value for name, value in equal.items() if value)]
    conditions += [raises_alarm(stored.truth_column_for(caller))] if wanted.stale else []
    return [*conditions, items.c.purge_at > time.time()] if wanted.state == "deleted" else conditions


def require_place(connection: Connection, caller: Caller, owner: str, project_id: str | None) -> None:
    caller.require("operator" if owner == "shared" else "member")
    if project_id is not None:
        get_projects(connection, caller.workspace_id, [project_id])
    elif owner == "project":
        raise StilltrueError("project_required", "A project item needs a project.")


def _draft(new: NewItem | Proposal) -> dict[str, Any]:
    given = new.model_dump(include={"text", "project_id", "model", "conversation_id"}, by_alias=False)
    return given | {"category": new.category or suggest_category(new.text)}


def _to_change(connection: Connection, caller: Caller, item_id: str) -> AnyRow:
    row = stored.find_item(connection, caller, item_id, lock=True)
    require_change(caller, row)
    return row


def _change(connection: Connection, caller: Caller, row: AnyRow, action: str, **changes: Any) -> ItemDetail:
    changed = stored.change_items(connection, caller, action, items.c.number == row.number, **changes)
    return item_detail(caller, changed[0])
