"""A work tree or a commit on this machine, and the settings that it holds. Nothing here needs the store."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from analysis.inputs import Overlay
from analysis.pinning import Repository, locate_repository, resolve_revision
from reports.report import SHORT_COMMIT
from stilltrue.errors import StilltrueError
from stilltrue.git import find_blob
from stilltrue.project_settings import SETTINGS_FILE, ProjectSettings, parse_settings

MAX_SETTINGS_BYTES = 16 << 20


@dataclass(frozen=True)
class Site:
    """`repository` is None for a project with no clone here. `revision` is None for a work tree, edits included.

    With `staged`, which is how the index differs from HEAD, the index takes the work tree's place.
    """

    project_id: str
    repository: Repository | None
    revision: str | None
    staged: Overlay | None = None

    @property
    def work_tree(self) -> Path | None:
        return self.repository.work_tree if self.repository else None

    @property
    def folder(self) -> Path | None:
        return (self.work_tree or self.repository.git_dir) if self.repository else None

    @cached_property
    def settings(self) -> ProjectSettings:
        content = self.read(SETTINGS_FILE)
        return ProjectSettings() if content is None else parse_settings(content, self.label(SETTINGS_FILE))

    def file_on_disk(self, path: str) -> Path | None:
        """A regular file of the work tree. A link counts only if it stays inside: a repository must not aim a read."""
        if self.work_tree is None:
            return None
        real = Path(os.path.realpath(self.work_tree / path))
        inside = real.is_relative_to(self.work_tree) and ".git" not in real.relative_to(self.work_tree).parts
        return real if inside and real.is_file() else None

    def read(self, path: str) -> bytes | None:
        """A small file as this site has it, or None."""
        if self.repository is None:
            return None
        too_large = StilltrueError("file_too_large", f"{self.label(path)} is over {MAX_SETTINGS_BYTES >> 20} MiB.")
        if self.revision is not None:
            return read_committed(self.repository.git_dir, self.revision, path, too_large)
        if self.staged:
            if staged := self.staged.files.get(path):
                if staged.skipped == "too_large":
                    raise StilltrueError("file_too_large", f"{self.label(path)} is too large to read from the index.")
                return None if staged.symlink else staged.content
            is_committed = self.repository.head and path not in self.staged.deleted
            return (
                read_committed(self.repository.git_dir, self.repository.head, path, too_large) if is_committed else None
            )
        file = self.file_on_disk(path)
        if file and file.stat().st_size > MAX_SETTINGS_BYTES:
            raise too_large
        return file.read_bytes() if file else None

    def label(self, path: str) -> str:
        return f"{self.folder}/{path}" + (f" at {self.revision[:SHORT_COMMIT]}" if self.revision else "")


def read_committed(git_dir: Path, revision: str, path: str, too_large: StilltrueError) -> bytes | None:
    blob = find_blob(git_dir, revision, path)
    if blob and blob.size > MAX_SETTINGS_BYTES:
        raise too_large
    return blob.read() if blob else None


def pin(repository: Repository, revision: str | None) -> str | None:
    if revision is not None:
        return resolve_revision(repository.git_dir, revision)
    return None if repository.work_tree else repository.head


def locate(argument: str, *, staged: bool = False) -> tuple[Repository, str | None] | None:
    """The repository and commit that `PATH` or `PATH@REV` names, or None where there is no such path.

    Both halves may hold an `@`, so the longest path that exists wins.
    """
    cuts = [len(argument), *(index for index in reversed(range(len(argument))) if argument[index] == "@")]
    for cut in cuts:
        path = argument[:cut] or os.curdir
        if not os.path.lexists(path):  # an agent's tool call passes through no shell
            path = os.path.expanduser(path)  # noqa: PTH111 (Path raises on an unknown user)
        if argument and os.path.lexists(path):
            repository = _repository_at(Path(path).absolute(), staged)
            return repository, pin(repository, argument[cut + 1 :] if cut < len(argument) else None)
    return None


def _repository_at(path: Path, staged: bool) -> Repository:
    """A git hook may be told where its repository is. That holds for the current folder alone, and for its work tree
    only where no repository is found otherwise.
    """
    given = {"--git-dir": os.environ.get("GIT_DIR"), "--work-tree": os.environ.get("GIT_WORK_TREE")}
    if not given["--git-dir"] or path.resolve() != Path.cwd():
        return locate_repository(path, may_be_unborn=staged)
    with suppress(StilltrueError):
        found = locate_repository(path, may_be_unborn=staged)
        if not staged or found.git_dir.resolve() == Path(given["--git-dir"]).resolve():
            return found
    return locate_repository(path, *(f"{name}={value}" for name, value in given.items() if value), may_be_unborn=staged)


def from_here(path: Path) -> str:
    """The shorter of its two names."""
    return min(os.path.relpath(path), str(path), key=len)
