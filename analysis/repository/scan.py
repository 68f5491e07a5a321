"""Find which texts hold which names, all names in one pass."""

from array import array
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable
from operator import itemgetter

from ahocorasick_rs import BytesAhoCorasick, Implementation
from msgspec import Struct

from analysis.repository.ledger import Ledger
from analysis.repository.words import WORD_BYTES

_SPACE_OUT = bytes(byte if byte in WORD_BYTES or byte > 127 else 32 for byte in range(256))
_FEW_NAMES = 4
# The quickest automaton takes longer to build than fewer texts take to scan.
_MANY_TEXTS = 200
_MAX_DFA_NAMES = 5000
_SLICE_BYTES = 1 << 20
_SPARE_NAMES = 3000
_SPARE_TEXTS = 1000
_pattern_of = itemgetter(0)

Reader = Callable[[Collection[str]], Iterable[tuple[str, bytes]]]


class Matcher:
    """Punctuation in a name matches any punctuation, so a hit is a place to look, not yet a proof."""

    def __init__(self, names: Iterable[str], texts: int) -> None:
        words = {name: name.encode().translate(_SPACE_OUT).strip() for name in names}
        self._names = [name for name in words if words[name]]
        self._patterns = [b" %s " % words[name] for name in self._names]
        self._longest_words = [max(pattern.split(), key=len) for pattern in self._patterns[:_FEW_NAMES]]
        self._overlap = max(map(len, self._patterns), default=0)
        self._automaton = None
        if len(self._patterns) > _FEW_NAMES:
            is_worth_it = texts > _MANY_TEXTS and len(self._patterns) < _MAX_DFA_NAMES
            kind = Implementation.DFA if is_worth_it else Implementation.ContiguousNFA
            self._automaton = BytesAhoCorasick(self._patterns, implementation=kind)

    def names_in(self, text: bytes) -> list[str]:
        if not text or (self._automaton is None and not any(map(text.__contains__, self._longest_words))):
            return []
        spaced = b" %s " % text.removeprefix(BOM_UTF8).translate(_SPACE_OUT)
        if self._automaton is None:
            return [name for name, pattern in zip(self._names, self._patterns, strict=True) if pattern in spaced]
        found: set[int] = set()
        # Slices bound the list of matches.
        for start in range(0, len(spaced), _SLICE_BYTES):
            piece = spaced[start : start + _SLICE_BYTES + self._overlap]
            found.update(map(_pattern_of, self._automaton.find_matches_as_indexes(piece, overlapping=True)))
        return list(map(self._names.__getitem__, found))


Hits = dict[str, bytearray]
"""For each name, the numbers of the texts that hold it, packed."""


def add_hits(hits: Hits, names: Iterable[str], number: int) -> None:
    packed = array("I", [number]).tobytes()
    for name in names:
        hits[name] += packed


def numbers_in(packed: bytearray) -> "array[int]":
    return array("I", packed)


def has_many_spare_names(hits: Hits, wanted: Collection[str]) -> bool:
    """Names that no note asks for any longer make every later scan dearer."""
    return len(hits) > 2 * len(wanted) + _SPARE_NAMES


class _Scanned(Struct):
    """Every name in `hits` has been looked for in every text. A key is emptied where that is no longer so."""

    keys: list[str] = []
    hits: Hits = {}


class Scan:
    """Which of some texts hold a name. Only a new text is read, or for a new name, all of them.

    `expected` is the live set of the names that will be asked for.
    """

    def __init__(self, entry: str, keys: Collection[str], read: Reader, expected: set[str], ledger: Ledger) -> None:
        self._entry = entry
        self._ranks = dict(zip(keys, range(len(keys)), strict=True))
        self._read = read
        self._expected = expected
        self._ledger = ledger
        self._scanned = scanned = ledger.load(entry, _Scanned, _Scanned)
        if len(scanned.keys) > 2 * len(keys) + _SPARE_TEXTS:
            scanned.keys, scanned.hits = [], {}
        elif has_many_spare_names(scanned.hits, expected):
            scanned.hits = {name: hits for name, hits in scanned.hits.items() if name in expected}
        self._is_current = False

    def keys_with(self, name: str) -> list[str]:
        """In the order in which they were given."""
        scanned, ranks = self._scanned, self._ranks
        if not self._is_current or name not in scanned.hits:
            self._update({name, *self._expected} - scanned.hits.keys())
        keys = map(scanned.keys.__getitem__, numbers_in(scanned.hits[name]))
        return sorted(filter(ranks.__contains__, keys), key=ranks.__getitem__)

    def _update(self, new_names: set[str]) -> None:
        scanned = self._scanned
        if new_names:
            scanned.hits |= {name: bytearray() for name in new_names}
            scanned.keys = [key if key in self._ranks else "" for key in scanned.keys]
            self._scan({key: number for number, key in enumerate(scanned.keys) if key}, new_names)
        known = set(scanned.keys)
        new_keys = [key for key in self._ranks if key not in known]
        self._scan({key: number for number, key in enumerate(new_keys, len(scanned.keys))}, scanned.hits)
        scanned.keys += new_keys
        if new_names or new_keys:
            self._ledger.save(self._entry)
        self._is_current = True

    def _scan(self, numbers: dict[str, int], names: Collection[str]) -> None:
        if numbers:
            matcher, hits = Matcher(names, len(numbers)), self._scanned.hits
            for key, text in self._read(numbers):
                add_hits(hits, matcher.names_in(text), numbers[key])
