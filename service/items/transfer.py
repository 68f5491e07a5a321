"""Importing items from Markdown, all or not at all."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, select

from service.context import Caller, Context
from service.items.bundles import BundledItem, read_bundle
from service.items.similarity import NearTexts, Wording
from stilltrue.errors import StilltrueError
from stilltrue.memory import ImportEntry, ImportPlan, ImportRequest, Owner
from store.access import lock_owner
from store.database import AnyRow, now
from store.memory import items as stored
from store.memory.audit import audit
from store.memory.erasure import ANONYMOUS
from store.memory.tables import item_changes, items
from store.memory.terms import fold
from store.tables import projects, users

_ITEM_ID = re.compile(r"itm_[0-9a-f]{20}")


def preview_import(context: Context, request: ImportRequest) -> ImportPlan:
    return _Import(context, request).plan


def import_items(context: Context, request: ImportRequest) -> ImportPlan:
    planned = _Import(context, request)
    plan = planned.plan
    if plan.problems:
        first = plan.problems[0]
        raise StilltrueError("invalid_import", f"Nothing was imported. Line {first.line}: {first.message}")
    if plan.unresolved:
        line = next(entry.line for entry in plan.entries if entry.status == "conflict" and not entry.resolution)
        message = (
            f"Nothing was imported: {plan.unresolved} in conflict with kept items, the first on line {line}. "
            "Choose keep_both, overwrite or skip."
        )
        raise StilltrueError("import_conflict", message, status=409)
    with context.database.write() as connection:
        planned.apply(connection)
    return plan.model_copy(update={"applied": True})


class _Import:
    """Planned outside any transaction, and applied only if no item has changed meanwhile."""

    def __init__(self, context: Context, request: ImportRequest) -> None:
        context.caller.require("operator" if request.shared else "member")
        self._caller, self._request = context.caller, request
        self._scope = stored.kept_in(context.caller, shared=request.shared)
        bundle = read_bundle(request.content)
        self._bundled = bundle.items
        with context.database.read() as connection:
            self._stamp = self._read_stamp(connection)
            query = select(items.c.id, items.c.text, items.c.category, items.c.project_id).where(self._scope)
            existing = connection.execute(query.order_by(items.c.number)).all()
            self._project_ids = _project_ids(connection, context.caller)
        entries = self._compare(existing)
        met = {entry.existing_id for entry in entries}
        self._removed = [row.id for row in existing if row.id not in met] if request.mode == "replace" else []
        choices = Counter(entry.resolution if entry.status == "conflict" else entry.status for entry in entries)
        for line in sorted(set(request.resolutions) - {entry.line for entry in entries if entry.status == "conflict"}):
            bundle.refuse(line, "A choice was given for this line, but no conflict starts on it.")
        self.plan = ImportPlan(
            applied=False,
            entries=entries,
            problems=bundle.problems,
            added=choices["new"] + choices["keep_both"],
            overwritten=choices["overwrite"],
            skipped=choices["unchanged"] + choices["skip"],
            removed=len(self._removed),
            unresolved=choices[None],
        )

    def apply(self, connection: Connection) -> None:
        caller = self._caller
        lock_owner(connection, caller)
        if self._read_stamp(connection) != self._stamp:
            message = "Nothing was imported: items changed during the import. Try again."
            raise StilltrueError("version_conflict", message, status=409, retryable=True)
        for ids in stored.batches(self._removed):
            stored.delete_items(connection, caller, items.c.id.in_(ids), "Replaced by an import.")
        arriving = []
        for item, entry in zip(self._bundled, self.plan.entries, strict=True):
            if entry.resolution == "overwrite":
                which = items.c.id == entry.existing_id
                stored.change_items(connection, caller, "imported", which, text=item.text, category=item.category)
            elif entry.status == "new" or entry.resolution == "keep_both":
                arriving.append(item)
        for batch in stored.batches(arriving):
            self._add(connection, batch)
        if self._removed:
            audit(connection, caller, "items_replaced", len(self._removed))

    def _add(self, connection: Connection, arriving: Sequence[BundledItem]) -> None:
        """An item keeps its id where that is free. One that was deleted and can still be restored comes back."""
        caller, at = self._caller, now(connection)
        free = {item.attribution.id for item in arriving if _ITEM_ID.fullmatch(item.attribution.id or "")}
        deleted = stored.kept_in(caller, shared=self._request.shared, state="deleted") & items.c.id.in_(free)
        restorable = set(connection.scalars(select(items.c.id).where(deleted, items.c.purge_at > at)))
        free -= set(connection.scalars(select(items.c.id).where(items.c.id.in_(free))))
        own_name = connection.scalar(select(users.c.name).where(users.c.id == caller.user_id))
        drafts, pasts = [], {}
        for item in arriving:
            draft, item_id = self._draft(item, at), item.attribution.id
            if item_id in restorable:
                restorable.remove(item_id)
                stored.change_items(connection, caller, "imported", items.c.id == item_id, **draft, **stored.KEPT_AGAIN)
                continue
            item_id = item_id if item_id in free else stored.new_item_id()
            free.discard(item_id)
            pasts[item_id] = self._past(item, own_name, at)
            drafts.append(draft | {"id": item_id, "version": len(pasts[item_id]) + 1})
        added = stored.add_items(connection, caller, "imported", drafts)
        if changes := [past | {"item_number": row.number} for row in added for past in pasts[row.id]]:
            connection.execute(item_changes.insert(), changes)

    def _past(self, item: BundledItem, own_name: str | None, at: float) -> list[dict[str, Any]]:
        """A file cannot put words in another user's mouth, so their changes arrive without a name."""
        return [
            {
                "workspace_id": self._caller.workspace_id,
                "owner_id": self._caller.user_id if past.actor == own_name else ANONYMOUS,
                "version": version,
                "space": past.owner,
                "at": _moment(past.at, at),
                **past.model_dump(include={"action", "text", "category", "reason"}),
            }
            for version, past in enumerate(item.attribution.history or (), 1)
        ]

    def _compare(self, existing: Sequence[AnyRow]) -> list[ImportEntry]:
        """Each kept item meets at most one entry: by id if it can, else by the same text, else by a near one."""
        unmet = {row.id: row for row in existing}
        met = {item.line: unmet.pop(item.attribution.id, None) for item in self._bundled}
        twins: dict[tuple[str, str | None], list[str]] = {}
        for row in unmet.values():
            twins.setdefault((fold(row.text), row.project_id), []).append(row.id)
        for item in self._bundled:
            if met[item.line] is None and (ids := twins.get((fold(item.text), self._project_id(item)))):
                met[item.line] = unmet.pop(ids.pop(0))
        if left := [item for item in self._bundled if met[item.line] is None]:
            texts: NearTexts[str] = NearTexts()
            for row in unmet.values():
                texts.add(row.id, Wording(row.text))
            for item in left:
                projects_of = (None, self._project_id(item))
                near = texts.near(Wording(item.text))
                free = (key for key in near if key in unmet and unmet[key].project_id in projects_of)
                met[item.line] = unmet.pop(next(free, None), None)
        return [self._entry(item, met[item.line]) for item in self._bundled]

    def _entry(self, item: BundledItem, row: AnyRow | None) -> ImportEntry:
        entry = ImportEntry(
            line=item.line, text=item.text, category=item.category, owner=self._owner(item), status="new"
        )
        if row is not None:
            entry.existing_id, entry.existing_text = row.id, row.text
            entry.status = "unchanged" if (row.text, row.category) == (item.text, item.category) else "conflict"
        if entry.status == "conflict":
            request = self._request
            usual = request.on_conflict or ("overwrite" if request.mode == "replace" else None)
            entry.resolution = request.resolutions.get(item.line, usual)
        return entry

    def _project_id(self, item: BundledItem) -> str | None:
        return item.attribution.project_id if item.attribution.project_id in self._project_ids else None

    def _owner(self, item: BundledItem) -> Owner:
        """An item of a project that this workspace does not have arrives as personal."""
        if self._request.shared:
            return "shared"
        return "project" if item.attribution.owner == "project" and self._project_id(item) else "personal"

    def _draft(self, item: BundledItem, at: float) -> dict[str, Any]:
        attribution = item.attribution
        return {
            "text": item.text,
            "category": item.category,
            "space": self._owner(item),
            "project_id": self._project_id(item),
            "created_at": _moment(attribution.created_at, at),
            **attribution.model_dump(include={"added_by", "model", "conversation_id"}, by_alias=False),
        }

    def _read_stamp(self, connection: Connection) -> tuple[Any, ...]:
        query = select(func.count(), func.sum(items.c.version), func.max(items.c.updated_at)).where(self._scope)
        return tuple(connection.execute(query).one())


def _moment(stated: datetime | None, latest: float) -> float:
    return min(max(stated.timestamp(), 0), latest) if stated else latest


def _project_ids(connection: Connection, caller: Caller) -> set[str]:
    return set(connection.scalars(select(projects.c.id).where(projects.c.workspace_id == caller.workspace_id)))
