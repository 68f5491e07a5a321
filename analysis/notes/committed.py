"""The notes that a revision itself holds."""

import hashlib
from collections.abc import Collection, Iterator

from analysis.inputs import Note
from analysis.repository.project import Project
from analysis.repository.roles import is_borrowed
from analysis.repository.tree import extension_of, name_of, path_patterns

MAX_NOTE_BYTES = 1 << 20

_NOTE_EXTENSIONS = ("md", "mdc", "mdx", "markdown")


def committed_notes(project: Project, already_given: Collection[str | None]) -> Iterator[Note]:
    """The globs read like a .gitignore file. A folder means its Markdown files; other files must be named."""
    globs = project.pinned.note_globs
    patterns = path_patterns(globs)
    named = {name_of(glob) for glob in globs}
    named_extensions = {extension_of(name) for name in named if name.startswith("*.")}
    for path in project.tree.paths.files if globs else ():
        is_note = extension_of(path) in (*_NOTE_EXTENSIONS, *named_extensions) or name_of(path) in named
        if not is_note or path in already_given or is_borrowed(path) or not patterns.match_file(path):
            continue
        if path in project.tree.opaque:
            # A link such as CLAUDE.md -> AGENTS.md is no note of its own.
            if project.tree.opaque[path] not in ("symlink", "submodule"):
                project.skip(path, project.tree.opaque[path])
            continue
        blob = project.tree.blobs[path]
        content = project.files.content(blob)
        if reason := project.objects.unreadable.get(blob) or ("note_too_large" * (len(content) > MAX_NOTE_BYTES)):
            project.skip(path, reason)
        else:
            digest = hashlib.sha256(content).hexdigest()
            yield Note(path, digest, content, project_ids=(project.pinned.project_id,), repository_path=path)
