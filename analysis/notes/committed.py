"""The notes that a revision itself holds: those selected, those that they import, and the settings of its hooks."""

import hashlib
from collections.abc import Iterator, Sequence

from analysis.inputs import Note
from analysis.notes.folder import RevisionFolder, own_notes
from analysis.notes.hooks import names_a_script
from analysis.notes.selection import Selection, is_other_peoples
from analysis.repository.project import Project
from analysis.repository.tree import name_of
from stilltrue.conventions import HOOK_SETTINGS
from stilltrue.globs import lies_at
from stilltrue.imports import PROSE_EXTENSIONS, follow_imports, import_hops
from stilltrue.notes import MAX_NOTE_BYTES, purpose_of


def committed_notes(project: Project, given: Sequence[Note]) -> Iterator[Note]:
    """A `given` note, such as one that git ignores, is not read again, but what it imports is."""
    folder = RevisionFolder(project, given)
    already_given = [note.repository_path or "" for note in own_notes(project, given)]
    selection = Selection(project, folder)
    found = {path: folder.real(path) for path in selection}
    project.files.load({project.tree.blobs[real] for real in found.values() if real and real in project.tree.blobs})
    paths = [real or path for path, real in found.items() if real or _is_lost_note(path, project, folder)]
    found |= {path: folder.real(path) for path in already_given if selection.takes_usual}
    further = [*_imported(found, folder), *(_hook_settings(project) if selection.takes_usual else ())]
    paths += [path for path in further if selection.says(path) is not False and not is_other_peoples(path)]
    for path in dict.fromkeys(paths):
        if path in already_given:
            continue
        content = folder.read(path)
        if reason := _why_unreadable(path, content, project):
            project.skip(path, reason, "note")
        else:
            digest = hashlib.sha256(content).hexdigest()
            yield Note(path, digest, content, project_ids=(project.pinned.project_id,), repository_path=path)


def _is_lost_note(path: str, project: Project, folder: RevisionFolder) -> bool:
    """A link that leads nowhere. Skills are often linked in from a user's own collection, and are only passed over."""
    is_link = project.tree.opaque.get(path) == "symlink"
    return is_link and folder.resolve(path) not in project.tree.paths.folders and purpose_of(path) != "skill"


def _imported(found: dict[str, str | None], folder: RevisionFolder) -> Iterator[str]:
    importers: dict[int, list[str]] = {}
    for path, real in found.items():
        if real:
            importers.setdefault(import_hops(path), []).append(real)
    for hops, notes in importers.items():
        for each in follow_imports(folder, notes, hops):
            if each.real and each.real.endswith(PROSE_EXTENSIONS):
                yield each.real


def _hook_settings(project: Project) -> Iterator[str]:
    """Only those that name a script: nothing else in them is read."""
    paths = project.tree.paths
    named = (path for name in sorted(set(map(name_of, HOOK_SETTINGS))) for path in paths.named(name))
    for path in (*named, *paths.under(".github/hooks")):
        blob = project.tree.blobs.get(path)
        if blob and lies_at(path, HOOK_SETTINGS) and names_a_script(project.files.text(blob)):
            yield path


def _why_unreadable(path: str, content: bytes, project: Project) -> str | None:
    reason = project.tree.opaque.get(path) or project.objects.unreadable.get(project.tree.blobs.get(path, ""))
    if reason == "too_large" or len(content) > MAX_NOTE_BYTES:
        return "note_too_large"
    try:
        content.decode()
    except UnicodeDecodeError:
        return "note_not_utf8"
    return "note_not_utf8" if reason == "binary" or b"\0" in content else reason  # UTF-16 looks binary to git
