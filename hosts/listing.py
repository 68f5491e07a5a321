"""List the documents in one store from names and `stat` alone."""

import os
import time
from dataclasses import dataclass, field
from hashlib import sha256
from json.encoder import encode_basestring
from stat import S_ISREG

from hosts.contract import Store
from hosts.files import SymbolicLinkError, open_folder, printable
from stilltrue.documents import Document, DocumentProvenance

MAX_DEPTH = 8
MAX_ENTRIES = 10_000

_INSTRUCTIONS = frozenset({"agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "qwen.md"})
_NEVER_ENTERED = frozenset({"agent-memory", "agent-memory-local", "__pycache__", "node_modules"})
_LAST_SECOND = 253_402_300_799  # of the year 9999


def identifier(*parts: str) -> str:
    """The SHA-256 of the parts as a compact JSON array."""
    return sha256(f"[{','.join(map(encode_basestring, parts))}]".encode(errors="replace")).hexdigest()


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds if 0 <= seconds <= _LAST_SECOND else 0))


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
        entries = {}
        with os.scandir(folder) as scan:
            for entry in scan:
                if not self._entries_left:
                    self._listing.gaps.add("entry_limit")
                    break
                self._entries_left -= 1
                name = entry.name
                if not name.isascii() and printable(name) != name:
                    self._listing.gaps.add("name_not_utf8")
                elif name[0] != ".":
                    entries[name] = entry
        root = printable(f"{self._store.root}/")
        self._listing.names[prefix] = names = tuple(sorted(entries))
        for name in names:
            entry = entries[name]
            lowered = name.lower()
            if entry.is_dir(follow_symlinks=False):
                self._add_folder(prefix + name, name)
            elif lowered.endswith(".md"):
                if lowered not in _INSTRUCTIONS:
                    self._add_file(root, prefix + name, entry)
            elif entry.is_symlink() and self._store.layout.enters(prefix + name):
                self._listing.gaps.add("symbolic_link")

    def _add_folder(self, path: str, name: str) -> None:
        if name in _NEVER_ENTERED or not self._store.layout.enters(path):
            return
        if path.count("/") >= MAX_DEPTH:
            self._listing.gaps.add("depth_limit")
        else:
            self._folders.append(f"{path}/")

    def _add_file(self, root: str, path: str, entry: os.DirEntry[str]) -> None:
        role = self._store.layout.role(path)
        if role is None:
            return
        try:
            status = entry.stat(follow_symlinks=False)
        except FileNotFoundError:
            return
        if not S_ISREG(status.st_mode):
            self._listing.gaps.add("symbolic_link" if entry.is_symlink() else "not_regular_file")
            self._listing.refused.append(path)
            return
        self._listing.documents.append(
            {
                "id": identifier(self._source_id, path),
                "sourceId": self._source_id,
                "nativeIdentity": {"path": root + path},
                "role": role,
                "scope": self._store.scope,
                "metadata": {"title": path, "updatedAt": timestamp(status.st_mtime), "byteSize": status.st_size},
                "provenance": self._provenance,
            }
        )
