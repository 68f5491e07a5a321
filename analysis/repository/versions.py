"""Choose the earlier versions of files in which to search for names."""

from collections import defaultdict
from itertools import chain

from msgspec import Struct

from analysis.repository.edits import edit_key
from analysis.repository.files import Files
from analysis.repository.history import History
from analysis.repository.objects import MAX_BLOB_BYTES
from analysis.repository.roles import Role, is_borrowed, role_of

MAX_DATA_BYTES = 512 << 10
"""A configuration or text file past this size is data, and is not searched for names."""
MAX_HISTORY_BYTES = 384 << 20

_ALWAYS_RECENT_BYTES = 48 << 20
_RECENT_SECONDS = 2 * 365 * 86_400


class EarlierVersions(Struct):
    """The edits that replaced them, by `edit_key` and file by file.

    `distant` ones are only searched before saying that something never existed.
    """

    recent: list[str] = []
    distant: list[str] = []
    has_gaps: bool = False
    """Whether the clone lacks some of the recent ones."""
    is_whole: bool = True


def size_limit(role: Role) -> int:
    return MAX_BLOB_BYTES if role in (Role.SOURCE, Role.UNSUPPORTED) else MAX_DATA_BYTES


def earlier_versions(history: History, files: Files, revision: str) -> EarlierVersions:
    last_edits = {
        blob: edits[0]
        for blob, edits in history.superseded.items()
        if len(blob) > 1 and not is_borrowed(path := edits[0][1].path) and role_of(path) is not Role.INERT
    }
    sizes = files.sizes(last_edits)
    horizon = history.time_of(revision) - _RECENT_SECONDS if history.complete else 0
    versions, total = EarlierVersions(), 0
    recent: dict[str, dict[str, None]] = defaultdict(dict)
    distant: dict[str, dict[str, None]] = defaultdict(dict)
    for blob, (commit, edit) in last_edits.items():
        role, size = role_of(edit.path), sizes.get(blob)
        is_recent = total <= _ALWAYS_RECENT_BYTES or history.time_of(commit) > horizon
        if size is None or size > size_limit(role):
            versions.is_whole &= role is not Role.SOURCE
            versions.has_gaps |= size is None and role is Role.SOURCE and is_recent
        elif (total := total + size) > MAX_HISTORY_BYTES:
            versions.is_whole = False
            break
        else:
            keys = (recent if is_recent else distant)[edit.path]
            for _, each in history.superseded[blob]:
                keys[edit_key(blob, each.new)] = None
    versions.recent, versions.distant = ([*chain.from_iterable(by_path.values())] for by_path in (recent, distant))
    return versions
