"""Native notes as the store knows them: read under its consents, and kept as snapshots."""

from collections.abc import Sequence
from pathlib import Path

from local.native_notes import MemoryRequest, Projects, note_of, read_authorised
from local.note_files import NoteFiles
from local.sources import EVERYTHING
from service.context import Context
from service.notes.browsing import find_sources, read_choices, read_with_consent
from service.notes.snapshots import store_note
from stilltrue.contract import SnapshotReference
from stilltrue.native_requests import ReadRequest


def authorised_notes(
    context: Context, folders: Sequence[Path], request: MemoryRequest, *, uploading: bool = False
) -> NoteFiles:
    return read_authorised(find_sources(context, request.selection(folders)), folders, request, uploading=uploading)


def snapshot_document(context: Context, request: ReadRequest) -> SnapshotReference:
    """The reference comes bound to the registered projects that the document is about."""
    consent = request.include_memories and request.include_memory_content
    place, body = read_with_consent(context, request.document_id, request.scope, consent, EVERYTHING)
    project_ids = {
        folder: [project_id]
        for project_id, paths in read_choices(context).project_folders().items()
        for folder in paths
    }
    note = note_of(place, body, Projects(list(project_ids)))
    return SnapshotReference.model_validate(store_note(context, note).to_wire() | note.binding(project_ids))
