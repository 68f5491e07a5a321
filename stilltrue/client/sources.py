"""The native memory on the server's own machine, which only its first operator may reach."""

from collections.abc import Sequence
from typing import cast

from stilltrue.client.transport import Transport, segment
from stilltrue.contract import SnapshotReference
from stilltrue.documents import DocumentRead, Inventory, LineSearch, Source, SourceList
from stilltrue.native_requests import (
    DocumentReadRequest,
    LineSearchRequest,
    ReadRequest,
    SourceBinding,
    SourceSnapshots,
    SourceSnapshotsRequest,
)


class NativeCalls(Transport):
    def list_sources(self, *, hosts: Sequence[str] = (), project_id: str | None = None) -> SourceList:
        query = {"host": list(hosts), "projectId": project_id}
        return cast(SourceList, self.request("GET", "/v1/sources", query=query).json())

    def list_documents(self, *, hosts: Sequence[str] = (), project_id: str | None = None) -> Inventory:
        query = {"host": list(hosts), "projectId": project_id}
        return cast(Inventory, self.request("GET", "/v1/documents", query=query).json())

    def read_document(
        self, document_id: str, *, scope: str, include_memories: bool = False, include_memory_content: bool = False
    ) -> DocumentRead:
        body = DocumentReadRequest(
            scope=scope, include_memories=include_memories, include_memory_content=include_memory_content
        )
        return cast(DocumentRead, self.request("POST", f"/v1/documents/{segment(document_id)}/read", body=body).json())

    def snapshot_document(self, request: ReadRequest) -> SnapshotReference:
        return self.call(SnapshotReference, "POST", "/v1/snapshots", body=request)

    def search_documents(self, request: LineSearchRequest) -> LineSearch:
        return cast(LineSearch, self.request("POST", "/v1/documents/search", body=request).json())

    def allow_source(self, source_id: str) -> Source:
        return cast(Source, self.request("PUT", f"/v1/sources/{segment(source_id)}/consent").json())

    def revoke_source(self, source_id: str) -> None:
        self.request("DELETE", f"/v1/sources/{segment(source_id)}/consent")

    def snapshot_sources(self, request: SourceSnapshotsRequest) -> SourceSnapshots:
        return self.call(SourceSnapshots, "POST", "/v1/sources/snapshots", body=request)

    def bind_source(self, source_id: str, project_id: str) -> Source:
        body = SourceBinding(project_id=project_id)
        return cast(Source, self.request("PUT", f"/v1/sources/{segment(source_id)}/binding", body=body).json())

    def unbind_source(self, source_id: str) -> Source:
        return cast(Source, self.request("DELETE", f"/v1/sources/{segment(source_id)}/binding").json())
