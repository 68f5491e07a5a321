"""Ask git for commits and for what each one changed."""

import re
from collections.abc import Iterable, Sequence
from sys import intern
from threading import Thread

from msgspec import Struct

from analysis.repository.objects import GitObjects, decode_path
from analysis.repository.tree import SUBMODULE_MODE, SYMLINK_MODE

NOT_A_BLOB = "-"
"""Stands for the blob id of a symbolic link or a submodule."""

_BLOB_BY_MODE = {"000000": "", SYMLINK_MODE: NOT_A_BLOB, SUBMODULE_MODE: NOT_A_BLOB}
_DIFF = ("diff-tree", "--stdin", "-r", "-z", "--root", "--raw", "--no-abbrev", "--no-renames")
# The last may be cut short.
_ROW = re.compile(r":(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0|(\w+)\0|.+", re.DOTALL)
_COMMITS_WORTH_A_CORE = 500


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


def list_commits(objects: GitObjects, revisions: Iterable[str], *options: str) -> tuple[dict[str, Commit], bool]:
    """Newest first and without their edits, and whether git could read them all. Unknown ones are passed over."""
    request = "".join(f"{revision}\n" for revision in revisions).encode()
    done = objects.run("rev-list", "--ignore-missing", "--timestamp", "--parents", *options, "--stdin", stdin=request)
    rows = map(str.split, done.stdout.decode().splitlines())
    return {row[1]: Commit(tuple(row[2:]), int(row[0]), []) for row in rows}, done.returncode == 0


def read_edits(objects: GitObjects, commits: dict[str, Commit]) -> bool:
    """Fills in their edits, up to the first tree that git cannot read. Says whether there was none."""
    questions = [" ".join((commit_id, *commit.parents[:1])) + "\n" for commit_id, commit in commits.items()]
    if not questions:
        return True
    outcomes: list[bool] = []

    def read(part: Sequence[str]) -> None:
        done = objects.run(*_DIFF, "--ignore-submodules=none", stdin="".join(part).encode())
        _fill_in(commits, done.stdout)
        outcomes.append(done.returncode == 0)

    if len(questions) < _COMMITS_WORTH_A_CORE:
        read(questions)
        return outcomes == [True]
    middle = len(questions) // 2
    other = Thread(target=read, args=(questions[middle:],))
    other.start()
    try:
        read(questions[:middle])
    finally:
        other.join()
    return outcomes == [True, True]


def _fill_in(commits: dict[str, Commit], output: bytes) -> None:
    edits: list[Edit] = []
    ids: dict[str, str] = {}  # each stands in two edits, and in more where branches repeat each other
    for row in _ROW.finditer(decode_path(output)):
        old_mode, new_mode, old, new, path, commit_id = row.groups()
        if commit_id:
            edits = commits[commit_id].edits
        elif path:
            old, new = ids.setdefault(old, old), ids.setdefault(new, new)
            edits.append(Edit(intern(path), _BLOB_BY_MODE.get(old_mode, old), _BLOB_BY_MODE.get(new_mode, new)))
