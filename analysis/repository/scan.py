"""Find which texts hold which names, all names in one pass."""

from array import array
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache
from operator import itemgetter

from ahocorasick_rs import BytesAhoCorasick, Implementation
from msgspec import Struct, field

from analysis.kept import digest_of
from analysis.repository.ledger import Ledger
from analysis.repository.words import WORD_BYTES, holds_word

_SPACE_OUT = bytes(byte if byte in WORD_BYTES or byte > 127 else 32 for byte in range(256))
_SPACE_OUT_LINES = b"%b\n%b" % (_SPACE_OUT[:10], _SPACE_OUT[11:])
# Searching a text for each of this many words is quicker than an automaton.
_FEW_TERMS = 4
_MAX_DFA_TERMS = 5000
_SLICE_BYTES = 128 << 10
_COPIED_BYTES = 512 << 10
_SPARE_TERMS = 3000
_SPARE_TEXTS = 1000

Reader = Callable[[Collection[str]], Iterable[tuple[str, bytes]]]


@lru_cache(maxsize=1 << 16)
def term_of(name: str) -> bytes:
    """A name as it is searched for. Its punctuation matches any, so a hit is a place to look, not yet a proof."""
    return name.encode().translate(_SPACE_OUT).strip()


class Matcher:
    """Finds which of some terms a text holds."""

    def __init__(self, terms: Iterable[bytes]) -> None:
        self._terms = wanted = list(filter(None, terms))
        self._few = {term: max(term.split(), key=len) for term in wanted} if len(wanted) <= _FEW_TERMS else None
        self._overlap = 2 + max(map(len, self._terms), default=0)

    @cached_property
    def _automaton(self) -> BytesAhoCorasick:
        kind = Implementation.DFA if len(self._terms) < _MAX_DFA_TERMS else Implementation.ContiguousNFA
        return BytesAhoCorasick([b" %s " % term for term in self._terms], implementation=kind)

    def terms_in(self, text: bytes) -> set[bytes]:
        """A large text is taken some lines at a time, since searching makes several copies of it."""
        found, start = set(), 0
        while (end := text.find(b"\n", start + _COPIED_BYTES)) > 0:
            found |= self._terms_in_lines(text[start:end])
            start = end
        return found | self._terms_in_lines(text[start:])

    def _terms_in_lines(self, text: bytes) -> set[bytes]:
        if self._few is not None:
            likely = [term for term, word in self._few.items() if holds_word(word, text)]
            spaced = _spaced_out(text) if likely else b""
            return {term for term in likely if b" %s " % term in spaced}
        spaced, start = _spaced_out(text), 0
        found: set[bytes] = set()
        # Slices bound the list of matches.
        while start < len(spaced) - 2:
            end = max(spaced.find(b" ", start + _SLICE_BYTES), 0) or len(spaced)
            matches = self._automaton.find_matches_as_indexes(spaced[start : end + self._overlap], overlapping=True)
            found.update(map(self._terms.__getitem__, map(itemgetter(0), matches)))
            start = end
        return found


def _spaced_out(text: bytes) -> bytes:
    """No term reaches over the end of a line."""
    return b" %s " % text.removeprefix(BOM_UTF8).translate(_SPACE_OUT_LINES).replace(b"\n", b" \n ")


class Hits(Struct, array_like=True, gc=False):
    """A term has been looked for in the texts numbered from `start` up to `end`. `packed` tells of those with it."""

    start: int = 0
    end: int = 0
    packed: bytearray = field(default_factory=bytearray)


class Index:
    """The hits of the terms that are asked for. On disk they are kept under a digest of the term."""

    def __init__(self, by_digest: dict[bytes, Hits], expected: set[bytes], ledger: Ledger) -> None:
        self._by_digest = by_digest
        self._by_term: dict[bytes, Hits] = {}
        self._expected = expected
        # Terms that no note asks for any longer make every task load and store more.
        if len(by_digest) > 2 * len(expected) + _SPARE_TERMS and not ledger.keeps_unused:
            for digest in by_digest.keys() - map(digest_of, expected):
                del by_digest[digest]

    def __getitem__(self, term: bytes) -> Hits:
        if term not in self._by_term:
            self._by_term[term] = self._by_digest.setdefault(digest_of(term), Hits())
        return self._by_term[term]

    def with_expected(self, term: bytes) -> dict[bytes, Hits]:
        """Whatever is read for one term is searched for all that will be asked for."""
        return {each: self[each] for each in (term, *self._expected)}


def add_hits(hits: dict[bytes, Hits], terms: Iterable[bytes], number: int) -> None:
    packed = array("I", [number]).tobytes()
    for term in terms:
        hits[term].packed += packed


def numbers_in(packed: bytearray) -> "array[int]":
    return array("I", packed)


class _Scanned(Struct):
    """A text's number is the place of its key. A key is emptied when a scan has to pass it over."""

    keys: list[str] = []
    hits: dict[bytes, Hits] = {}


class Scan:
    """Which of some texts hold a name. Only a new text is read, or for a new name, all of them.

    `expected` is the live set of the terms that will be asked for.
    """

    def __init__(self, entry: str, keys: Collection[str], read: Reader, expected: set[bytes], ledger: Ledger) -> None:
        self._entry = entry
        self._ranks = dict(zip(keys, range(len(keys)), strict=True))
        self._read = read
        self._ledger = ledger
        scanned = ledger.load(entry, _Scanned, _Scanned)
        if len(scanned.keys) > 2 * len(keys) + _SPARE_TEXTS:
            scanned.keys, scanned.hits = [], {}
        known = set(scanned.keys)
        scanned.keys += [key for key in keys if key not in known]
        self._keys = scanned.keys
        self._index = Index(scanned.hits, expected, ledger)
        self._untold: dict[bytes, Hits] = {}

    def keys_with(self, name: str) -> list[str]:
        """In the order in which they were given."""
        term, ranks = term_of(name), self._ranks
        hits = self._index[term]
        if hits.end < len(self._keys):
            self._scan(hits.end, self._index.with_expected(term))
        keys = map(self._keys.__getitem__, numbers_in(hits.packed))
        return sorted(filter(ranks.__contains__, keys), key=ranks.__getitem__)

    def news(self) -> dict[bytes, Hits]:
        """What has been searched for since the call before."""
        news, self._untold = self._untold, {}
        return news

    def learn(self, news: dict[bytes, Hits]) -> None:
        """From a copy of this process, which numbered the same texts."""
        behind = [(own, theirs) for term, theirs in news.items() if (own := self._index[term]).end < theirs.end]
        if behind:
            self._pass_over_absent(min(own.end for own, _ in behind))
            self._ledger.save(self._entry)
        for own, theirs in behind:
            own.end, own.packed = theirs.end, theirs.packed

    def _pass_over_absent(self, start: int) -> None:
        self._keys[start:] = [key if key in self._ranks else "" for key in self._keys[start:]]

    def _scan(self, start: int, hits: dict[bytes, Hits]) -> None:
        keys = self._keys
        self._pass_over_absent(start)
        numbers = {key: number for number, key in enumerate(keys[start:], start) if key}
        hits = {term: each for term, each in hits.items() if start <= each.end < len(keys)}
        matcher = Matcher(hits)
        for key, text in self._read(numbers):
            number = numbers[key]
            add_hits(hits, [term for term in matcher.terms_in(text) if hits[term].end <= number], number)
        for each in hits.values():
            each.end = len(keys)
        self._untold |= hits
        self._ledger.save(self._entry)
