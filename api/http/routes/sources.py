"""The native memory on the server's own machine."""

from typing import Annotated

from fastapi import Path, Query
from pydantic import Field

from api.http.dependencies import CurrentContext
from api.http.routing import new_router
from local.sources import Selection
from service.notes import browsing, consents, discovered
from stilltrue.contract import Key, Model
from stilltrue.documents import DocumentRead, Inventory, LineSearch, Source, SourceList
from stilltrue.native_requests import (
    DocumentReadRequest,
    LineSearchRequest,
    SourceBinding,
    SourceSnapshots,
    SourceSnapshotsRequest,
)

router = new_router("native memory")

SourceId = Annotated[Key, Path(alias="sourceId")]
DocumentId = Annotated[Key, Path(alias="documentId")]


class SourceFilter(Model):
    """With `projectId`, only that project's memory and personal memory."""

    host: list[Key] = Field([], max_length=32)
    project_id: Key | None = None


@router.get("/sources")
def list_sources(context: CurrentContext, chosen: Annotated[SourceFilter, Query()]) -> SourceList:
    """Where each host keeps memory."""
    return browsing.list_sources(context, Selection(chosen.host, project_id=chosen.project_id))


@router.get("/documents")
def list_documents(context: CurrentContext, chosen: Annotated[SourceFilter, Query()]) -> Inventory:
    """The sources and their documents. No document is opened."""
    return browsing.list_documents(context, Selection(chosen.host, project_id=chosen.project_id))


@router.post("/documents/search")
def search_documents(context: CurrentContext, request: LineSearchRequest) -> LineSearch:
    """The lines that match a substring or a regular expression."""
    return browsing.search_documents(
        context,
        selection=Selection(request.hosts, project_id=request.project_id),
        **request.model_dump(by_alias=False, exclude={"version", "hosts", "project_id"}),
    )


@router.post("/documents/{documentId}/read")
def read_document(context: CurrentContext, document_id: DocumentId, request: DocumentReadRequest) -> DocumentRead:
    """One document's content. Nothing is stored."""
    return browsing.read_document(context, document_id, **request.model_dump(by_alias=False, exclude={"version"}))


@router.post("/sources/snapshots")
def snapshot_sources(context: CurrentContext, request: SourceSnapshotsRequest) -> SourceSnapshots:
    """Keeps as snapshots the notes outside git that a check of these projects should read, or one whole source."""
    return discovered.snapshot_sources(context, request)


@router.put("/sources/{sourceId}/consent")
def allow_source(context: CurrentContext, source_id: SourceId) -> Source:
    """Gives a standing consent."""
    return consents.allow_source(context, source_id)


@router.delete("/sources/{sourceId}/consent", status_code=204)
def revoke_consent(context: CurrentContext, source_id: SourceId) -> None:
    """Withdraws the standing consent, and revokes the snapshots taken from the source."""
    consents.revoke_consent(context, source_id)


@router.put("/sources/{sourceId}/binding")
def bind_source(context: CurrentContext, source_id: SourceId, binding: SourceBinding) -> Source:
    """Binds a source that is orphaned, inactive or unknown to a project."""
    return consents.bind_source(context, source_id, binding.project_id)


@router.delete("/sources/{sourceId}/binding")
def unbind_source(context: CurrentContext, source_id: SourceId) -> Source:
    """Undoes a binding."""
    return consents.bind_source(context, source_id, None)
