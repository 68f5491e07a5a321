"""Which texts say nearly the same thing, and which of those disagree."""

import re
from collections import defaultdict
from typing import Generic, TypeVar

from rapidfuzz import fuzz

from store.memory.terms import query_terms

Key = TypeVar("Key")

_NEAR_SCORE = 85
_SHARED_WORDS = 0.6
# Only texts that share one of the rarest words are compared, so the work per text is bounded.
_PROBED_WORDS = 4
_COMPARED_PER_WORD = 12
_NUMBER = re.compile(r"(?<![\w.])\d+(?:[.,_]\d+)*")
_NEGATION = re.compile(r"\b(?:not|never|no|cannot|without|avoid)\b|n['’]t\b", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`([^`\n]+)`")


def disagree(one: str, other: str) -> bool:
    """For two texts that are near: each has a number that the other lacks, or only one of them is negated."""
    negated = [bool(_NEGATION.search(text)) for text in (one, other)]
    return _exclusive(_numbers(one), _numbers(other)) or negated[0] != negated[1]


def _numbers(text: str) -> set[str]:
    return {re.sub("[,_]", "", number) for number in _NUMBER.findall(text)}


def _exclusive(one: set[str], other: set[str]) -> bool:
    return bool(one - other and other - one)


class NearTexts(Generic[Key]):
    """Finds the texts that differ from a given one only in wording or in a value."""

    def __init__(self) -> None:
        self._texts: dict[Key, tuple[str, set[str], set[str]]] = {}
        self._keys_by_word: defaultdict[str, list[Key]] = defaultdict(list)

    def add(self, key: Key, text: str) -> None:
        _, words, _ = self._texts[key] = _describe(text)
        for word in words:
            self._keys_by_word[word].append(key)

    def near(self, text: str) -> list[Key]:
        """The nearest first. Two texts that each name code which the other does not are about different things."""
        spelling, words, names = _describe(text)
        rarest = sorted((len(self._keys_by_word[word]), word) for word in words if word in self._keys_by_word)
        scores: dict[Key, float] = {}
        for _, word in rarest[:_PROBED_WORDS]:
            for key in self._keys_by_word[word][-_COMPARED_PER_WORD:]:
                other_spelling, other_words, other_names = self._texts[key]
                if len(words & other_words) >= _SHARED_WORDS * max(len(words), len(other_words)) and not _exclusive(
                    names, other_names
                ):
                    scores[key] = fuzz.ratio(spelling, other_spelling)
        return sorted((key for key, score in scores.items() if score >= _NEAR_SCORE), key=lambda key: -scores[key])


def _describe(text: str) -> tuple[str, set[str], set[str]]:
    words = set(query_terms(_NUMBER.sub(" ", text)))
    names = {name for span in _CODE_SPAN.findall(text) if (name := _NUMBER.sub("", span).strip("() ="))}
    return " ".join(sorted(words)), words, names
