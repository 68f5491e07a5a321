"""Storing notes and uncommitted work, reading them back, and taking them away again."""

import msgspec

from analysis.inputs import Overlay, OverlayFile
from analysis.overlays import decode_overlay, encode_overlay, make_overlay
from local.note_files import NoteFile
from service.context import Context
from stilltrue.contract import (
    NoteText,
    OverlayUpload,
    Page,
    Snapshot,
    SnapshotReference,
    SnapshotUpload,
    StoredOverlay,
)
from stilltrue.errors import StilltrueError
from stilltrue.notes import MAX_NOTE_BYTES
from stilltrue.pinned import UPLOADS_SOURCE_ID, believable_time, upload_id
from store import erasure
from store import snapshots as stored
from store.database import AnyRow
from store.overlays import put_overlay
from store.spool import forget_results


def upload_snapshot(context: Context, upload: SnapshotUpload) -> SnapshotReference:
    written_at = None if upload.written_at is None else int(upload.written_at.timestamp())
    content = upload.content.encode()
    return grant_snapshot(context, content, name=upload.name, written_at=written_at, shared=upload.shared)


def store_note(context: Context, note: NoteFile) -> SnapshotReference:
    ids = {"document_id": note.document_id, "source_id": note.source_id, "host": note.host, "scope": note.scope}
    return grant_snapshot(context, note.content, name=note.name, written_at=note.written_at, shared=False, **ids)


def grant_snapshot(
    context: Context,
    content: bytes,
    *,
    name: str,
    written_at: int | None = None,
    document_id: str | None = None,
    source_id: str | None = None,
    host: str | None = None,
    scope: str | None = None,
    shared: bool = False,
) -> SnapshotReference:
    """Without ids it is an upload, whose document is known by its name."""
    context.caller.require("member")
    if len(content) > MAX_NOTE_BYTES:
        message = f"The note {name[:200]!r} has {len(content):,} bytes; the limit is 1 MiB."
        raise StilltrueError("note_too_large", message, status=413)
    source_id, document_id = source_id or UPLOADS_SOURCE_ID, document_id or upload_id(name)
    terms = stored.Grant(document_id, source_id, name, believable_time(written_at), host, scope, shared)
    with context.database.write() as connection:
        digest = stored.grant(connection, context.caller, content, terms, redates=source_id == UPLOADS_SOURCE_ID)
    return SnapshotReference(digest=digest, document_id=document_id, source_id=source_id)


def list_snapshots(
    context: Context,
    *,
    source_id: str | None = None,
    document_id: str | None = None,
    latest: bool = False,
    cursor: str | None = None,
    limit: int = 100,
) -> "Page[Snapshot]":
    """The caller's own, without their content. `latest` keeps one for each document."""
    with context.database.read() as connection:
        rows, next_cursor = stored.list_grants(
            connection,
            context.caller,
            latest=latest,
            cursor=cursor,
            limit=limit,
            source_id=source_id,
            document_id=document_id,
        )
    return Page(items=[_snapshot(row) for row in rows], next_cursor=next_cursor)


def read_snapshot(context: Context, digest: str) -> NoteText:
    with context.database.read() as connection:
        row = stored.read_snapshot(connection, context.caller, digest)
    return note_text(digest, row.name, row.content)


def note_text(digest: str, name: str, content: bytes) -> NoteText:
    try:
        return NoteText(digest=digest, name=name, content=content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise StilltrueError("not_utf8", f"The note {name[:200]!r} is not UTF-8 text.") from None


def revoke_snapshot(context: Context, digest: str) -> None:
    """No job can use it from now on, and those that are using it are cancelled. Finished artifacts stay."""
    with context.database.write() as connection:
        if not stored.revoke_snapshot(connection, context.caller, digest):
            raise stored.unknown_snapshot(digest)
    forget_results(context.settings)
    context.database.scrub()


def revoke_source(context: Context, source_id: str) -> int:
    """Revokes every snapshot of a source, and returns how many there were."""
    with context.database.write() as connection:
        revoked = stored.revoke_source(connection, context.caller, source_id)
    forget_results(context.settings)
    context.database.scrub()
    return revoked


def erase_snapshot(context: Context, digest: str) -> None:
    """Revokes it, and removes whole every artifact that used it."""
    with context.database.write() as connection:
        erasure.erase_snapshot(connection, context.caller, digest)
    forget_results(context.settings)
    context.database.scrub()


def store_overlay(context: Context, overlay: Overlay) -> str:
    context.caller.require("member")
    content = encode_overlay(overlay)
    with context.database.write() as connection:
        put_overlay(connection, context.caller, overlay.digest, content)
    return overlay.digest


def upload_overlay(context: Context, upload: OverlayUpload) -> StoredOverlay:
    context.caller.require("member")
    try:
        files = msgspec.convert(upload.model_dump()["files"], dict[str, OverlayFile])
    except msgspec.ValidationError:
        raise StilltrueError("invalid_overlay", "A file's content is not base64.") from None
    overlay = decode_overlay(encode_overlay(make_overlay(files, upload.deleted)))
    return StoredOverlay(working_tree_digest=store_overlay(context, overlay))


def _snapshot(row: AnyRow) -> Snapshot:
    described = {name: getattr(row, name) for name in Snapshot.model_fields if name != "created_at"}
    return Snapshot(**described, created_at=row.granted_at)
