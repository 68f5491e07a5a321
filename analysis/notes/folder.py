"""A revision's files as a host would meet them on disk: through symbolic links, and with the notes that git ignores."""

import posixpath
from collections.abc import Iterable, Iterator

from analysis.inputs import Note
from analysis.repository.project import Project
from analysis.repository.tree import folder_of

_MAX_LINKS = 8


class RevisionFolder:
    """Only a link that stays inside the revision is followed."""

    def __init__(self, project: Project, notes: Iterable[Note] = ()) -> None:
        self._project = project
        self._given = {note.repository_path: note.content for note in own_notes(project, notes)}

    def resolve(self, path: str) -> str:
        """With the links along it replaced by their targets. Nothing need be there."""
        for _ in range(_MAX_LINKS):
            if path in self._project.tree.blobs or not (link := self._link_along(path)):
                break
            path = posixpath.normpath(posixpath.join(folder_of(link), self._target(link)) + path[len(link) :])
        return path

    def real(self, path: str) -> str | None:
        path, tree = self.resolve(path), self._project.tree
        is_file = path in tree.blobs or tree.opaque.get(path, "symlink") not in ("symlink", "submodule")
        return path if is_file or path in self._given else None

    def read(self, real_path: str) -> bytes:
        return self._given.get(real_path) or self._project.files.content(self._project.tree.blobs.get(real_path, ""))

    def under(self, folder: str, links_left: int = 2) -> Iterator[str]:
        real = self.resolve(folder)
        for path in self._project.tree.paths.under(real):
            through = folder + path[len(real) :]
            if self.real(path):
                yield through
            elif links_left:
                yield from self.under(through, links_left - 1)

    def _link_along(self, path: str) -> str | None:
        while path and self._project.tree.opaque.get(path) != "symlink":
            path = folder_of(path)
        return path or None

    def _target(self, link: str) -> str:
        overlay = self._project.pinned.overlay
        if overlay and link in overlay.files:
            return (overlay.files[link].content or b"/").decode(errors="replace")
        return self._project.files.text(self._project.tree.links.get(link, "")) or "/"


def own_notes(project: Project, notes: Iterable[Note]) -> list[Note]:
    """Those that are files of the project."""
    return [note for note in notes if note.repository_path and project.pinned.project_id in note.project_ids]
