"""Find which blobs hold which names, all names in one pass."""

import hashlib
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from operator import itemgetter

import msgspec
from ahocorasick_rs import BytesAhoCorasick, Implementation

from analysis.inputs import Services
from analysis.repository.edits import blobs_of, stream_touched
from analysis.repository.files import Files
from analysis.repository.words import WORD_BYTES, holds_word

_SPACE_OUT = bytes(byte if byte in WORD_BYTES or byte > 127 else 32 for byte in range(256))
_FEW_NAMES = 4
# These are scanned again more quickly than all the hits are stored.
_FEW_TEXTS = 8
_SLICE_BYTES = 1 << 20
_pattern_of = itemgetter(0)

Reader = Callable[[Collection[str]], Iterable[tuple[str, bytes]]]


class Scanner:
    """Punctuation in a name matches any punctuation, so a hit is a place to look, not yet a proof."""

    def __init__(self, names: Collection[str], files: Files, services: Services, scope: str) -> None:
        self.names = sorted(name for name in names if name.encode().translate(_SPACE_OUT).strip())
        self._files = files
        self._services = services
        self._key = "scan:2:" + hashlib.sha256("\0".join([scope, *self.names]).encode()).hexdigest()
        self._matcher: BytesAhoCorasick | None = None

    def blobs_by_name(self, blobs: Collection[str], place: str) -> dict[str, list[str]]:
        """Each list keeps the order of `blobs`. `place` keeps the cached scans of different sets of blobs apart."""
        return self._by_name(blobs, place, self._files.stream)

    def edits_by_name(self, edits: Collection[str], place: str) -> dict[str, list[str]]:
        """The same for the text that each edit replaced, by `edit_key`."""
        return self._by_name(edits, place, partial(stream_touched, self._files))

    def _by_name(self, keys: Collection[str], place: str, read: Reader) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        if not self.names:
            return found
        entry = f"{self._key}:{place}"
        hits: dict[str, list[int]] = self._files.kept.answers[entry]
        if not hits and (stored := self._services.cache.get_many([entry]).get(entry)):
            hits |= msgspec.msgpack.decode(stored, type=dict[str, list[int]])
        unseen = [key for key in keys if key not in hits]
        for key, text in read(unseen):
            hits[key] = self._match(text)
            self._services.progress(0)
        # A text that could not be read has no hits today, and may have some another time.
        if len(unseen) > _FEW_TEXTS:
            current = {key: hits[key] for key in keys if self._files.were_readable(blobs_of(key))}
            self._services.cache.put_many({entry: msgspec.msgpack.encode(current)})
        for key in keys:
            for index in hits[key]:
                found[self.names[index]].append(key)
        return found

    def _match(self, content: bytes) -> list[int]:
        if len(self.names) <= _FEW_NAMES:
            return [index for index, name in enumerate(self.names) if holds_word(name.encode(), content)]
        if self._matcher is None:
            patterns = [b" %s " % name.encode().translate(_SPACE_OUT).strip() for name in self.names]
            kind = Implementation.DFA if len(patterns) < 5000 else Implementation.ContiguousNFA
            self._matcher = BytesAhoCorasick(patterns, implementation=kind)
        spaced = b" %s " % content.removeprefix(BOM_UTF8).translate(_SPACE_OUT)
        found: set[int] = set()
        # Slices bound the list of matches; they overlap by more than the longest name.
        for start in range(0, len(spaced), _SLICE_BYTES):
            piece = spaced[start : start + _SLICE_BYTES + 1024]
            found.update(map(_pattern_of, self._matcher.find_matches_as_indexes(piece, overlapping=True)))
        return sorted(found)
