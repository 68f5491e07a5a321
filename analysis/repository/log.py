"""Every commit and edit that led to a revision, oldest first, in columns that load at once.

The log is a stack. Another revision shares all of it up to the last commit that both have on their first-parent line,
so moving there only pops and pushes the difference.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct, field

from analysis.repository.commits import NOT_A_BLOB, Commit, Edit, list_commits, read_edits
from analysis.repository.objects import GitObjects

NONE = -1
# Their edits take several times as much memory before they are in the log.
_COMMITS_AT_ONCE = 2000


class Log(Struct, dict=True):
    """Commits, paths and edits are each known by their number. A line commit comes before those that it merges."""

    commit_ids: list[str] = []
    first_parents: list[str] = []
    times: list[int] = []
    landings: list[int] = []
    """For each commit, the one on the first-parent line that brought it in."""
    merges: list[bool] = []
    ends: list[int] = []
    """How many edits there are up to the end of each commit."""
    paths: list[str] = []
    last_edits: list[int] = []
    edit_paths: list[int] = []
    earlier_edits: list[int] = []
    """For each edit, the one before it of the same path."""
    blobs: bytearray = field(default_factory=bytearray)
    """Each edit's old and new id. All zeros is no file, and all ones is no blob."""
    unsaved: int = 0

    @cached_property
    def commit_numbers(self) -> dict[str, int]:
        return dict(zip(self.commit_ids, range(len(self.commit_ids)), strict=True))

    @cached_property
    def path_numbers(self) -> dict[str, int]:
        return dict(zip(self.paths, range(len(self.paths)), strict=True))

    @cached_property
    def _digits(self) -> int:
        return len(self.commit_ids[0])

    @cached_property
    def _stand_ins(self) -> dict[str, str]:
        return {"0" * self._digits: "", "f" * self._digits: NOT_A_BLOB}

    def edit(self, number: int) -> Edit:
        digits, stand_ins = self._digits, self._stand_ins
        both = self.blobs[number * digits : (number + 1) * digits].hex()
        old, new = both[:digits], both[digits:]
        return Edit(self.paths[self.edit_paths[number]], stand_ins.get(old, old), stand_ins.get(new, new))

    def commit_of(self, edit: int) -> int:
        return bisect_right(self.ends, edit)

    def is_side_merge(self, commit: int) -> bool:
        return self.merges[commit] and self.landings[commit] != commit

    def start_of(self, commit: int) -> int:
        """The number of its first edit."""
        return self.ends[commit - 1] if commit else 0

    def edits_of(self, path: str) -> Iterator[int]:
        """Newest first."""
        edit = self.last_edits[self.path_numbers[path]] if path in self.path_numbers else NONE
        while edit != NONE:
            yield edit
            edit = self.earlier_edits[edit]

    def path_with(self, blob: str) -> str | None:
        at = self.blobs.rfind(bytes.fromhex(blob))
        return None if at < 0 else self.paths[self.edit_paths[at // self._digits]]

    def length_at(self, commit_id: str) -> int | None:
        """How many commits the log of that revision has, if it is on the first-parent line."""
        number = self.commit_numbers.get(commit_id)
        return None if number is None or self.landings[number] != number else bisect_right(self.landings, number)

    def move_to(self, revision: str, objects: GitObjects) -> bool:
        """Says whether git could read all of it. If not, the log is what a cold start would have read."""
        was_empty = not self.commit_ids
        if self._walk(revision, objects):
            return True
        if not was_empty:
            self._pop_to(0)
            return self._walk(revision, objects)
        return False

    def _walk(self, revision: str, objects: GitObjects) -> bool:
        tip = self.commit_ids[self.landings[-1]] if self.commit_ids else ""
        found: dict[str, Commit] = {}
        is_whole = True
        if revision not in self.commit_numbers:
            found, is_whole = list_commits(objects, _since(tip, revision))
        base = revision
        while base and self.length_at(base) is None:
            number = self.commit_numbers.get(base)
            base = _first_parent(found.get(base)) if number is None else self.first_parents[number]
        if base != tip:
            self._pop_to(self.length_at(base) or 0)
            if base != revision:
                found, is_whole = list_commits(objects, _since(base, revision))
        found = {commit_id: commit for commit_id, commit in found.items() if commit_id not in self.commit_numbers}
        order = [(commit_id, group[0]) for group in _groups(revision, found) for commit_id in group]
        for start in range(0, len(order), _COMMITS_AT_ONCE):
            batch = order[start : start + _COMMITS_AT_ONCE]
            is_whole &= read_edits(objects, {commit_id: found[commit_id] for commit_id, _ in batch})
            for commit_id, landing in batch:
                self._push(commit_id, found.pop(commit_id), self.commit_numbers.get(landing, len(self.commit_ids)))
        return is_whole and revision in self.commit_numbers

    def _push(self, commit_id: str, commit: Commit, landing: int) -> None:
        path_numbers, last_edits, edit_paths = self.path_numbers, self.last_edits, self.edit_paths
        self.commit_numbers[commit_id] = len(self.commit_ids)
        self.commit_ids.append(commit_id)
        self.first_parents.append(_first_parent(commit))
        self.times.append(commit.time)
        self.landings.append(landing)
        self.merges.append(len(commit.parents) > 1)
        ids: list[str] = []
        written = {stand_in: digits for digits, stand_in in self._stand_ins.items()}
        # Backwards, so that reading from the newest edit goes through a commit in the order of its paths.
        for edit in reversed(commit.edits):
            path = path_numbers.setdefault(edit.path, len(last_edits))
            if path == len(last_edits):
                self.paths.append(edit.path)
                last_edits.append(NONE)
            self.earlier_edits.append(last_edits[path])
            last_edits[path] = len(edit_paths)
            edit_paths.append(path)
            ids += written.get(edit.old, edit.old), written.get(edit.new, edit.new)
        self.blobs += bytes.fromhex("".join(ids))
        self.ends.append(len(edit_paths))
        self.unsaved += 1

    def _pop_to(self, length: int) -> None:
        edits = self.start_of(length)
        del self.blobs[edits * self._digits :]
        while len(self.edit_paths) > edits:
            self.last_edits[self.edit_paths.pop()] = self.earlier_edits.pop()
        while self.last_edits and self.last_edits[-1] == NONE:
            del self.path_numbers[self.paths[-1]], self.paths[-1], self.last_edits[-1]
        for commit_id in self.commit_ids[length:]:
            del self.commit_numbers[commit_id]
        for column in (self.commit_ids, self.first_parents, self.times, self.landings, self.merges, self.ends):
            del column[length:]


def _since(base: str, revision: str) -> list[str]:
    return [revision, f"^{base}"] if base else [revision]


def _first_parent(commit: Commit | None) -> str:
    return commit.parents[0] if commit and commit.parents else ""


def _groups(revision: str, commits: dict[str, Commit]) -> list[list[str]]:
    """Each commit of the first-parent line with those that it merges, of which the merges count as the oldest."""
    line = []
    while revision in commits:
        line.append(revision)
        revision = _first_parent(commits[revision])
    seen: set[str] = set()
    groups = []
    for landing in reversed(line):
        merged = ancestors(commits[landing].parents[1:], commits, seen)
        seen.add(landing)
        merged.sort(key=lambda side: len(commits[side].parents) < 2)
        groups.append([landing, *merged])
    return groups


def ancestors(tips: Iterable[str], commits: dict[str, Commit], seen: set[str]) -> list[str]:
    """Those among `commits` and not yet in `seen`, which gains them. Parents come before their children."""
    found = []
    pending = [(tip, False) for tip in tips]
    while pending:
        commit_id, parents_done = pending.pop()
        if parents_done:
            found.append(commit_id)
        elif commit_id not in seen and commit_id in commits:
            seen.add(commit_id)
            pending.append((commit_id, True))
            pending.extend((parent, False) for parent in commits[commit_id].parents)
    return found
