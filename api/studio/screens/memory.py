"""The Memory drawer's list, and an item's history."""

from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import BaseModel

from api.studio.visit import CurrentVisit, new_router
from service.items.editing import count_items, get_item, item_history, list_items
from service.items.search import search_items
from stilltrue.memory import Category, ItemFilter, ItemListing, ItemMatch, ItemSearch, Label, SearchMode
from stilltrue.memory import Query as SearchText

ITEMS_SHOWN = 50

router = new_router()


class Wanted(BaseModel):
    state: Literal["kept", "stale", "proposed", "deleted"] = "kept"
    category: Category | None = None
    query: SearchText = ""
    mode: SearchMode = "literal"
    cursor: Label | None = None


@router.get("/parts/items")
def item_list(visit: CurrentVisit, wanted: Annotated[Wanted, Query()]) -> Response:
    context, next_cursor, total = visit.context, None, None
    shown: dict[str, Any] = {"stale": True} if wanted.state == "stale" else {"state": wanted.state}
    chosen: dict[str, Any] = shown | {"category": wanted.category}
    if wanted.query.strip():
        search = ItemSearch(**chosen, query=wanted.query, mode=wanted.mode, limit=ITEMS_SHOWN * 4)
        found = search_items(context, search)
        matches, total = found.matches, found.total
    else:
        page = list_items(context, ItemListing(**chosen, cursor=wanted.cursor, limit=ITEMS_SHOWN))
        matches, next_cursor = [ItemMatch(item=item) for item in page.items], page.next_cursor
    counts = count_items(context, ItemFilter(**shown))
    return visit.show(
        "memory/items.html", wanted=wanted, matches=matches, total=total, counts=counts, next_cursor=next_cursor
    )


@router.get("/parts/items/{item_id}/history")
def history(visit: CurrentVisit, item_id: str) -> Response:
    item, changes = get_item(visit.context, item_id), item_history(visit.context, item_id).changes
    return visit.show("memory/history.html", item=item, changes=changes)
