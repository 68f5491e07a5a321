"""The changes that led to a revision, newest first."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from analysis.asked import BRANCHES, TIP, WORK_TREE_EDITS, path_key
from analysis.inputs import PinnedProject
from analysis.kept import Kept
from analysis.repository.branches import Branches
from analysis.repository.ledger import Ledger
from analysis.repository.log import Log
from analysis.repository.objects import MISSING, GitObjects
from analysis.repository.tree import PathIndex, Tree, kept_index

WORK_TREE = ""
"""The id of the pretended commit that holds uncommitted edits."""

_END_OF_TIME = 1 << 62
# The log is written whole, and asking git for this many commits again is quicker.
_MAX_UNSAVED_COMMITS = 50


class FileChange(Struct, frozen=True, order=True, gc=False):
    """An edit in its place in history. Changes sort newest first.

    `landing` is the commit on the first-parent line that brought it in. A merge sorts behind the commits that it
    merges, because those tell the same story in finer steps.
    """

    age: int
    path: str
    old: str
    new: str
    commit: str
    landing: str
    time: int


class Departure(NamedTuple):
    """`change` is the finest step in which something left; `since`, the first-parent commit that lost it."""

    change: FileChange
    since: str


class History:
    """`complete` is false where git could not read a commit or a tree; `is_shallow`, where it was told to stop."""

    def __init__(self, pinned: PinnedProject, tree: Tree, objects: GitObjects, ledger: Ledger, kept: Kept) -> None:
        self._revision = pinned.revision
        self._kept, self._asked = kept, kept.asked
        self.log = log = ledger.load("log", Log, Log)
        was_empty = not log.commit_ids
        self.complete = log.move_to(pinned.revision, objects)
        if not self.complete:
            ledger.forget("log")
            kept.asked.doubts += 1
            if not objects.is_partial:
                objects.note_unreadable(pinned.revision, MISSING)
        elif was_empty or log.unsaved > _MAX_UNSAVED_COMMITS:
            log.unsaved = 0
            ledger.save("log")
        self.is_shallow = any(map(log.commit_numbers.__contains__, objects.shallow_boundary.decode().split()))
        self.branches = Branches(pinned, log, objects, ledger)
        self.uncommitted = {
            path: FileChange(0, path, old or "", tree.blobs.get(path, ""), WORK_TREE, WORK_TREE, _END_OF_TIME)
            for path, old in sorted(tree.edits.items())
        }
        self._oldest_age = len(log.commit_ids) - (not tree.edits)
        self._changes: dict[int, FileChange] = {}
        self._changes_of: dict[str, list[FileChange]] = {}
        self._changes_in: dict[str, list[FileChange]] = {WORK_TREE: list(self.uncommitted.values())}

    def changes(self, edits: Iterable[int]) -> list[FileChange]:
        """By their numbers in the log."""
        known = self._changes
        return [known.get(number) or self._change(number) for number in edits]

    def _change(self, number: int) -> FileChange:
        log = self.log
        commit, edit, ids = log.commit_of(number), log.edit(number), log.commit_ids
        age, landing, time = self._oldest_age - commit, ids[log.landings[commit]], log.times[commit]
        change = self._changes[number] = FileChange(age, edit.path, edit.old, edit.new, ids[commit], landing, time)
        return change

    @cached_property
    def paths(self) -> PathIndex:
        """Every path that any commit had."""
        return kept_index(self._kept, "ever", self.log.path_numbers.keys() | self.uncommitted.keys())

    def time_of(self, commit_id: str) -> int:
        return _END_OF_TIME if commit_id == WORK_TREE else self.log.times[self.log.commit_numbers[commit_id]]

    def no_later_than_revision(self, time: int) -> int:
        if time <= (newest := self.time_of(self._revision) if self.complete else 0):
            return time
        self._asked.key(TIP)
        return newest

    def parent_of(self, commit_id: str) -> str | None:
        if commit_id == WORK_TREE:
            self._asked.key(TIP)
            return self._revision
        return self.log.first_parents[self.log.commit_numbers[commit_id]] or None

    def changes_of(self, path: str) -> list[FileChange]:
        self._asked.key(path_key(path))
        if path not in self._changes_of:
            newest = [self.uncommitted[path]] if path in self.uncommitted else []
            self._changes_of[path] = newest + self.changes(self.log.edits_of(path))
        return self._changes_of[path]

    def born(self, path: str) -> int:
        """When a file first appeared."""
        if (first := min(self.log.edits_of(path), default=None)) is not None:
            return self.log.times[self.log.commit_of(first)]
        self._asked.key(path_key(path))
        return _END_OF_TIME if path in self.uncommitted else 0

    def changes_in(self, commit_id: str) -> list[FileChange]:
        if commit_id == WORK_TREE:
            self._asked.key(WORK_TREE_EDITS)
        elif commit_id not in self._changes_in:
            commit = self.log.commit_numbers[commit_id]
            self._changes_in[commit_id] = self.changes(
                reversed(range(self.log.start_of(commit), self.log.ends[commit]))
            )
        return self._changes_in[commit_id]

    @property
    def other_branches(self) -> list[tuple[str, dict[str, str]]]:
        """Each of the newest branches with commits of its own, and the files that those leave added or changed."""
        self._asked.key(BRANCHES)
        return self._other_branches

    @cached_property
    def _other_branches(self) -> list[tuple[str, dict[str, str]]]:
        branches = self.branches.newest
        return [(branch.name, {path: edit.new for path, edit in branch.edits.items()}) for branch in branches]


def last_departure(changes: Iterable[FileChange], was_there: Callable[[str, str], bool]) -> Departure | None:
    """The newest of `changes` after which `was_there(path, blob)` stopped being true of its file."""
    finest = None
    for change in changes:
        if finest and change.commit != change.landing:
            continue
        if (
            change.old
            and was_there(change.path, change.old)
            and not (change.new and was_there(change.path, change.new))
        ):
            if change.commit == change.landing:
                # A side branch may repeat, and land later, what the first-parent line had already lost.
                return Departure(finest if finest and finest.landing == change.landing else change, change.landing)
            finest = change
    return Departure(finest, finest.landing) if finest else None
