"""The items and decisions that their latest check found stale, for reports, hooks and the Inbox."""

from collections.abc import Collection

from sqlalchemy import func, literal, select, union_all

from service.context import Context
from service.seam.protocol import Service
from stilltrue.errors import StilltrueError
from stilltrue.recall import Hit, StaleMemory
from store.memory.items import truth_column_for, visible_to
from store.memory.tables import decisions, items, passages
from store.memory.truth import raises_alarm

MAX_LISTED = 200


def list_stale_memory(context: Context, project_id: str | None = None) -> StaleMemory:
    """Items come before decisions, and the newest of each first."""
    caller = context.caller
    truth = truth_column_for(caller)
    of_items = select(literal("item").label("kind"), items.c.id, items.c.number, items.c.text, items.c.project_id)
    of_items = of_items.add_columns(truth.label("truth"))
    of_items = of_items.where(visible_to(caller), items.c.state == "kept", raises_alarm(truth))
    of_decisions = select(literal("decision"), decisions.c.id, decisions.c.number, passages.c.text)
    of_decisions = of_decisions.add_columns(passages.c.project_id, passages.c.truth).select_from(
        decisions.join(passages)
    )
    of_decisions = of_decisions.where(caller.owns(decisions), raises_alarm(passages.c.truth))
    if project_id is not None:
        of_items = of_items.where(items.c.project_id == project_id)
        of_decisions = of_decisions.where(passages.c.project_id == project_id)
    stale = union_all(of_items, of_decisions).subquery()
    query = select(stale, func.count().over().label("total")).order_by(stale.c.kind.desc(), stale.c.number.desc())
    with context.database.read() as connection:
        rows = connection.execute(query.limit(MAX_LISTED)).all()
    hits = [
        Hit(
            kind=row.kind,
            id=row.id,
            source=row.kind,
            text=row.text,
            score=0,
            project_id=row.project_id,
            truth=row.truth,
        )
        for row in rows
    ]
    return StaleMemory(hits=hits, total=rows[0].total if rows else 0)


def stale_memory_of(service: Service, project_ids: Collection[str]) -> list[Hit]:
    """In one call, however many projects a check had."""
    if not project_ids:
        return []
    only = next(iter(project_ids)) if len(project_ids) == 1 else None
    try:
        hits = service.call(list_stale_memory, lambda api: api.list_stale_memory, only).hits
    except StilltrueError as error:
        if error.code != "not_found":  # which a server of an earlier version answers
            raise
        return []
    return [hit for hit in hits if hit.project_id in project_ids]
