"""An item's row as a caller sees it, and what that caller may do to it."""

from functools import cache
from typing import Any

from service.context import Caller
from stilltrue.errors import StilltrueError
from stilltrue.memory import Item, ItemDetail, Truth
from store.database import AnyRow
from store.memory.items import truth_for


def may_change(caller: Caller, row: AnyRow) -> bool:
    if caller.role == "operator" and row.space != "personal":
        return True
    return caller.role != "reviewer" and row.space != "shared" and row.owner_id == caller.user_id


def require_change(caller: Caller, row: AnyRow) -> None:
    caller.require("operator" if row.space == "shared" else "member")
    if not may_change(caller, row):
        raise StilltrueError("forbidden", "Only its author or an operator may change this item.", status=403)


@cache
def unchecked_truth(kind: str, has_project: bool) -> Truth:
    if kind in ("item", "decision") and not has_project:
        return Truth(reason="It is not tied to a project.")
    return Truth(reason="No check has read this text yet.")


def item_view(caller: Caller, row: AnyRow) -> Item:
    return Item.model_validate(_fields(caller, row))


def item_detail(caller: Caller, row: AnyRow) -> ItemDetail:
    records = row.evidence["records"] if row.evidence else []
    shown = [record for record in records if row.owner_id == caller.user_id or "workingTreeDigest" not in record]
    pinned = {"provenance": row.provenance or [], "evidence": shown}
    return ItemDetail.model_validate(_fields(caller, row) | pinned)


def _fields(caller: Caller, row: AnyRow) -> dict[str, Any]:
    names_agent = row.space != "project"
    return {
        "item_id": row.id,
        "item_version": row.version,
        "state": row.state,
        "text": row.text,
        "category": row.category,
        "owner": row.space,
        "project_id": row.project_id,
        "added_by": row.added_by,
        "model": row.model if names_agent else None,
        "conversation_id": row.conversation_id if names_agent else None,
        "created_at": row.created_at,
        "updated_at": row.updated_at,
        "recoverable_until": row.purge_at,
        "delete_reason": row.delete_reason,
        "editable": may_change(caller, row),
        "truth": truth_for(caller, row) or unchecked_truth("item", row.project_id is not None),
    }
