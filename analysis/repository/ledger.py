"""What is known of one repository's objects, kept on disk for as long as the repository could tell it again.

Entries belong to an *epoch*. It lasts while the repository only gains objects, and ends when one is lost or damaged,
when one that was found absent arrives, or when the analyser changes. So an entry never knows more, or less, than git.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import closing
from typing import Any, TypeVar, cast

from msgspec import Struct, msgpack

from analysis.inputs import Cache
from analysis.kept import Kept
from analysis.repository.objects import MISSING, TOO_LARGE, GitObjects, algorithm_of
from analysis.repository.store_state import (
    Listing,
    common_dir,
    is_intact_pack,
    list_store,
    loose_object_at,
    signature_of,
)

T = TypeVar("T")


class _Head(Struct):
    epoch: bytes = b""
    terms: tuple[str, bytes] = ("", b"")
    """The analyser and the shallow boundary."""
    signature: bytes = b""


class Ledger:
    """Nothing is written until `close`, and nothing at all of a repository that turned out to be damaged.

    `keeps_unused` is for a task that takes findings over: what it does not ask for is still needed.
    """

    def __init__(self, cache: Cache, objects: GitObjects, analyser: str, revision: str) -> None:
        self.keeps_unused = False
        self._cache = cache
        self._objects = objects
        self._prefix = f"ledger:{hashlib.sha256(os.fsencode(common_dir(objects.git_dir))).hexdigest()[:32]}:"
        self._unwritten: dict[str, Callable[[], object]] = {}
        self._loaded: dict[str, Any] = {}
        self._sizes: dict[str, int] = {}
        listing, boundary = list_store(objects.git_dir), objects.shallow_boundary
        stored = self._get("head")
        last = msgpack.decode(stored, type=_Head) if stored else _Head()
        self.epoch = last.epoch
        terms, signature = (analyser, hashlib.sha256(boundary).digest()), signature_of(listing, boundary)
        self.is_new = last.terms != terms or not (
            last.signature == signature or self._has_only_grown(listing, algorithm_of(revision))
        )
        if self.is_new:
            self.epoch = os.urandom(16)
            self._unwritten["absent"] = list
        self._head = _Head(self.epoch, terms, signature)
        if self._head != last:
            self._unwritten["listing"] = lambda: listing

    def _has_only_grown(self, listing: Listing, algorithm: str) -> bool:
        """Git touches a file when it is asked to store its object again, and gathers loose objects into packs."""
        before, absent = self.read("listing", Listing), self.read("absent", list[str])
        if before is None or absent is None:
            return False
        changed = {path: loose_object_at(path) for path, status in before.items() if listing.get(path) != status}
        if not all(loose or is_intact_pack(path, algorithm) for path, loose in changed.items()):
            return False
        with closing(GitObjects(self._objects.git_dir)) as probe:
            if moved := list(filter(None, changed.values())):
                read = sum(content is not None for content in probe.read_many(moved))
                if read + list(probe.unreadable.values()).count(TOO_LARGE) < len(moved):
                    return False
            return not (absent and probe.sizes(absent))

    def serve(self, kept: Kept) -> None:
        """What is loaded stays with `kept`, so that a later task need not decode it again."""
        self._loaded, self._sizes, kept.disk = kept.answers["ledger entries"], kept.entry_bytes, self

    def load(self, name: str, kind: Any, new: Callable[[], T]) -> T:
        """The one instance of an entry. Whoever changes it calls `save`."""
        if name not in self._loaded:
            found = self.read(name, kind)
            self._loaded[name] = new() if found is None else found
        return cast(T, self._loaded[name])

    def save(self, name: str, value: Callable[[], object] | None = None) -> None:
        """`value` gives what to write in place of the loaded entry."""
        self._unwritten[name] = value or (lambda: self._loaded[name])

    def forget(self, name: str) -> None:
        """Leave on disk what was there."""
        self._unwritten.pop(name, None)
        self._loaded.pop(name, None)

    def close(self) -> None:
        if self._objects.damaged:
            self._cache.put_many({self._prefix + "head": msgpack.encode(_Head())})
            return
        if met := {object_id for object_id, reason in self._objects.unreadable.items() if reason == MISSING}:
            known = [] if self.is_new else self.read("absent", list[str])
            if known is None:
                return
            if not met.issubset(known):
                self._unwritten["absent"] = lambda: sorted(met.union(known))
        if "listing" in self._unwritten:
            self._cache.put_many({self._prefix + "head": msgpack.encode(self._head)})
        while self._unwritten:
            name, value = self._unwritten.popitem()
            encoded = self.epoch + msgpack.encode(value())
            self._sizes[name] = len(encoded)
            self._cache.put_many({self._prefix + name: encoded})

    def _get(self, name: str) -> bytes:
        return self._cache.get_many([self._prefix + name]).get(self._prefix + name, b"")

    def read(self, name: str, kind: Any) -> Any:
        """None where this epoch has no such entry."""
        stored = self._get(name)
        self._sizes[name] = len(stored)
        is_current = self.epoch and stored.startswith(self.epoch)
        return msgpack.decode(memoryview(stored)[len(self.epoch) :], type=kind) if is_current else None
