"""What a user has accepted or edited in the Inbox, as patches for the notes."""

import re
import shlex
from collections import defaultdict
from pathlib import PurePosixPath

from reports.patch import unified_diff
from service.context import Context
from service.inbox.decisions import corrections_of
from service.inbox.listing import named_check, open_inbox
from service.inbox.notes import Note
from service.inbox.rewriting import write_entries
from service.notes.entries import Entry
from service.projects.files import unless_out_of_reach
from service.projects.registry import get_project
from stilltrue.inbox import Corrections, NotePatch, NotePatches, PatchPlace

_COMMANDS: dict[PatchPlace, str] = {
    "project": "git apply {file}",
    "home": "patch -p1 -d ~ < {file}",
    "root": "patch -p1 -d / < {file}",
    "folder": "patch -p1 < {file}",
}


def list_corrections(context: Context) -> Corrections:
    with context.database.read() as connection:
        return Corrections(items=corrections_of(connection, context.caller))


def inbox_patches(context: Context, job_id: str) -> NotePatches:
    """One for each project whose files have corrections, and one for each other place that holds such notes."""
    _, decisions = open_inbox(context, named_check(context, job_id))
    # Where a job has several versions of one file, a patch can be for only one: the first.
    places: defaultdict[tuple[PatchPlace, str | None], dict[str, tuple[Note, list[tuple[Entry, str]]]]]
    places = defaultdict(dict)
    for (note, statement), correction in decisions.corrected:
        place, path = _place_of(note)
        first, texts = places[place, note.project_id].setdefault(path, (note, []))
        if first.digest == note.digest and statement.entry not in (entry for entry, _ in texts):
            texts.append((statement.entry, correction.text))
    patches = []
    for (place, project_id), notes in places.items():
        contents = [(path, note.content or b"", texts) for path, (note, texts) in sorted(notes.items())]
        file_name = _file_name(context, place, project_id)
        patch = b"".join(unified_diff(path, old, write_entries(old, texts)) for path, old, texts in contents)
        patches.append(
            NotePatch(
                place=place,
                project_id=project_id,
                paths=sorted(notes),
                corrections=sum(len(texts) for *_, texts in contents),
                file_name=file_name,
                command=_COMMANDS[place].format(file=shlex.quote(file_name)),
                patch=patch.decode(errors="replace"),
            )
        )
    return NotePatches(items=patches)


def _place_of(note: Note) -> tuple[PatchPlace, str]:
    """Only a name that Stilltrue gave, to a file that it read, is taken for a path outside the current folder."""
    if note.path:
        return "project", note.path
    path = PurePosixPath(note.name)
    if note.host and path.parts[0] in ("~", "/") and ".." not in path.parts:
        return "home" if path.parts[0] == "~" else "root", "/".join(path.parts[1:])
    return "folder", path.name


def _file_name(context: Context, place: PatchPlace, project_id: str | None) -> str:
    name = {"home": "memory", "root": "other-memory"}.get(place, "notes")
    if project_id:
        with unless_out_of_reach():
            name = re.sub(r"[^\w.-]+", "-", get_project(context, project_id).name)
    return f"stilltrue-{name}.patch"
