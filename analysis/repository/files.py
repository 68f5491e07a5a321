"""The content and parsed facts of blobs, each fetched at most once."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import msgspec

from analysis.facts import FileFacts
from analysis.inputs import Services
from analysis.kept import Kept, kept
from analysis.languages.registry import facts_version, language_of
from analysis.repository.declaring import Odds, declarations, odds_of_defining
from analysis.repository.objects import GitObjects
from analysis.repository.words import holds_word

MAX_PARSED_BYTES = 4 << 20
_HELD_BYTES = 48 << 20
_decode_facts = msgspec.msgpack.Decoder(FileFacts).decode


class File(NamedTuple):
    """One version of a file."""

    path: str
    blob: str


class Files:
    def __init__(self, objects: GitObjects, uncommitted: dict[str, bytes], services: Services, kept: Kept) -> None:
        self.kept = kept
        self._objects = objects
        self._uncommitted = uncommitted
        self._services = services
        self._contents = kept.contents
        self._facts: dict[str, FileFacts | str] = kept.answers["facts"]
        self._sizes: dict[str, int] = kept.answers["sizes"]
        self._read_ahead: dict[str, bytes] = {}
        self._read_ahead_bytes = 0
        self.lines = lru_cache(maxsize=512)(self._lines)

    def content(self, blob: str) -> bytes:
        """Empty where the blob cannot be read."""
        content = self._contents.get(blob)
        if content is None:
            if blob in self._uncommitted or len(blob) < 2:
                return self._uncommitted.get(blob, b"")
            if self.kept.content_bytes > _HELD_BYTES:
                self.kept.forget_contents()
            content = self._contents[blob] = self._read_ahead.pop(blob, b"") or self._objects.read(blob) or b""
            self.kept.content_bytes += len(content)
        return content

    def text(self, blob: str) -> str:
        return self.content(blob).decode("utf-8-sig", errors="replace")

    def stream(self, blobs: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """In order. What is read stays at hand while there is room, since some of it is wanted again soon."""
        places = self._uncommitted, self._contents, self._read_ahead
        at_hand = {blob: place[blob] for place in places if place for blob in blobs if blob in place}
        from_git = self._objects.read_many([blob for blob in blobs if blob not in at_hand])
        for blob in blobs:
            content = at_hand.get(blob)
            if content is None and (content := next(from_git)) and self._read_ahead_bytes < _HELD_BYTES:
                self._read_ahead[blob] = content
                self._read_ahead_bytes += len(content)
            yield blob, content or b""

    def load(self, blobs: Collection[str]) -> None:
        """Read ahead: one stream is much quicker than a request for each blob."""
        deque(self.stream(blobs), maxlen=0)

    def were_readable(self, blobs: Iterable[str]) -> bool:
        return self._objects.unreadable.keys().isdisjoint(blobs)

    def sizes(self, blobs: Collection[str]) -> dict[str, int]:
        """Blobs that are absent are left out."""
        known = self._sizes
        known |= self._objects.sizes([blob for blob in blobs if blob not in known and blob not in self._uncommitted])
        uncommitted = {blob: len(content) for blob, content in self._uncommitted.items()}
        return known | uncommitted if uncommitted else known

    def _lines(self, blob: str) -> list[bytes]:
        """Stripped, so that indentation and line endings never tell two lines apart."""
        return list(map(bytes.strip, self.content(blob).split(b"\n")))

    @kept
    def holds_word(self, name: str, blob: str) -> bool:
        return holds_word(name.encode(), self.content(blob))

    @kept
    def odds_of_defining(self, name: str, blob: str) -> Odds | None:
        return odds_of_defining(name, self.content(blob))

    @kept
    def declarations(self, name: str, blob: str, in_detail: bool) -> Counter[bytes]:
        return declarations(name, self.content(blob), in_detail)

    def facts(self, file: File) -> FileFacts | None:
        found = self._facts_or_reason(file)
        return None if isinstance(found, str) else found

    def why_unparsed(self, file: File) -> str | None:
        """For a file that a parser should have read."""
        found = self._facts_or_reason(file)
        return found if isinstance(found, str) else None

    def _facts_or_reason(self, file: File) -> FileFacts | str | None:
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
        fresh = self.run_parser({key: file for key, file in wanted.items() if key not in self._facts})
        self._facts |= fresh
        parsed = {key: msgspec.msgpack.encode(facts) for key, facts in fresh.items() if not isinstance(facts, str)}
        self._services.cache.put_many(parsed)

    def run_parser(self, files: Mapping[str, File], *, outline_only: bool = False) -> dict[str, FileFacts | str]:
        """Under each key, the file's facts or why there are none. No cache is asked."""
        answers: dict[str, FileFacts | str] = {}
        sources = {}
        for key, file in files.items():
            content = self.content(file.blob)
            if reason := self._objects.unreadable.get(file.blob) or _why_unparsable(content):
                answers[key] = reason
            else:
                sources[key] = (language_of(file.path) or "", content, outline_only)
        parsed = self._services.parser.parse_many(list(sources.values())) if sources else []
        self.kept.is_sound &= not any(isinstance(facts, str) for facts in parsed)
        return answers | dict(zip(sources, parsed, strict=True))

    def forget_read_ahead(self) -> None:
        self._read_ahead.clear()
        self._read_ahead_bytes = 0


def facts_key(file: File) -> str:
    """Empty where no parser reads the file."""
    prefix = _facts_prefix(file.path)
    return prefix and prefix + file.blob


@lru_cache(maxsize=1 << 16)
def _facts_prefix(path: str) -> str:
    language = language_of(path)
    return f"facts:{language}:{facts_version(language)}:" if language else ""


def _why_unparsable(content: bytes) -> str | None:
    if len(content) > MAX_PARSED_BYTES:
        return "too_large"
    if content.startswith(b"version https://git-lfs"):
        return "lfs_pointer"
    return "binary" if is_binary(content) else None


def is_binary(content: bytes) -> bool:
    return content.find(b"\0", 0, 8000) >= 0
