"""One change to a project: its commits, its uncommitted edits, and the lines that they touch."""

from functools import cached_property
from pathlib import Path

from analysis.inputs import Overlay
from analysis.repository.hunks import Hunk, hunks_between, lines_of
from analysis.repository.objects import decode_path
from stilltrue.git import find_blob, run_git

_MAX_FILE_BYTES = 8 << 20


class BranchDiff:
    """From `base` to `revision` with the `overlay` on it. Before a first commit there is no `base`."""

    def __init__(self, git_dir: Path, base: str | None, revision: str, overlay: Overlay | None) -> None:
        self._git_dir, self._base, self._revision = git_dir, base, revision
        self._edited, self._deleted = (overlay.files, set(overlay.deleted)) if overlay else ({}, set())
        self._committed: dict[tuple[str, str], list[str] | None] = {}
        self._hunks: dict[str, list[Hunk]] = {}

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        """Of each of its commits, oldest first."""
        listing = self._ask(
            "rev-list", "--parents", "--topo-order", "--reverse", self._revision, f"^{self._base}", "--"
        )
        return {commit: parents for commit, *parents in map(str.split, listing.decode().splitlines())}

    @cached_property
    def catching_up(self) -> set[str]:
        """The merges that brought the base's own changes in."""
        has_base, merges = {self._base}, set()
        for commit, parents in self.parents.items():
            if len(parents) > 1 and parents[0] not in has_base:
                merges.add(commit)
            if not has_base.isdisjoint(parents):
                has_base.add(commit)
        return merges

    @cached_property
    def paths(self) -> set[str]:
        listing = self._ask("diff-tree", "-r", "-z", "--name-only", "--no-renames", self._base or "", self._revision)
        return {*map(decode_path, listing.split(b"\0")[:-1]), *self._edited, *self._deleted}

    def is_edited(self, path: str) -> bool:
        return path in self._edited

    def before(self, path: str) -> list[str] | None:
        """The file's lines, or None where there was no such file."""
        return self._lines_at(self._base, path) if self._base else None

    def last_committed(self, path: str) -> list[str] | None:
        return self._lines_at(self._revision, path) if self._base else None

    def after(self, path: str) -> list[str] | None:
        if edited := self._edited.get(path):
            return lines_of(b"" if edited.symlink else edited.content or b"")
        return None if path in self._deleted else self.last_committed(path)

    def hunks(self, path: str) -> list[Hunk]:
        if path in self.paths and path not in self._hunks:
            self._hunks[path] = hunks_between(self.before(path) or [], self.after(path) or [])
        return self._hunks.get(path, [])

    def _lines_at(self, commit: str, path: str) -> list[str] | None:
        if (commit, path) not in self._committed:
            blob = find_blob(self._git_dir, commit, path)
            self._committed[commit, path] = blob and lines_of(blob.read() if blob.size <= _MAX_FILE_BYTES else b"")
        return self._committed[commit, path]

    def _ask(self, *arguments: str) -> bytes:
        is_empty = self._base in (None, self._revision)
        return b"" if is_empty else run_git(f"--git-dir={self._git_dir}", *arguments).stdout
