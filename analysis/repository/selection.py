"""Which of a revision's files are searched, and in what order."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from analysis.inputs import Limits
from analysis.kept import Kept
from analysis.repository.files import File, Files
from analysis.repository.objects import TOO_LARGE, GitObjects
from analysis.repository.past import size_limit
from analysis.repository.roles import PROGRAM_ROLES, Role, prominence, role_of
from analysis.repository.tree import Tree

_ROLES = tuple(Role)


class Selection(NamedTuple):
    searchable: dict[str, list[File]]
    """By blob, the most prominent first."""
    unread: dict[str, str]
    absent: list[str]


def select_files(tree: Tree, limits: Limits, files: Files, objects: GitObjects, kept: Kept) -> Selection:
    blobs = tree.blobs
    standings = kept.by_path(_standing, blobs)
    paths = sorted(path for path in blobs if _role(standings[path]) is not Role.INERT)
    sizes = files.sizes(set(map(blobs.__getitem__, paths)))
    # Among equals the shortest comes first, since it is the quickest to parse.
    paths.sort(key=lambda path: (standings[path] // len(_ROLES), size_class(sizes.get(blobs[path], 0))))
    searchable: dict[str, list[File]] = defaultdict(list)
    unread = {path: reason for path, reason in tree.opaque.items() if _is_unread_source(path, reason)}
    absent = []
    count = total = 0
    for path in paths:
        blob, role = blobs[path], _role(standings[path])
        size = sizes.get(blob)
        if size is None or size > size_limit(role):
            if size is None:
                absent.append(path)
            if role in PROGRAM_ROLES:
                unread[path] = objects.unreadable[blob] if size is None else TOO_LARGE
        elif count >= limits.max_files or total + size > limits.max_bytes:
            unread[path] = "max_files" if count >= limits.max_files else "max_bytes"
        else:
            count, total = count + 1, total + size
            searchable[blob].append(File(path, blob))
    return Selection(searchable, unread, absent)


def unsupported_among(paths: Collection[str], kept: Kept) -> list[str]:
    standings = kept.by_path(_standing, paths)
    return [path for path in paths if _role(standings[path]) is Role.UNSUPPORTED]


def _standing(path: str) -> int:
    """Its prominence and then its role, as one number."""
    is_borrowed, is_no_source, is_test, _ = prominence(path)
    return (4 * is_borrowed + 2 * is_no_source + is_test) * len(_ROLES) + _ROLES.index(role_of(path))


def _role(standing: int) -> Role:
    return _ROLES[standing % len(_ROLES)]


def size_class(size: int) -> int:
    """Rounded to three binary digits, so that an edit seldom changes which of two files comes first."""
    dropped = max(size.bit_length() - 3, 0)
    return size >> dropped << dropped


def _is_unread_source(path: str, reason: str) -> bool:
    return role_of(path) is Role.SOURCE and reason not in ("symlink", "submodule")
