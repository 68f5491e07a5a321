"""The changes that led to a revision, newest first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from analysis.kept import Kept
from analysis.repository.commits import Commit, CommitStore, Edit
from analysis.repository.tree import PathIndex, Tree, kept_index

WORK_TREE = ""
"""The id of the pretended commit that holds uncommitted edits."""

_END_OF_TIME = 1 << 62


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
    def __init__(self, store: CommitStore, revision: str, tree: Tree, branches: Mapping[str, str], kept: Kept) -> None:
        store.walk([revision])
        self._store = store
        self._kept = kept
        self._branches = branches
        self._commits: dict[str, Commit] = {}
        self._landings: dict[str, str] = {}
        self._changes_of: dict[str, list[FileChange]] = {}
        self._changes_in: dict[str, list[FileChange]] = {}
        if tree.edits:
            edits = [Edit(path, old or "", tree.blobs.get(path, "")) for path, old in sorted(tree.edits.items())]
            self._add(WORK_TREE, Commit((revision,), _END_OF_TIME, edits), WORK_TREE)
        self._order(revision)
        self._ages = {commit_id: age for age, commit_id in enumerate(self._commits)}
        self._edits_by_path: dict[str, list[tuple[str, Edit]]] = defaultdict(list)
        for commit_id, commit in self._commits.items():
            for edit in commit.edits:
                self._edits_by_path[edit.path].append((commit_id, edit))
        self.complete = store.complete

    def _add(self, commit_id: str, commit: Commit, landing: str) -> None:
        self._commits[commit_id] = commit
        self._landings[commit_id] = landing

    def _order(self, revision: str) -> None:
        known = self._store.commits
        line = []
        while revision in known:
            line.append(revision)
            revision = known[revision].parents[0] if known[revision].parents else ""
        seen: set[str] = set()
        groups = []
        for landing in reversed(line):
            merged = self._ancestors(known[landing].parents[1:], seen)
            seen.add(landing)
            merged.reverse()
            merged.sort(key=lambda side: len(known[side].parents) > 1)
            groups.append((landing, merged))
        for landing, merged in reversed(groups):
            for commit_id in (*merged, landing):
                self._add(commit_id, known[commit_id], landing)

    def _ancestors(self, tips: Iterable[str], seen: set[str]) -> list[str]:
        """Those not yet in `seen`, which gains them; parents come before their children."""
        found = []
        pending = [(tip, False) for tip in tips]
        while pending:
            commit_id, parents_done = pending.pop()
            if parents_done:
                found.append(commit_id)
            elif commit_id not in seen and commit_id in self._store.commits:
                seen.add(commit_id)
                pending.append((commit_id, True))
                pending.extend((parent, False) for parent in self._store.commits[commit_id].parents)
        return found

    def _change(self, commit_id: str, edit: Edit) -> FileChange:
        landing = self._landings[commit_id]
        time = self._commits[commit_id].time
        return FileChange(self._ages[commit_id], edit.path, edit.old, edit.new, commit_id, landing, time)

    @cached_property
    def paths(self) -> PathIndex:
        """Every path that any commit had."""
        return kept_index(self._kept, "ever", self._edits_by_path)

    def time_of(self, commit_id: str) -> int:
        return self._commits[commit_id].time

    def parent_of(self, commit_id: str) -> str | None:
        return next(iter(self._commits[commit_id].parents), None)

    def changes_of(self, path: str) -> list[FileChange]:
        if path not in self._changes_of:
            self._changes_of[path] = [self._change(*entry) for entry in self._edits_by_path.get(path, ())]
        return self._changes_of[path]

    def born(self, path: str) -> int:
        """When a file first appeared."""
        edits = self._edits_by_path.get(path)
        return self._commits[edits[-1][0]].time if edits else 0

    def changes_in(self, commit_id: str) -> list[FileChange]:
        if commit_id not in self._changes_in:
            self._changes_in[commit_id] = [self._change(commit_id, edit) for edit in self._commits[commit_id].edits]
        return self._changes_in[commit_id]

    def changes_between(self, pairs: Iterable[Sequence[str]]) -> list[FileChange]:
        """The changes that replaced the first blob of a pair with the second."""
        entries = (entry for old, new in pairs for entry in self.superseded[old] if entry[1].new == new)
        return sorted(self._change(*entry) for entry in entries)

    @cached_property
    def superseded(self) -> dict[str, list[tuple[str, Edit]]]:
        """Each blob that some commit replaced or deleted, newest first."""
        by_blob: dict[str, list[tuple[str, Edit]]] = defaultdict(list)
        for commit_id, commit in self._commits.items():
            for edit in commit.edits:
                if edit.old:
                    by_blob[edit.old].append((commit_id, edit))
        return by_blob

    @cached_property
    def other_branches(self) -> list[tuple[str, dict[str, str]]]:
        """Each branch with commits of its own, newest first, and the files that those leave added or changed."""
        known = self._store.commits
        self._store.walk(self._branches.values())
        names_by_tip = {tip: name for name, tip in sorted(self._branches.items(), key=lambda item: -len(item[0]))}
        branches = []
        for tip in sorted(names_by_tip.keys() & known.keys(), key=lambda tip: (-known[tip].time, tip)):
            files: dict[str, str] = {}
            commit_id = tip
            while commit_id in known and commit_id not in self._commits:
                for edit in known[commit_id].edits:
                    files.setdefault(edit.path, edit.new)
                commit_id = known[commit_id].parents[0] if known[commit_id].parents else ""
            if files:
                branches.append((names_by_tip[tip], {path: blob for path, blob in files.items() if blob}))
        return branches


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
