"""Which paths of a revision a job's globs select as notes."""

import re
from collections.abc import Iterator
from functools import cached_property

from analysis.notes.folder import RevisionFolder
from analysis.repository.project import Project
from analysis.repository.roles import is_borrowed
from analysis.repository.tree import extension_of, name_of, path_patterns
from stilltrue.errors import StilltrueError
from stilltrue.notes import OTHER_PEOPLES_NOTES, USUAL_NOTES, is_usual_note, may_hold_notes
from stilltrue.project_settings import SETTINGS_FILE, parse_settings

_NOTE_EXTENSIONS = ("md", "mdc", "mdx", "markdown")


class Selection:
    """The globs read like a .gitignore file. A folder means its Markdown files; other files must be named."""

    def __init__(self, project: Project, folder: RevisionFolder) -> None:
        self._project = project
        self._folder = folder
        globs = project.pinned.note_globs
        # The usual ones end in these, whichever version wrote them down for a project's re-checks.
        end = globs.index(OTHER_PEOPLES_NOTES[-1]) + 1 if OTHER_PEOPLES_NOTES[-1] in globs else 0
        self.takes_usual = {"CLAUDE.md", *OTHER_PEOPLES_NOTES} <= set(globs[:end]) <= {*USUAL_NOTES}
        added = (globs[end:] or self._added_by_settings()) if self.takes_usual else globs
        self._patterns = path_patterns(added) if added else None
        self._named = {name_of(glob) for glob in added}
        self._extensions = {*_NOTE_EXTENSIONS, *(extension_of(name) for name in self._named if name.startswith("*."))}

    def _added_by_settings(self) -> tuple[str, ...]:
        """A caller with a clone has added these already. One without, such as a re-check, could not read them."""
        project = self._project
        if SETTINGS_FILE not in project.tree.blobs:
            return ()
        try:
            return parse_settings(project.files.content(project.tree.blobs[SETTINGS_FILE])).notes
        except StilltrueError as error:
            project.skip(SETTINGS_FILE, error.code)
            return ()

    @cached_property
    def candidates(self) -> list[str]:
        """Whatever could be a note, also by its path through a host's folder that is a link."""
        paths = [*self._project.tree.paths.files, *(path for link in self.linked for path in self._folder.under(link))]
        return [path for path in paths if self._may_be_named(path) or "rules" in path]

    @cached_property
    def linked(self) -> list[str]:
        """The symbolic links that stand for a folder of notes."""
        links = (path for path, reason in self._project.tree.opaque.items() if reason == "symlink")
        return [link for link in sorted(links) if may_hold_notes(link) and not self._folder.real(link)]

    def __iter__(self) -> Iterator[str]:
        for path in self.candidates if self._project.pinned.note_globs else ():
            said = self.says(path)
            if (said or (said is None and self.takes_usual and is_usual_note(path))) and not is_other_peoples(path):
                yield path

    def says(self, path: str) -> bool | None:
        """Whether the globs beyond the usual ones add it or take it out, if they do either."""
        said = self._patterns.check_file(path).include if self._patterns else None
        return None if said and not self._may_be_named(path) else said

    def _may_be_named(self, path: str) -> bool:
        return extension_of(path) in self._extensions or name_of(path) in self._named


def is_other_peoples(path: str) -> bool:
    """A skill's scripts are not the project's code, but its text is loaded wherever it came from."""
    return is_borrowed(re.sub(r"(?<![^/])\.\w+/skills/.*", "SKILL.md", path))
