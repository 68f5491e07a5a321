"""Walk commits and what each one changed, asking git only for those that the cache lacks."""

import hashlib
from collections.abc import Collection

import msgspec
from msgspec import Struct

from analysis.inputs import Cache
from analysis.kept import Kept
from analysis.repository.objects import GitObjects, decode_path
from analysis.repository.tree import SUBMODULE_MODE, SYMLINK_MODE

NOT_A_BLOB = "-"
"""Stands for the blob id of a symbolic link or a submodule."""

_MAX_REMEMBERED_TIPS = 64
_MAX_UNSAVED_COMMITS = 50


class Edit(Struct, array_like=True, gc=False):
    """One file's blob ids before and after a commit; empty where it did not exist."""

    path: str
    old: str
    new: str


class Commit(Struct, array_like=True, gc=False):
    """`edits` are against the first parent, so that what a merge itself deletes is seen."""

    parents: tuple[str, ...]
    time: int
    edits: list[Edit]


class _Walked(Struct):
    """`commits` holds every ancestor of `tips`."""

    tips: list[str] = []
    commits: dict[str, Commit] = {}
    unsaved: int = 0


class CommitStore:
    """`complete` turns false when git could not read a commit or a tree that was asked for."""

    def __init__(self, objects: GitObjects, cache: Cache, kept: Kept, repository_identity: str) -> None:
        self._objects = objects
        self._cache = cache
        self._key = "commits:1:" + hashlib.sha256(repository_identity.encode() + objects.shallow_boundary).hexdigest()
        self._kept = kept
        walks: dict[str, _Walked] = kept.answers["walks"]
        self._is_in_memory = self._key in walks
        if not self._is_in_memory:
            stored = cache.get_many([self._key]).get(self._key)
            walks[self._key] = msgspec.msgpack.decode(stored, type=_Walked) if stored else _Walked()
        self._walked = walks[self._key]
        self.commits = self._walked.commits
        self.complete = True

    def walk(self, tips: Collection[str]) -> None:
        """Add every ancestor of `tips` to `commits`."""
        new_tips = sorted({tip for tip in tips if tip not in self.commits})
        if not new_tips:
            return
        request = "".join([f"{tip}\n" for tip in new_tips] + [f"^{tip}\n" for tip in self._walked.tips])
        listing = self._objects.run(
            "rev-list", "--ignore-missing", "--timestamp", "--parents", "--stdin", stdin=request.encode(), check=False
        )
        found = {}
        for row in listing.stdout.decode().splitlines():
            time, commit_id, *parents = row.split()
            if commit_id not in self.commits:
                found[commit_id] = Commit(tuple(parents), int(time), [])
        self.complete &= self._read_edits(found) and listing.returncode == 0
        self.commits.update(found)
        self._kept.is_sound &= self.complete
        if self.complete:
            tips_now = [tip for tip in new_tips if tip in found] + self._walked.tips
            self._walked.tips = tips_now[:_MAX_REMEMBERED_TIPS]
            self._walked.unsaved += len(found)
            # All of history is written at once, which a server need not do for every commit.
            if not self._is_in_memory or self._walked.unsaved > _MAX_UNSAVED_COMMITS:
                self._walked.unsaved = 0
                self._cache.put_many({self._key: msgspec.msgpack.encode(self._walked)})

    def _read_edits(self, commits: dict[str, Commit]) -> bool:
        request = "".join(" ".join((commit_id, *commit.parents[:1])) + "\n" for commit_id, commit in commits.items())
        done = self._objects.run(
            *("diff-tree", "--stdin", "-r", "-z", "--root", "--raw", "--no-abbrev", "--no-renames"),
            "--ignore-submodules=none",
            stdin=request.encode(),
            check=False,
        )
        fields = iter(decode_path(done.stdout).split("\0")[:-1])
        edits: list[Edit] = []
        for field in fields:
            if field[0] != ":":
                edits = commits[field].edits
            elif path := next(fields, None):
                old_mode, new_mode, old, new, _ = field[1:].split()
                edits.append(Edit(path, _BLOB_BY_MODE.get(old_mode, old), _BLOB_BY_MODE.get(new_mode, new)))
        return done.returncode == 0


_BLOB_BY_MODE = {"000000": "", SYMLINK_MODE: NOT_A_BLOB, SUBMODULE_MODE: NOT_A_BLOB}
