"""Notes outside git as the store knows them: read under its consents, and placed as the command line places them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from analysis.pinning import locate_repository
from hosts.discovery import Discovery
from hosts.reading import only_match
from local.ignored_notes import ignored_files
from local.native_notes import MemoryRequest, Projects, note_of, read_authorised
from local.note_files import NoteFile, NoteFiles, read_notes
from local.sites import Site
from local.sources import EVERYTHING, Choices
from service.context import Context
from service.notes.browsing import find_sources, read_choices, read_with_consent, require_consent, require_own_machine
from service.notes.snapshots import store_note
from stilltrue.contract import SnapshotReference
from stilltrue.errors import StilltrueError
from stilltrue.native_requests import ReadRequest, RefusedNote, SourceSnapshots, SourceSnapshotsRequest
from stilltrue.notes import USUAL_NOTES
from store.projects import get_projects


def authorised_notes(
    context: Context, folders: Sequence[Path], request: MemoryRequest, *, uploading: bool = False
) -> NoteFiles:
    return read_authorised(find_sources(context, request.selection(folders)), folders, request, uploading=uploading)


def snapshot_document(context: Context, request: ReadRequest) -> SnapshotReference:
    """The reference comes bound to the registered projects that the document is about."""
    consent = request.include_memories and request.include_memory_content
    place, body = read_with_consent(context, request.document_id, request.scope, consent, EVERYTHING)
    choices = read_choices(context)
    project_ids = _by_folder(choices, choices.project_folders())
    return _grant(context, note_of(place, body, Projects(list(project_ids))), project_ids, choices)


def snapshot_sources(context: Context, request: SourceSnapshotsRequest) -> SourceSnapshots:
    require_own_machine(context)
    with context.database.read() as connection:
        get_projects(connection, context.caller.workspace_id, request.project_ids)
    choices = read_choices(context)
    project_ids = _by_folder(choices, request.project_ids)
    folders = list(project_ids)
    consent = request.include_memories and request.include_memory_content
    discovery = find_sources(context)
    found = [each for each in discovery.found if choices.concerns(each, request.project_ids)]
    if request.source_id:
        found = [only_match({each.source["sourceId"]: each for each in discovery.found}, request.source_id, "source")]
        require_consent(consent or found[0].source["allowed"])
        if found[0].source["binding"] == "project" and not choices.concerns(found[0], request.project_ids):
            raise StilltrueError("project_not_in_job", "That source is about another project.")
    notes = read_authorised(Discovery(found, []), folders, MemoryRequest(include_content=consent))
    if not request.source_id:
        ignored = read_notes([path for folder in folders for path in _ignored_in(folder)], folders)
        # Named as a check at the project's top names them, wherever the server was started.
        notes.read[:0] = [replace(note, name=note.repository_path or note.name) for note in ignored.read]
        notes.unread[:0] = ignored.unread
    return SourceSnapshots(
        snapshots=[_grant(context, note, project_ids, choices, within=request.project_ids) for note in notes.read],
        unread=[RefusedNote(note=each.name, code=each.code, message=each.message) for each in notes.unread],
        notices=notes.notices,
    )


def _ignored_in(folder: Path) -> list[str]:
    site = Site("", locate_repository(folder), None)
    return ignored_files(site, (*USUAL_NOTES, *site.settings.notes))


def _by_folder(choices: Choices, project_ids: Collection[str]) -> dict[Path, list[str]]:
    folders = choices.project_folders()
    return {folder: [project_id] for project_id in project_ids for folder in folders.get(project_id, ())}


def _grant(
    context: Context,
    note: NoteFile,
    project_ids: Mapping[Path, list[str]],
    choices: Choices,
    within: Sequence[str] | None = None,
) -> SnapshotReference:
    """A source that was bound by hand needs no clone of its project."""
    by_hand = choices.bindings.get(note.source_id or "")
    bound = {"projectIds": [by_hand]} if by_hand and (within is None or by_hand in within) else {}
    return SnapshotReference.model_validate(store_note(context, note).to_wire() | note.placement(project_ids) | bound)
