"""List the documents in one store from names and `stat` alone."""

import os
import time
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from itertools import islice
from stat import S_ISDIR, S_ISLNK, S_ISREG

from msgspec.json import encode

from hosts.contract import Store
from hosts.files import SymbolicLinkError, open_folder, printable
from stilltrue.documents import Document, DocumentProvenance

MAX_DEPTH = 8
MAX_ENTRIES = 10_000

_INSTRUCTIONS = frozenset({"agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "qwen.md"})
_NEVER_ENTERED = frozenset({"agent-memory", "agent-memory-local", "__pycache__", "node_modules"})
_LAST_SECOND = 253_402_300_799  # of the year 9999
_TWO_DIGITS = [f"{number:02}" for number in range(60)]


def identifier(*parts: str) -> str:
    """The SHA-256 of the parts as a compact JSON array."""
    return sha256(encode(parts)).hexdigest()


def timestamp(seconds: float) -> str:
    """In RFC 3339. Formatting each file's time whole would cost half as much as its `stat`."""
    whole = int(seconds) if 0 <= seconds <= _LAST_SECOND else 0
    hour, minute, second = _TWO_DIGITS[whole // 3600 % 24], _TWO_DIGITS[whole // 60 % 60], _TWO_DIGITS[whole % 60]
    return f"{_day(whole // 86_400)}T{hour}:{minute}:{second}Z"


@lru_cache(maxsize=4096)
def _day(days: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(days * 86_400))


@dataclass
class Listing:
    """`gaps` holds why it may be incomplete, and `refused` the links and special files named like documents.

    `names` has everything visible in each folder, under the folder's path with a final slash.
    """

    documents: list[Document] = field(default_factory=list)
    gaps: set[str] = field(default_factory=set)
    refused: list[str] = field(default_factory=list)
    names: dict[str, tuple[str, ...]] = field(default_factory=dict)


def list_store(store: Store, host: str, source_id: str) -> Listing:
    """Raises OSError if the root itself cannot be opened. Shallow documents come first, so a limit spares them."""
    anchor = store.anchor or store.root
    with open_folder(anchor, store.root.relative_to(anchor).parts) as root:
        return _Walk(store, host, source_id).run(root)


class _Walk:
    def __init__(self, store: Store, host: str, source_id: str) -> None:
        self._store = store
        self._source_id = source_id
        self._provenance = DocumentProvenance(host=host, sourceKind="native-memory", observedAt=timestamp(time.time()))
        self._listing = Listing()
        self._folders = [""]
        self._entries_left = MAX_ENTRIES

    def run(self, root: int) -> Listing:
        for prefix in self._folders:
            try:
                with open_folder(root, prefix.split("/")[:-1]) as folder:
                    self._visit(folder, prefix)
            except SymbolicLinkError:
                self._listing.gaps.add("symbolic_link")
            except FileNotFoundError:
                pass
            except OSError:
                self._listing.gaps.add("unreadable")
            if "entry_limit" in self._listing.gaps:
                break
        return self._listing

    def _visit(self, folder: int, prefix: str) -> None:
        root, source_id, store = printable(f"{self._store.root}/"), self._source_id, self._store
        self._listing.names[prefix] = names = self._names_in(folder)
        for name in names:
            try:
                status = os.lstat(name, dir_fd=folder)
            except FileNotFoundError:
                continue
            path, lowered = prefix + name, name.lower()
            is_document = lowered[-3:] == ".md" and (lowered not in _INSTRUCTIONS or store.layout.holds_instructions)
            role = store.layout.role(path) if is_document else None
            if not S_ISREG(status.st_mode):
                self._add_other(path, status.st_mode, named_like_document=role is not None)
            elif role:
                document: Document = {
                    "id": identifier(source_id, path),
                    "sourceId": source_id,
                    "nativeIdentity": {"path": root + path},
                    "role": role,
                    "scope": store.scope,
                    "metadata": {"title": path, "updatedAt": timestamp(status.st_mtime), "byteSize": status.st_size},
                    "provenance": self._provenance,
                }
                self._listing.documents.append(document)

    def _names_in(self, folder: int) -> tuple[str, ...]:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in islice(entries, self._entries_left)]
            if next(entries, None):
                self._listing.gaps.add("entry_limit")
        self._entries_left -= len(names)
        visible = [name for name in names if name[0] != "."]
        legible = [name for name in visible if name.isascii() or printable(name) == name]
        if len(legible) < len(visible):
            self._listing.gaps.add("name_not_utf8")
        return tuple(sorted(legible))

    def _add_other(self, path: str, mode: int, *, named_like_document: bool) -> None:
        enters = path.rpartition("/")[2] not in _NEVER_ENTERED and self._store.layout.enters(path)
        if S_ISDIR(mode):
            if enters and path.count("/") >= MAX_DEPTH:
                self._listing.gaps.add("depth_limit")
            elif enters:
                self._folders.append(f"{path}/")
        elif named_like_document:
            self._listing.gaps.add("symbolic_link" if S_ISLNK(mode) else "not_regular_file")
            self._listing.refused.append(path)
        elif enters and S_ISLNK(mode) and not path.lower().endswith(".md"):
            self._listing.gaps.add("symbolic_link")
