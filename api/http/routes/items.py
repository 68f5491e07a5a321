from typing import Annotated

from fastapi import Path, Query, Response

from api.http.dependencies import CurrentContext
from api.http.routing import new_router
from service.items import categories, editing, export, promotion, search, transfer
from stilltrue.memory import (
    CategoryQuestion,
    CategorySuggestion,
    DeleteAll,
    DeletedAll,
    Deletion,
    ImportPlan,
    ImportRequest,
    ItemCounts,
    ItemDetail,
    ItemEdit,
    ItemFilter,
    ItemHistory,
    ItemListing,
    ItemMatches,
    ItemPage,
    ItemSearch,
    NewItem,
    Promotion,
    PromotionRequest,
    Proposal,
)

router = new_router("items")

ItemId = Annotated[str, Path(alias="itemId")]


class _Markdown(Response):
    media_type = "text/markdown"


@router.get("/items")
def list_items(context: CurrentContext, listing: Annotated[ItemListing, Query()]) -> ItemPage:
    """`state=proposed` lists what waits as "Remember this?", and `state=deleted` what can still be restored."""
    return editing.list_items(context, listing)


@router.post("/items", status_code=201)
def add_item(context: CurrentContext, new: NewItem) -> ItemDetail:
    return editing.add_item(context, new)


@router.post("/proposals", status_code=201)
def propose_item(context: CurrentContext, proposal: Proposal) -> ItemDetail:
    """It waits until its user saves or deletes it."""
    return editing.propose_item(context, proposal)


@router.get("/items/counts")
def count_items(context: CurrentContext, wanted: Annotated[ItemFilter, Query()]) -> ItemCounts:
    return editing.count_items(context, wanted)


@router.post("/items/search")
def search_items(context: CurrentContext, wanted: ItemSearch) -> ItemMatches:
    """409 `semantic_unavailable` says how to get semantic search. 503 `semantic_loading` passes by itself."""
    return search.search_items(context, wanted)


@router.post("/items/suggest-category")
def suggest_category(question: CategoryQuestion) -> CategorySuggestion:
    return CategorySuggestion(category=categories.suggest_category(question.text))


@router.get("/items/export", response_class=_Markdown)
def export_items(context: CurrentContext, shared: bool = False) -> Response:
    """The caller's own items, or the shared ones."""
    attachment = {"Content-Disposition": 'attachment; filename="stilltrue-memory.md"'}
    return _Markdown(export.export_items(context, shared=shared), headers=attachment)


@router.post("/items/import/preview")
def preview_import(context: CurrentContext, request: ImportRequest) -> ImportPlan:
    return transfer.preview_import(context, request)


@router.post("/items/import")
def import_items(context: CurrentContext, request: ImportRequest) -> ImportPlan:
    """All or nothing: 422 if the file has a problem, 409 if a conflict has no choice."""
    return transfer.import_items(context, request)


@router.post("/items/delete-all")
def delete_all_items(context: CurrentContext, request: DeleteAll) -> DeletedAll:
    return editing.delete_all_items(context, request)


@router.get("/items/{itemId}")
def get_item(context: CurrentContext, item_id: ItemId) -> ItemDetail:
    return editing.get_item(context, item_id)


@router.patch("/items/{itemId}")
def edit_item(context: CurrentContext, item_id: ItemId, edit: ItemEdit) -> ItemDetail:
    """409 if the item is no longer at `expectedVersion`."""
    return editing.edit_item(context, item_id, edit)


@router.delete("/items/{itemId}")
def delete_item(context: CurrentContext, item_id: ItemId, deletion: Deletion | None = None) -> ItemDetail:
    """It can be restored for 24 hours. This also discards a proposal."""
    return editing.delete_item(context, item_id, deletion or Deletion())


@router.post("/items/{itemId}/restore")
def restore_item(context: CurrentContext, item_id: ItemId) -> ItemDetail:
    return editing.restore_item(context, item_id)


@router.post("/items/{itemId}/save")
def save_proposal(context: CurrentContext, item_id: ItemId) -> ItemDetail:
    return editing.save_proposal(context, item_id)


@router.get("/items/{itemId}/history")
def item_history(context: CurrentContext, item_id: ItemId) -> ItemHistory:
    return editing.item_history(context, item_id)


@router.post("/items/{itemId}/promote")
def promote_item(context: CurrentContext, item_id: ItemId, request: PromotionRequest) -> Promotion:
    """Checks the text, and renders a file and a patch. Nothing is written."""
    return promotion.promote_item(context, item_id, request)
