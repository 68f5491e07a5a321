"""Which answers may differ from those that the project gave at an earlier check.

Files that come, go or change can be told apart. After a change to what cannot be read, every answer may differ.
"""

import zlib
from collections import Counter
from contextlib import closing
from hashlib import sha256

from msgspec import Struct, msgpack

from analysis import asked
from analysis.manifests import is_manifest
from analysis.repository.commits import Edit
from analysis.repository.declarations import declaration_keys, declaration_limits
from analysis.repository.edits import touched
from analysis.repository.files import is_binary
from analysis.repository.objects import GitObjects
from analysis.repository.past import size_limit
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.selection import size_class
from analysis.repository.tree import PathIndex

# After more than these, next to nothing is left untouched.
_MAX_EDITS = 200

Keys = set[int]


class State(Struct):
    """`frame` is a digest of what no key stands for, and `reach` says how far back history was searched, if it was.

    Git has no uncommitted file, so each such edit comes with its keys, or with None where it has none.
    `paths` are those of today and those that ever were, compressed.
    """

    revision: str
    frame: bytes
    reach: tuple[int, ...] | None
    other_tips: dict[str, str]
    uncommitted: list[tuple[Edit, Keys | None]]
    paths: list[bytes]


def state_of(project: Project) -> State | None:
    """None where much of history is missing: what a check then says of its gaps depends on all that it asked."""
    if not (project.has_read_history and project.knows_all_paths) or project.unread_branches:
        return None
    if len(edits := uncommitted_edits(project)) > _MAX_EDITS:
        return None
    reach = project.reach() if project.has_searched_history else None
    if project.lacks_most_history():
        return None
    keys, tips = _keys_of(edits, [], project), project.history.branches.other_tips
    paths = [zlib.compress(msgpack.encode(index.files), 1) for index in _indexes(project)]
    return State(project.pinned.revision, _frame(project), reach, tips, list(zip(edits, keys, strict=True)), paths)


def dirty_keys(then: State, project: Project) -> Keys | None:
    """None stands for all."""
    history, revision = project.history, project.pinned.revision
    log = history.log
    length = log.length_at(then.revision)
    if length is None or not project.knows_all_paths or then.frame != _frame(project):
        return None
    if history.time_of(revision) < history.time_of(then.revision):
        return None
    numbers = range(log.start_of(length), len(log.edit_paths))
    before, now = [edit for edit, _ in then.uncommitted], uncommitted_edits(project)
    same = [edit for edit in now if edit in before]
    if len(numbers) + len(now) > _MAX_EDITS:
        return None
    edits = [*map(log.edit, numbers), *(edit for edit in now if edit not in same)]
    changed = [keys for edit, keys in then.uncommitted if edit not in same] + _keys_of(edits, before, project)
    if None in changed or (then.reach and (then.reach != project.reach() or project.lacks_most_history())):
        return None
    dirty = {key for keys in changed for key in keys or ()}
    for index, paths in zip(_indexes(project), then.paths, strict=True):
        dirty |= index.keys_since(msgpack.decode(zlib.decompress(paths), type=list[str]))
    if changed:
        dirty |= {asked.ANYTHING, asked.WORK_TREE_EDITS}
    if revision != then.revision:
        dirty.add(asked.TIP)
    if then.other_tips != history.branches.other_tips or history.branches.share_commits_after(then.revision):
        dirty.add(asked.BRANCHES)
    return dirty


def _indexes(project: Project) -> tuple[PathIndex, PathIndex]:
    return project.tree.paths, project.history.paths


def _frame(project: Project) -> bytes:
    tree, pinned = project.tree, project.pinned
    paths = tree.opaque, tree.links, project.unread, project.absent, declaration_limits(project)
    return sha256(msgpack.encode((pinned.project_id, pinned.repository_identity, paths))).digest()


def uncommitted_edits(project: Project) -> list[Edit]:
    return [Edit(change.path, change.old, change.new) for change in project.history.uncommitted.values()]


def _keys_of(edits: list[Edit], others: list[Edit], project: Project) -> list[Keys | None]:
    """`others` may have had the same content as one of the `edits`."""
    owners = {(edit.path, blob) for edit in (*edits, *others) for blob in versions_of(edit)}
    owners.update([file for _, blob in owners for file in project.searchable.get(blob, ())])
    copies, uncommitted = Counter(blob for _, blob in owners), project.tree.uncommitted

    def content(blob: str) -> bytes | None:
        return uncommitted.get(blob, b"") if blob in uncommitted or len(blob) < 2 else probe.read(blob)

    def keys_of(edit: Edit) -> Keys | None:
        keys = {asked.path_key(edit.path), *map(asked.blob_key, versions_of(edit))}
        is_searched = role_of(edit.path) is not Role.INERT
        old, new = (content(blob) if is_searched or is_manifest(edit.path) else b"" for blob in (edit.old, edit.new))
        if old is None or new is None:
            return None
        keys |= declaration_keys(edit.path, old if len(edit.old) > 1 else None, new if len(edit.new) > 1 else None)
        has_copy = any(copies[blob] > 1 for blob in versions_of(edit))
        return keys | _keys_of_words(edit.path, old, new, has_copy=has_copy) if is_searched else keys

    # An object that only this reading misses must not count as a gap of the check.
    with closing(GitObjects(project.objects.git_dir)) as probe:
        return list(map(keys_of, edits))


def versions_of(edit: Edit) -> list[str]:
    return [blob for blob in (edit.old, edit.new) if len(blob) > 1]


def _keys_of_words(path: str, old: bytes, new: bytes, *, has_copy: bool) -> Keys:
    """Where the file changes its place among those with a word, all of its words count."""
    standings = {(size_class(len(each)), len(each) > size_limit(role_of(path)), is_binary(each)) for each in (old, new)}
    edit = touched(old, new)
    is_plain = old and new and len(standings) == 1 and not has_copy and not is_binary(old)
    words = set(asked.WORD.findall(b"\n".join((edit.dropped, edit.added) if is_plain else (old, new))))
    return {*map(asked.word_key, words), *map(asked.nearby_key, set(asked.WORD.findall(edit.near)))}
