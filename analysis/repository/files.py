"""The content and parsed facts of blobs, each fetched at most once."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import msgspec

from analysis.facts import FileFacts
from analysis.inputs import Services
from analysis.languages.registry import facts_version, language_of
from analysis.repository.declaring import Odds, declarations, odds_of_defining
from analysis.repository.objects import GitObjects

MAX_PARSED_BYTES = 4 << 20
_KEPT_BYTES = 96 << 20
_decode_facts = msgspec.msgpack.Decoder(FileFacts).decode


class File(NamedTuple):
    """One version of a file."""

    path: str
    blob: str


class Files:
    """`unparsed` says why each blob that has no facts has none."""

    def __init__(self, objects: GitObjects, uncommitted: dict[str, bytes], services: Services) -> None:
        self._objects = objects
        self._uncommitted = uncommitted
        self._services = services
        self._contents: dict[str, bytes] = {}
        self._kept_bytes = 0
        self._facts: dict[str, FileFacts | None] = {}
        self.unparsed: dict[str, str] = {}
        self.odds_of_defining = cache(self._odds_of_defining)
        self.declarations = lru_cache(maxsize=1 << 16)(self._declarations)
        self.lines = lru_cache(maxsize=512)(self._lines)

    def content(self, blob: str) -> bytes:
        """Empty where the blob cannot be read."""
        if blob in self._uncommitted:
            return self._uncommitted[blob]
        if blob not in self._contents:
            self._keep(blob, (self._objects.read(blob) if len(blob) > 1 else None) or b"")
        return self._contents[blob]

    def text(self, blob: str) -> str:
        return self.content(blob).decode("utf-8-sig", errors="replace")

    def stream(self, blobs: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """What is read stays in memory while there is room, since some of it is wanted again soon."""
        at_hand = {blob: self.content(blob) for blob in blobs if blob in self._uncommitted or blob in self._contents}
        yield from at_hand.items()
        for blob, content in self._objects.read_many([blob for blob in blobs if blob not in at_hand]):
            if self._kept_bytes < _KEPT_BYTES * 3 // 4:
                self._keep(blob, content)
            yield blob, content

    def load(self, blobs: Collection[str]) -> None:
        """Read ahead: one stream is much quicker than a request for each blob."""
        deque(self.stream(blobs), maxlen=0)

    def sizes(self, blobs: Collection[str]) -> dict[str, int]:
        """Blobs that are absent are left out."""
        uncommitted = {blob: len(self._uncommitted[blob]) for blob in blobs if blob in self._uncommitted}
        return self._objects.sizes([blob for blob in blobs if blob not in uncommitted]) | uncommitted

    def _keep(self, blob: str, content: bytes) -> None:
        if self._kept_bytes > _KEPT_BYTES:
            self._contents.clear()
            self._kept_bytes = 0
        self._contents[blob] = content
        self._kept_bytes += len(content)

    def _lines(self, blob: str) -> list[bytes]:
        """Stripped, so that indentation and line endings never tell two lines apart."""
        return [line.strip() for line in self.content(blob).split(b"\n")]

    def _odds_of_defining(self, name: str, blob: str) -> Odds | None:
        return odds_of_defining(name, self.content(blob))

    def _declarations(self, name: str, blob: str, in_detail: bool) -> Counter[bytes]:
        return declarations(name, self.content(blob), in_detail)

    def facts(self, file: File) -> FileFacts | None:
        key = facts_key(file)
        if key and key not in self._facts:
            self.parse([file])
        return self._facts.get(key)

    def parse(self, files: Iterable[File]) -> None:
        """Get the facts of many files at once, on all cores."""
        wanted = {key: file for file in files if (key := facts_key(file)) and key not in self._facts}
        if not wanted:
            return
        for key, stored in self._services.cache.get_many(wanted).items():
            self._facts[key] = _decode_facts(stored)
        self._services.progress(len(wanted))
        sources = {}
        for key, file in wanted.items():
            if key not in self._facts:
                self._facts[key] = None
                content = self.content(file.blob)
                if reason := self._objects.unreadable.get(file.blob) or _why_unparsable(content):
                    self.unparsed[file.blob] = reason
                else:
                    sources[key] = (language_of(file.path) or "", content)
        fresh = {}
        for key, facts in zip(sources, self._services.parser.parse_many(list(sources.values())), strict=True):
            if isinstance(facts, str):
                self.unparsed[wanted[key].blob] = facts
            else:
                self._facts[key] = facts
                fresh[key] = msgspec.msgpack.encode(facts)
        if fresh:
            self._services.cache.put_many(fresh)

    def forget(self) -> None:
        self._facts.clear()
        self._contents.clear()
        self._kept_bytes = 0


def facts_key(file: File) -> str:
    """Empty where no parser reads the file."""
    language = language_of(file.path)
    return f"facts:{language}:{facts_version(language)}:{file.blob}" if language else ""


def _why_unparsable(content: bytes) -> str | None:
    if len(content) > MAX_PARSED_BYTES:
        return "too_large"
    if content.startswith(b"version https://git-lfs"):
        return "lfs_pointer"
    return "binary" if is_binary(content) else None


def is_binary(content: bytes) -> bool:
    return content.find(b"\0", 0, 8000) >= 0
