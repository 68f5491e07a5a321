"""Text as search terms. Both databases index these, so they agree on words and never see query syntax."""

import re
import unicodedata

MAX_QUERY_TERMS = 64
_LONGEST_TERM = 80

# Thai, Lao, Myanmar, Khmer, kana, ideographs and Hangul: no space tells where a word ends.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U000323af"
)
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_ASCII_TERM = re.compile(rf"([a-z0-9]{{1,{_LONGEST_TERM}}})[a-z0-9]*")
_CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ACCENT = re.compile("[\u0300-\u036f]")
_BEYOND_WORDS = re.compile(r"[^\w\x00-\x7f]")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be by can did do does for from how i in is it of on or our s should that the this to was "
        "we were what when where which who why with you",
    )
)


def fold(text: str) -> str:
    """Equal for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def index_terms(text: str) -> list[str]:
    """`loadConfig` is found by its parts too, and unspaced text by any character or pair."""
    terms: list[str] = []
    for unspaced, word in _runs(text):
        if unspaced:
            terms += [*unspaced, *_pairs(unspaced)]
            continue
        terms.append(word.casefold()[:_LONGEST_TERM])
        if word.isascii() and not word.islower() and len(parts := _CAMEL_PART.findall(word)) > 1:
            terms += [part.lower()[:_LONGEST_TERM] for part in parts]
    return terms


def query_terms(query: str) -> list[str]:
    """Distinct terms of letters and digits only. Filler words count only where there is nothing else."""
    terms: list[str] = []
    if query.isascii():
        terms = _ASCII_TERM.findall(query.lower())
    else:
        for unspaced, word in _runs(query):
            terms += (_pairs(unspaced) or [unspaced]) if unspaced else [word.casefold()[:_LONGEST_TERM]]
    return list(dict.fromkeys([term for term in terms if term not in _FILLER] or terms))[:MAX_QUERY_TERMS]


def _runs(text: str) -> list[tuple[str, str]]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
        # A vowel sign is part of its word, but `\w` would end the word there.
        text = _BEYOND_WORDS.sub(lambda sign: "" if unicodedata.category(sign[0])[0] == "M" else " ", text)
    return _RUN.findall(text)


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]
