"""The content and parsed facts of blobs, each fetched at most once."""

import zlib
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import NamedTuple

from analysis.facts import PackedFacts, packed
from analysis.inputs import Services
from analysis.kept import Kept, kept, stored, stored_by_lines
from analysis.languages.registry import facts_version, language_by_shebang, language_of, may_be_script
from analysis.repository.declaring import Odds, declarations, is_python, odds_of_defining
from analysis.repository.holding import HeldTexts
from analysis.repository.ledger import Ledger
from analysis.repository.objects import TOO_LARGE, GitObjects
from analysis.repository.words import holds_word

MAX_PARSED_BYTES = 4 << 20
_HELD_BYTES = 48 << 20
_RECENT_BYTES = 16 << 20
_SPLIT_BYTES = 4 << 20
# What is unpacked of them takes up to ten times as much.
_HELD_FACTS_BYTES = 4 << 20
_FILES_AT_ONCE = 200
_MAX_REMEMBERED_BLOBS = 250_000
_LASTING_REASONS = (TOO_LARGE, "lfs_pointer", "binary")


class File(NamedTuple):
    """One version of a file."""

    path: str
    blob: str


class Files:
    """`blind_spots` gains a blob each time that its content is wanted and the repository cannot give it."""

    def __init__(
        self, objects: GitObjects, uncommitted: dict[str, bytes], services: Services, kept: Kept, ledger: Ledger | None
    ) -> None:
        self.kept, self._asked = kept, kept.asked
        self.blind_spots: list[str] = []
        self._objects = objects
        self._uncommitted = uncommitted
        self._services = services
        self._ledger = ledger
        self._contents = kept.contents
        self._facts: dict[str, PackedFacts | str] = kept.answers["facts"]
        self._facts_bytes = 0
        self._failures: dict[str, str] = {}
        self.read_ahead = HeldTexts(_HELD_BYTES)
        self._lines: dict[str, list[bytes]] = {}
        self._split_bytes = 0

    def content(self, blob: str) -> bytes:
        """Empty where the blob cannot be read."""
        self._asked.append(blob)
        content = self._contents.get(blob)
        if content is None:
            if blob in self._uncommitted or len(blob) < 2:
                return self._uncommitted.get(blob, b"")
            content = self.read_ahead.get(blob) or self._objects.read(blob)
            if content is None:
                self._asked.doubts += 1
                if self._objects.unreadable[blob] != TOO_LARGE:
                    self.blind_spots.append(blob)
                return b""
            if self.kept.content_bytes > _RECENT_BYTES:
                self.kept.forget_contents()
            self._contents[blob] = content
            self.kept.content_bytes += len(content)
        return content

    def text(self, blob: str) -> str:
        return self.content(blob).decode("utf-8-sig", errors="replace")

    def stream(self, blobs: Collection[str], *, hold: bool = True) -> Iterator[tuple[str, bytes]]:
        """In order, for a search, which notes what was asked for itself.

        With `hold`, what is read stays at hand while there is room, for it is wanted again soon.
        """
        places = self._uncommitted, self._contents
        at_hand = {blob: place[blob] for place in places if place for blob in blobs if blob in place}
        held = self.read_ahead.keys() & blobs
        from_git = self._objects.read_many([blob for blob in blobs if blob not in at_hand and blob not in held])
        for blob in blobs:
            if blob in at_hand:
                content: bytes | None = at_hand[blob]
            else:
                content = self.read_ahead.get(blob) if blob in held else next(from_git)
            if content and hold:
                self.read_ahead.add(blob, content)
            self._services.progress(0)
            yield blob, content or b""

    def load(self, blobs: Collection[str]) -> None:
        """Read ahead: one stream is much quicker than a request for each blob."""
        held = self.read_ahead.keys()
        deque(self.stream([blob for blob in blobs if blob not in held]), maxlen=0)

    def sizes(self, blobs: Collection[str]) -> dict[str, int]:
        """Blobs that are absent are left out."""
        known = self._entry("sizes")
        unknown = [blob for blob in blobs if blob not in known and blob not in self._uncommitted]
        if found := self._objects.sizes(unknown):
            known |= found
            self._save("sizes", partial(_newest, known))
        uncommitted = {blob: len(content) for blob, content in self._uncommitted.items()}
        return known | uncommitted if uncommitted else known

    def lines(self, blob: str) -> list[bytes]:
        """Stripped, so that indentation and line endings never tell two lines apart."""
        self._asked.append(blob)
        if (lines := self._lines.get(blob)) is None:
            content = self.content(blob)
            lines = list(map(bytes.strip, content.split(b"\n")))
            if self._split_bytes > _SPLIT_BYTES:
                self._lines, self._split_bytes = {}, 0
            if content:
                self._lines[blob] = lines
                self._split_bytes += len(content)
        return lines

    @stored_by_lines
    def holds_word(self, name: str, blob: str) -> bool:
        return holds_word(name.encode(), self.content(blob))

    def odds_of_defining(self, name: str, blob: str, path: str = "") -> Odds | None:
        """`path` tells the language, by which more lines can be ruled out."""
        return self._odds_of_defining(name, blob, is_python(path))

    @stored_by_lines
    def _odds_of_defining(self, name: str, blob: str, in_python: bool) -> Odds | None:
        return odds_of_defining(name, self.content(blob), in_python)

    def declarations(self, name: str, blob: str, in_detail: bool, path: str = "") -> Counter[bytes]:
        return self._declarations(name, blob, in_detail, is_python(path))

    @kept
    def _declarations(self, name: str, blob: str, in_detail: bool, in_python: bool) -> Counter[bytes]:
        return declarations(name, self.content(blob), in_detail, in_python)

    def language(self, file: File) -> str | None:
        return language_of(file.path) or (self._interpreted(file.blob) if may_be_script(file.path) else None)

    @stored
    def _interpreted(self, blob: str) -> str | None:
        return language_by_shebang(self.content(blob))

    def facts_key(self, file: File) -> str:
        """Empty where no parser reads the file."""
        language = self.language(file)
        return f"facts:2:{language}:{facts_version(language)}:{file.blob}" if language else ""

    def facts(self, file: File) -> PackedFacts | None:
        found = self._facts_or_reason(file)
        return None if isinstance(found, str) else found

    @stored
    def why_unparsed(self, file: File) -> str | None:
        """For a file that a parser should have read."""
        found = self._facts_or_reason(file)
        return found if isinstance(found, str) else None

    def _facts_or_reason(self, file: File) -> PackedFacts | str | None:
        self._asked.append(file.blob)
        key = self.facts_key(file)
        if key and key not in self._facts:
            if key not in self._failures:
                self._get_facts({key: file})
            if key in self._failures:
                self.content(file.blob)  # meets the blind spot again, if that is what it was
                self._asked.doubts += 1
                return self._failures[key]
        return self._facts.get(key)

    def parse(self, files: Iterable[File]) -> None:
        """Have the facts of many files ready, from all cores. Those in the cache stay there until asked for."""
        parsed, failures = self._entry("parsed"), self._failures
        keys = ((self.facts_key(file), file) for file in files)
        wanted = list({key: file for key, file in keys if key and key not in parsed and key not in failures}.items())
        for start in range(0, len(wanted), _FILES_AT_ONCE):
            self._get_facts(dict(wanted[start : start + _FILES_AT_ONCE]))

    def _get_facts(self, wanted: dict[str, File]) -> None:
        if not wanted:
            return
        if self._facts_bytes > _HELD_FACTS_BYTES:
            self._facts.clear()
            self._facts_bytes = 0
        # Another repository may have left the facts of a blob that this one cannot give.
        readable = self.readable({file.blob for file in wanted.values()})
        for key, found in self._services.cache.get_many(
            [key for key in wanted if wanted[key].blob in readable]
        ).items():
            self._hold_facts(key, PackedFacts(zlib.decompress(found)))
        self._services.progress(len(wanted))
        fresh = {}
        for key, facts in self.run_parser(
            {key: file for key, file in wanted.items() if key not in self._facts}
        ).items():
            if not isinstance(facts, str):
                fresh[key] = zlib.compress(facts.encoded, 1)
                self._hold_facts(key, facts)
            elif facts in _LASTING_REASONS and wanted[key].blob in readable:
                self._facts[key] = facts
            else:
                self._failures[key] = facts
        self._services.cache.put_many(fresh)
        self._remember("parsed", [key for key in wanted if key in self._facts])

    def _hold_facts(self, key: str, facts: PackedFacts) -> None:
        self._facts[key] = facts
        self._facts_bytes += len(facts.encoded)

    def readable(self, blobs: Collection[str]) -> Collection[str]:
        """Holds those of `blobs` that the repository can give. Each is tried once in an epoch."""
        known = self._entry("readable")
        self.load(untried := [blob for blob in blobs if blob not in known])
        unreadable = self._objects.unreadable
        self._remember("readable", [blob for blob in untried if blob in self._uncommitted or blob not in unreadable])
        return known

    def were_readable(self, blobs: Iterable[str]) -> bool:
        wanted = dict.fromkeys(blob for blob in blobs if len(blob) > 1)
        return all(map(self.readable(wanted).__contains__, wanted))

    def _remember(self, name: str, keys: Collection[str]) -> None:
        known = self._entry(name)
        if not all(map(known.__contains__, keys)):
            known |= dict.fromkeys(keys, 0)
            self._save(name, partial(_newest, known))

    def _entry(self, name: str) -> dict[str, int]:
        return self._ledger.load(name, dict[str, int], dict) if self._ledger else self.kept.answers[name]

    def _save(self, name: str, value: Callable[[], object]) -> None:
        if self._ledger:
            self._ledger.save(name, value)

    def run_parser(self, files: Mapping[str, File], *, outline_only: bool = False) -> dict[str, PackedFacts | str]:
        """Under each key, the file's facts or why there are none. No cache is asked."""
        answers: dict[str, PackedFacts | str] = {}
        sources = {}
        for key, file in files.items():
            content = self.content(file.blob)
            if reason := (not content and self._objects.unreadable.get(file.blob)) or _why_unparsable(content):
                answers[key] = reason
            else:
                sources[key] = (self.language(file) or "", content, outline_only)
        parsed = self._services.parser.parse_many(list(sources.values())) if sources else []
        pairs = zip(sources, parsed, strict=True)
        return answers | {key: facts if isinstance(facts, str) else packed(facts) for key, facts in pairs}


def _newest(known: dict[str, int]) -> dict[str, int]:
    return dict(islice(known.items(), max(0, len(known) - _MAX_REMEMBERED_BLOBS), None))


def _why_unparsable(content: bytes) -> str | None:
    if len(content) > MAX_PARSED_BYTES:
        return TOO_LARGE
    if content.startswith(b"version https://git-lfs"):
        return "lfs_pointer"
    return "binary" if is_binary(content) else None


def is_binary(content: bytes) -> bool:
    return content.find(b"\0", 0, 8000) >= 0
