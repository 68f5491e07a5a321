"""Find which texts hold which names, all names in one pass."""

from array import array
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

from msgspec import Struct

from analysis.repository.ledger import Ledger
from analysis.repository.words import WORD_BYTES

_SPACE_OUT = bytes(byte if byte in WORD_BYTES or byte > 127 else 32 for byte in range(256))
# Searching a text for each of this many words is quicker than splitting it.
_FEW_TERMS = 12
_SLICE_BYTES = 1 << 20
_SPARE_TERMS = 3000
_SPARE_TEXTS = 1000

Reader = Callable[[Collection[str]], Iterable[tuple[str, bytes]]]


@lru_cache(maxsize=1 << 16)
def term_of(name: str) -> bytes:
    """A name as it is searched for. Its punctuation matches any, so a hit is a place to look, not yet a proof."""
    return name.encode().translate(_SPACE_OUT).strip()


class Matcher:
    def __init__(self, terms: Iterable[bytes]) -> None:
        self._by_word: dict[bytes, list[tuple[bytes, bytes]]] = defaultdict(list)
        """Each term, as it stands in a text, by its longest word."""
        for term in filter(None, terms):
            self._by_word[max(term.split(), key=len)].append((term, b" %s " % term))
        self._words = set(self._by_word)
        self._only_words = {word for word, terms in self._by_word.items() if [word] == [term for term, _ in terms]}

    def terms_in(self, text: bytes) -> set[bytes]:
        is_few = len(self._words) <= _FEW_TERMS
        words = set(filter(text.__contains__, self._words)) if is_few else set()
        if not text or (is_few and not words):
            return words
        spaced, start = b" %s " % text.removeprefix(BOM_UTF8).translate(_SPACE_OUT), 0
        # Slices bound the list of words.
        while not is_few and start < len(spaced):
            end = spaced.find(b" ", start + _SLICE_BYTES) + 1 or len(spaced)
            words |= self._words.intersection(spaced[start:end].split())
            start = end
        found = set() if is_few else words & self._only_words
        for word in words - found:
            found.update(term for term, pattern in self._by_word[word] if pattern in spaced)
        return found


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
