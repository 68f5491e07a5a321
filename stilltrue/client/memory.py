"""The Inbox, items, and what agents recall and learn. Each call has the name and arguments of its operation."""

from string import punctuation
from urllib.parse import quote

from stilltrue.client.transport import Transport, segment
from stilltrue.inbox import (
    Card,
    Corrections,
    Dismissals,
    InboxFilter,
    InboxPage,
    InboxSummary,
    NotePatches,
    Review,
    Reviewed,
)
from stilltrue.memory import (
    AuditTrail,
    Category,
    CategorySuggestion,
    DeleteAll,
    DeletedAll,
    Deletion,
    Erasure,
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
from stilltrue.recall import Decision, NewDecision, Reasons, Recalled, RecallRequest, StaleMemory, WhyRequest


class MemoryCalls(Transport):
    def recall(self, request: RecallRequest | str) -> Recalled:
        body = RecallRequest(query=request) if isinstance(request, str) else request
        return self.call(Recalled, "POST", "/v1/recall", body=body)

    def list_stale_memory(self, project_id: str | None = None) -> StaleMemory:
        return self.call(StaleMemory, "GET", "/v1/memory/stale", query={"projectId": project_id})

    def learn(self, new: NewDecision, idempotency_key: str | None = None) -> Decision:
        headers = None if idempotency_key is None else {"Idempotency-Key": quote(idempotency_key, safe=punctuation)}
        return self.call(Decision, "POST", "/v1/learn", body=new, headers=headers)

    def why(self, request: WhyRequest | str) -> Reasons:
        body = WhyRequest(task=request) if isinstance(request, str) else request
        return self.call(Reasons, "POST", "/v1/why", body=body)

    def read_inbox(self, wanted: InboxFilter | None = None) -> InboxPage:
        return self.call(InboxPage, "GET", "/v1/inbox", query=wanted and wanted.to_wire())

    def summarise_inbox(self, job_id: str | None = None) -> InboxSummary:
        return self.call(InboxSummary, "GET", "/v1/inbox/summary", query={"jobId": job_id})

    def list_dismissals(self) -> Dismissals:
        return self.call(Dismissals, "GET", "/v1/inbox/dismissals")

    def list_corrections(self) -> Corrections:
        return self.call(Corrections, "GET", "/v1/inbox/corrections")

    def inbox_patches(self, job_id: str) -> NotePatches:
        return self.call(NotePatches, "GET", f"/v1/jobs/{segment(job_id)}/patches")

    def get_card(self, job_id: str, card_id: int) -> Card:
        return self.call(Card, "GET", f"/v1/jobs/{segment(job_id)}/inbox/{card_id:d}")

    def review_card(self, job_id: str, card_id: int, review: Review) -> Reviewed:
        return self.call(Reviewed, "POST", f"/v1/jobs/{segment(job_id)}/inbox/{card_id:d}/review", body=review)

    def add_item(self, new: NewItem) -> ItemDetail:
        return self.call(ItemDetail, "POST", "/v1/items", body=new)

    def propose_item(self, proposal: Proposal) -> ItemDetail:
        return self.call(ItemDetail, "POST", "/v1/proposals", body=proposal)

    def save_proposal(self, item_id: str) -> ItemDetail:
        return self.call(ItemDetail, "POST", f"{_item(item_id)}/save")

    def list_items(self, listing: ItemListing | None = None) -> ItemPage:
        return self.call(ItemPage, "GET", "/v1/items", query=listing and listing.to_wire())

    def count_items(self, wanted: ItemFilter | None = None) -> ItemCounts:
        return self.call(ItemCounts, "GET", "/v1/items/counts", query=wanted and wanted.to_wire())

    def search_items(self, search: ItemSearch) -> ItemMatches:
        return self.call(ItemMatches, "POST", "/v1/items/search", body=search)

    def suggest_category(self, text: str) -> Category:
        return self.call(CategorySuggestion, "POST", "/v1/items/suggest-category", body={"text": text}).category

    def get_item(self, item_id: str) -> ItemDetail:
        return self.call(ItemDetail, "GET", _item(item_id))

    def item_history(self, item_id: str) -> ItemHistory:
        return self.call(ItemHistory, "GET", f"{_item(item_id)}/history")

    def edit_item(self, item_id: str, edit: ItemEdit) -> ItemDetail:
        return self.call(ItemDetail, "PATCH", _item(item_id), body=edit)

    def delete_item(self, item_id: str, deletion: Deletion | None = None) -> ItemDetail:
        return self.call(ItemDetail, "DELETE", _item(item_id), body=deletion)

    def restore_item(self, item_id: str) -> ItemDetail:
        return self.call(ItemDetail, "POST", f"{_item(item_id)}/restore")

    def delete_all_items(self, request: DeleteAll) -> DeletedAll:
        return self.call(DeletedAll, "POST", "/v1/items/delete-all", body=request)

    def promote_item(self, item_id: str, request: PromotionRequest) -> Promotion:
        return self.call(Promotion, "POST", f"{_item(item_id)}/promote", body=request)

    def export_items(self, *, shared: bool = False) -> str:
        return self.request("GET", "/v1/items/export", query={"shared": shared}).content.decode()

    def preview_import(self, request: ImportRequest) -> ImportPlan:
        return self.call(ImportPlan, "POST", "/v1/items/import/preview", body=request)

    def import_items(self, request: ImportRequest) -> ImportPlan:
        return self.call(ImportPlan, "POST", "/v1/items/import", body=request)

    def request_erasure(self) -> Erasure:
        return self.call(Erasure, "DELETE", "/v1/me")

    def get_erasure(self) -> Erasure:
        return self.call(Erasure, "GET", "/v1/me/erasure")

    def cancel_erasure(self) -> Erasure:
        return self.call(Erasure, "DELETE", "/v1/me/erasure")

    def audit_trail(self, *, cursor: str | None = None, limit: int = 100) -> AuditTrail:
        return self.call(AuditTrail, "GET", "/v1/audit", query={"cursor": cursor, "limit": limit})


def _item(item_id: str) -> str:
    return f"/v1/items/{segment(item_id)}"
