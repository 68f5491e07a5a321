"""Which texts say nearly the same thing, and which of those disagree."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

from rapidfuzz import fuzz

from store.memory.terms import query_terms

Key = TypeVar("Key")

_NEAR_SCORE = 85
_SHARED_WORDS = 0.6
# Only texts that share one of the rarest words are compared, so the work per text is bounded.
_PROBED_WORDS = 4
_COMPARED_PER_WORD = 12
_NUMBER = re.compile(r"\d(?<![\w.]\d)\d*(?:[.,_]\d+)*")
_NEGATION = re.compile(r"\b(?:not|never|no|cannot|without|avoid)\b|n['’]t\b", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`([^`\n]+)`")


class Wording:
    """What is compared of a text, read once however many others it meets."""

    __slots__ = ("_stance", "_text", "names", "spelling", "words")

    def __init__(self, text: str) -> None:
        self._text = text
        self._stance: tuple[set[str], bool] | None = None
        self.words = set(query_terms(_NUMBER.sub(" ", text)))
        self.spelling = " ".join(sorted(self.words))
        self.names = {name for span in _CODE_SPAN.findall(text) if (name := _NUMBER.sub("", span).strip("() ="))}

    def disagrees(self, other: "Wording") -> bool:
        """For two texts that are near: each has a number that the other lacks, or only one of them is negated."""
        (ours, negated), (theirs, other_negated) = self._numbers_and_negation(), other._numbers_and_negation()
        return negated != other_negated or not (ours <= theirs or theirs <= ours)

    def _numbers_and_negation(self) -> tuple[set[str], bool]:
        if self._stance is None:
            numbers = {re.sub("[,_]", "", number) for number in _NUMBER.findall(self._text)}
            self._stance = numbers, bool(_NEGATION.search(self._text))
        return self._stance


class NearTexts(Generic[Key]):
    """Finds the texts that differ from a given one only in wording or in a value."""

    def __init__(self) -> None:
        self._keys: dict[Wording, Key] = {}
        self._by_word: defaultdict[str, list[Wording]] = defaultdict(list)

    def add(self, key: Key, wording: Wording) -> None:
        self._keys[wording] = key
        for word in wording.words:
            self._by_word[word].append(wording)

    def near(self, wording: Wording) -> list[Key]:
        """The nearest first. Two texts that each name code which the other does not are about different things."""
        words, names = wording.words, wording.names
        scores = {
            other: score
            for other in self._probe(words)
            if (names <= other.names or other.names <= names)
            and len(words & other.words) >= _SHARED_WORDS * max(len(words), len(other.words))
            and (score := fuzz.ratio(wording.spelling, other.spelling, score_cutoff=_NEAR_SCORE))
        }
        return [self._keys[other] for other in sorted(scores, key=scores.__getitem__, reverse=True)]

    def _probe(self, words: set[str]) -> Iterable[Wording]:
        rarest = sorted([(len(self._by_word[word]), word) for word in words if word in self._by_word])
        probed: list[Wording] = []
        for _, word in rarest[:_PROBED_WORDS]:
            probed += self._by_word[word][-_COMPARED_PER_WORD:]
        return dict.fromkeys(probed)
