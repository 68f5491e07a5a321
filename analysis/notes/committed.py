"""The notes that a revision itself holds."""

import hashlib
import posixpath
from collections.abc import Collection, Iterator

from analysis.inputs import Note
from analysis.repository.project import Project
from analysis.repository.roles import is_borrowed
from analysis.repository.tree import extension_of, folder_of, name_of, path_patterns
from stilltrue.errors import StilltrueError
from stilltrue.notes import MAX_NOTE_BYTES, USUAL_NOTES
from stilltrue.project_settings import SETTINGS_FILE, parse_settings

_MAX_LINKS = 4
_NOTE_EXTENSIONS = ("md", "mdc", "mdx", "markdown")


def committed_notes(project: Project, already_given: Collection[str | None]) -> Iterator[Note]:
    for path in dict.fromkeys(_through_link(path, project, _MAX_LINKS) for path in _matching(project)):
        if path in already_given or project.tree.opaque.get(path) == "submodule":
            continue
        blob = project.tree.blobs.get(path, "")
        content = project.files.content(blob)
        too_large = "note_too_large" if len(content) > MAX_NOTE_BYTES else None
        if reason := project.tree.opaque.get(path) or project.objects.unreadable.get(blob) or too_large:
            project.skip(path, reason)
        else:
            digest = hashlib.sha256(content).hexdigest()
            yield Note(path, digest, content, project_ids=(project.pinned.project_id,), repository_path=path)


def _matching(project: Project) -> Iterator[str]:
    """The globs read like a .gitignore file. A folder means its Markdown files; other files must be named."""
    globs = project.pinned.note_globs
    if globs == USUAL_NOTES:
        globs += _added_by_settings(project)
    patterns = path_patterns(globs)
    named = {name_of(glob) for glob in globs}
    extensions = {*_NOTE_EXTENSIONS, *(extension_of(name) for name in named if name.startswith("*."))}
    for path in project.tree.paths.files if globs else ():
        is_note = extension_of(path) in extensions or name_of(path) in named
        if is_note and not is_borrowed(path) and patterns.match_file(path):
            yield path


def _added_by_settings(project: Project) -> tuple[str, ...]:
    """A caller with a clone has added these already. One without, such as a re-check, could not read them."""
    if SETTINGS_FILE not in project.tree.blobs:
        return ()
    try:
        return parse_settings(project.files.content(project.tree.blobs[SETTINGS_FILE])).notes
    except StilltrueError as error:
        project.skip(SETTINGS_FILE, error.code)
        return ()


def _through_link(path: str, project: Project, links_left: int) -> str:
    """CLAUDE.md is often a link to the real note. Only one that stays inside the revision is followed."""
    if project.tree.opaque.get(path) != "symlink" or not links_left:
        return path
    link = project.tree.links.get(path)
    target = project.files.text(link) if link and path not in project.tree.edits else ""
    inside = posixpath.normpath(posixpath.join(folder_of(path), target))
    inside = _through_link(inside, project, links_left - 1)
    return inside if inside in project.tree.blobs else path
