from typing import Annotated

from fastapi import Body, Query
from pydantic import Discriminator, Tag

from api.http.dependencies import CurrentContext, Cursor, Limit
from api.http.routing import new_router
from service.notes import snapshots
from service.notes.discovered import snapshot_document
from stilltrue.contract import NoteText, OverlayUpload, Page, Snapshot, SnapshotReference, SnapshotUpload, StoredOverlay
from stilltrue.native_requests import ReadRequest

router = new_router("snapshots")


def _form_of(body: object) -> str:
    return "(native)" if isinstance(body, dict) and "documentId" in body else "(upload)"


# Choosing the form first keeps a refusal to that form's own complaint. The brackets keep the tag out of the message.
SnapshotRequest = Annotated[
    Annotated[SnapshotUpload, Tag("(upload)")] | Annotated[ReadRequest, Tag("(native)")], Discriminator(_form_of)
]


@router.post("/snapshots")
def add_snapshot(context: CurrentContext, body: Annotated[SnapshotRequest, Body()]) -> SnapshotReference:
    """Upload a note, or have the server read one document of native memory."""
    if isinstance(body, SnapshotUpload):
        return snapshots.upload_snapshot(context, body)
    return snapshot_document(context, body)


@router.get("/snapshots")
def list_snapshots(
    context: CurrentContext,
    source_id: Annotated[str | None, Query(alias="sourceId")] = None,
    document_id: Annotated[str | None, Query(alias="documentId")] = None,
    latest: Annotated[bool, Query(description="Only the most recent snapshot of each document.")] = False,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Snapshot]:
    """The caller's own, without their content."""
    return snapshots.list_snapshots(
        context, source_id=source_id, document_id=document_id, latest=latest, cursor=cursor, limit=limit
    )


@router.get("/snapshots/{digest}")
def read_snapshot(context: CurrentContext, digest: str) -> NoteText:
    return snapshots.read_snapshot(context, digest)


@router.post("/snapshots/{digest}/revoke", status_code=204)
def revoke_snapshot(context: CurrentContext, digest: str) -> None:
    """Delete the note and cancel the jobs that are using it. Finished artifacts stay."""
    snapshots.revoke_snapshot(context, digest)


@router.delete("/snapshots/{digest}", status_code=204)
def erase_snapshot(context: CurrentContext, digest: str) -> None:
    """Revoke it, and remove every artifact that used it."""
    snapshots.erase_snapshot(context, digest)


@router.post("/overlays")
def add_overlay(context: CurrentContext, upload: OverlayUpload) -> StoredOverlay:
    """Store how a work tree differs from its commit, for a job to name as `workingTreeDigest`."""
    return snapshots.upload_overlay(context, upload)
