"""Find which texts hold which names, all names in one pass."""

from array import array
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache

from ahocorasick_rs import BytesAhoCorasick, Implementation
from msgspec import Struct

from analysis.repository.ledger import Ledger
from analysis.repository.words import WORD_BYTES

_SPACE_OUT = bytes(byte if byte in WORD_BYTES or byte > 127 else 32 for byte in range(256))
# Searching a text for each of this many words is quicker than splitting it.
_FEW_TERMS = 12
_MAX_DFA_TERMS = 5000
_SLICE_BYTES = 1 << 20
_SPARE_TERMS = 3000
_SPARE_TEXTS = 1000

Reader = Callable[[Collection[str]], Iterable[tuple[str, bytes]]]


@lru_cache(maxsize=1 << 16)
def term_of(name: str) -> bytes:
    """A name as it is searched for. Its punctuation matches any, so a hit is a place to look, not yet a proof."""
    return name.encode().translate(_SPACE_OUT).strip()


class Matcher:
    """Single words are looked up in a set. An automaton would report each of their many occurrences."""

    def __init__(self, terms: Iterable[bytes]) -> None:
        self._words = set(filter(None, terms))
        self._few = (
            {term: max(term.split(), key=len) for term in self._words} if len(self._words) <= _FEW_TERMS else None
        )
        self._phrases = [term for term in self._words if b" " in term]
        self._overlap = 2 + max(map(len, self._phrases), default=0)

    @cached_property
    def _automaton(self) -> BytesAhoCorasick:
        kind = Implementation.DFA if len(self._phrases) < _MAX_DFA_TERMS else Implementation.ContiguousNFA
        return BytesAhoCorasick([b" %s " % term for term in self._phrases], implementation=kind)

    def terms_in(self, text: bytes) -> set[bytes]:
        if self._few is not None:
            likely = [term for term, word in self._few.items() if word in text]
            spaced = _spaced_out(text) if likely else b""
            return {term for term in likely if b" %s " % term in spaced}
        spaced, start = _spaced_out(text), 0
        found: set[bytes] = set()
        # Slices bound the lists of words and matches.
        while start < len(spaced) - 2:
            end = max(spaced.find(b" ", start + _SLICE_BYTES), 0) or len(spaced)
            found |= self._words.intersection(spaced[start:end].split())
            if self._phrases:
                matches = self._automaton.find_matches_as_indexes(spaced[start : end + self._overlap], overlapping=True)
                found.update([self._phrases[index] for index, _, _ in matches])
            start = end
        return found


def _spaced_out(text: bytes) -> bytes:
    return b" %s " % text.removeprefix(BOM_UTF8).translate(_SPACE_OUT)


Hits = dict[bytes, bytearray]
"""For each term, the numbers of the texts that hold it, packed."""


def add_hits(hits: Hits, terms: Iterable[bytes], number: int) -> None:
    packed = array("I", [number]).tobytes()
    for term in terms:
        hits[term] += packed


def numbers_in(packed: bytearray) -> "array[int]":
    return array("I", packed)


def has_many_spare_terms(hits: Hits, wanted: Collection[bytes]) -> bool:
    """Names that no note asks for any longer make every later scan dearer."""
    return len(hits) > 2 * len(wanted) + _SPARE_TERMS


class _Scanned(Struct):
    """Every term in `hits` has been looked for in every text. A key is emptied where that is no longer so."""

    keys: list[str] = []
    hits: Hits = {}


class Scan:
    """Which of some texts hold a name. Only a new text is read, or for a new name, all of them.

    `expected` is the live set of the terms that will be asked for.
    """

    def __init__(self, entry: str, keys: Collection[str], read: Reader, expected: set[bytes], ledger: Ledger) -> None:
        self._entry = entry
        self._ranks = dict(zip(keys, range(len(keys)), strict=True))
        self._read = read
        self._expected = expected
        self._ledger = ledger
        self._scanned = scanned = ledger.load(entry, _Scanned, _Scanned)
        if len(scanned.keys) > 2 * len(keys) + _SPARE_TEXTS:
            scanned.keys, scanned.hits = [], {}
        elif has_many_spare_terms(scanned.hits, expected):
            scanned.hits = {term: hits for term, hits in scanned.hits.items() if term in expected}
        self._is_current = False

    def keys_with(self, name: str) -> list[str]:
        """In the order in which they were given."""
        scanned, ranks, term = self._scanned, self._ranks, term_of(name)
        if not self._is_current or term not in scanned.hits:
            self._update({term, *self._expected} - scanned.hits.keys())
        keys = map(scanned.keys.__getitem__, numbers_in(scanned.hits[term]))
        return sorted(filter(ranks.__contains__, keys), key=ranks.__getitem__)

    def _update(self, new_terms: set[bytes]) -> None:
        scanned = self._scanned
        if new_terms:
            scanned.hits |= {term: bytearray() for term in new_terms}
            scanned.keys = [key if key in self._ranks else "" for key in scanned.keys]
            self._scan({key: number for number, key in enumerate(scanned.keys) if key}, new_terms)
        known = set(scanned.keys)
        new_keys = [key for key in self._ranks if key not in known]
        self._scan({key: number for number, key in enumerate(new_keys, len(scanned.keys))}, scanned.hits)
        scanned.keys += new_keys
        if new_terms or new_keys:
            self._ledger.save(self._entry)
        self._is_current = True

    def _scan(self, numbers: dict[str, int], terms: Collection[bytes]) -> None:
        if numbers:
            matcher, hits = Matcher(terms), self._scanned.hits
            for key, text in self._read(numbers):
                add_hits(hits, matcher.terms_in(text), numbers[key])
