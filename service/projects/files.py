"""A project's files as an artifact's job saw them, uncommitted edits included."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from analysis.inputs import Overlay
from analysis.overlays import decode_overlay
from local.sites import MAX_SETTINGS_BYTES, read_committed
from service.context import Context
from service.projects.registry import clone_with, git_dirs_of
from stilltrue.artifact import Evidence, Finding, NoteRead, ProjectSummary
from stilltrue.errors import StilltrueError
from stilltrue.git import find_blobs, read_blobs
from stilltrue.pinned import FETCH_SECONDS
from store.database import AnyRow
from store.jobs import project_tasks
from store.overlays import read_overlay
from store.owner import Owner
from worker.access import Access
from worker.mirrors import Mirrors


@dataclass
class ProjectFiles:
    """`artifact` is a row that the caller may read, and `at` names the project, revision and work tree."""

    context: Context
    artifact: AnyRow
    at: Evidence | Finding | ProjectSummary
    fetch_seconds: float = FETCH_SECONDS

    def read(self, path: str) -> bytes:
        if (content := self.find(path)) is None:
            raise _unavailable("The repository has no file there.")
        return content

    def find(self, path: str) -> bytes | None:
        """None where there is no such file."""
        if file := self._overlay.files.get(path):
            if file.content is None or file.symlink:
                raise _unavailable("Its content was not captured.")
            return file.content
        if path in self._overlay.deleted:
            return None
        with self._git_dir() as git_dir:
            too_large = _unavailable(f"It is over {MAX_SETTINGS_BYTES >> 20} MiB.")
            return read_committed(git_dir, self.at["revision"], path, too_large)

    def committed_notes(self, notes: Iterable[NoteRead]) -> dict[str, bytes]:
        """By digest, all at once."""
        if not (paths := [note["path"] for note in notes if "path" in note]):
            return {}
        with self._git_dir() as git_dir:
            blobs = [
                blob for blob in find_blobs(git_dir, self.at["revision"], paths) if blob.size <= MAX_SETTINGS_BYTES
            ]
            return _by_digest(read_blobs(git_dir, blobs))

    def uncommitted_notes(self, notes: Iterable[NoteRead]) -> dict[str, bytes]:
        """By digest."""
        files = (self._overlay.files.get(note.get("path", "")) for note in notes)
        return _by_digest(file.content for file in files if file and file.content is not None)

    @cached_property
    def _overlay(self) -> Overlay:
        if (digest := self.at.get("workingTreeDigest")) is None:
            return Overlay("", {}, ())
        with self.context.database.read() as connection:
            return decode_overlay(read_overlay(connection, Owner.of(self.artifact), digest))

    def _git_dir(self) -> AbstractContextManager[Path]:
        context, project_id = self.context, self.at["projectId"]
        with context.database.read() as connection:
            tasks = [task for task in project_tasks(connection, self.artifact.job_id) if task.project_id == project_id]
        former = next((task.git_dir for task in tasks if task.git_dir), None)
        if former and (used := clone_with(context, project_id, self.at["revision"], former)):
            return nullcontext(used)
        if tasks and tasks[0].url:
            access = Access.of(context.settings, context.caller.workspace_id)
            mirrors = Mirrors(access, self.fetch_seconds, own_group=not context.caller.local)
            return mirrors.hold_files(tasks[0].url, self.at["revision"])
        for clone in git_dirs_of(context, project_id):
            return nullcontext(clone)
        raise _unavailable("The repository is no longer where it was registered.")


@contextmanager
def unless_out_of_reach(on_problem: Callable[[str], None] = lambda _: None) -> Iterator[None]:
    """A repository or a snapshot may be gone. A database that is away must not be mistaken for that."""
    try:
        yield
    except StilltrueError as error:
        if error.code == "database_unavailable":
            raise
        on_problem(error.message)


def _by_digest(contents: Iterable[bytes]) -> dict[str, bytes]:
    return {hashlib.sha256(content).hexdigest(): content for content in contents}


def _unavailable(cause: str) -> StilltrueError:
    return StilltrueError("source_unavailable", f"The file cannot be read. {cause}", status=404)
