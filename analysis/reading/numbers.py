"""Read the numbers in a block, each with the words that say what it is a number of."""

import re

from msgspec import Struct

from analysis.reading.blocks import Block, Mention, of_text_alone
from analysis.reading.quantities import UNIT
from analysis.reading.tokens import parts_of

_DIGITS = r"\d{1,3}(?:,\d{3})+(?!\d)|\d[\d_]{0,11}(?:\.\d{1,6}){0,3}"
_NUMBER = re.compile(
    rf"(?<![\w.#/§$\[])(?<!\d[-:,])(?P<prefix>[A-Za-z][A-Za-z+#]{{0,14}}?-?)?(?P<digits>{_DIGITS})(?:{UNIT}(?!\w)|\+)?"
    r"(?![\w/]|[.:]\d|-\d\d-|-(?:alpha|beta|rc))",
    re.ASCII,  # Chinese and Japanese put no space around a number
)
_ORDINAL = re.compile(
    r"(?:\b(?:step|phase|line|rule|section|issue|pr|part|stage|item|task|adr|no|tier|level)s?[ .-]*|\bL)$",
    re.IGNORECASE,
)
_LOCAL_PORT = re.compile(r"://(?:localhost|127\.0\.0\.1|0\.0\.0\.0):(\d{2,5})\b")
_NUMBERED = re.compile(r"[\d.]+(?:[.)]|(?<=\.\d) [A-Z])")
_NAMES_A_FEATURE = re.compile(r" (?!(?:and|or|with|for|is|on|in|via|required|as|using|minimum|only)\b)[a-z]+ [a-z]")
_OVERRIDE = re.compile(r"[a-z]=$")
_PORT = re.compile(r"(?:端口|ポート|포트|\b(?:puertos?|portas?|порт[ауые]?)\b)\D{0,4}$", re.IGNORECASE)
_YEAR = re.compile(r"20[123]\d")
_FILLER = frozenset(
    [
        "a",
        "an",
        "the",
        "and",
        "or",
        "of",
        "to",
        "in",
        "on",
        "at",
        "by",
        "for",
        "from",
        "with",
        "is",
        "are",
        "be",
        "as",
        "it",
        "its",
        "this",
        "that",
        "all",
        "each",
        "per",
        "use",
        "used",
        "using",
        "has",
        "have",
        "not",
        "no",
        "only",
        "than",
        "then",
        "when",
        "if",
        "up",
        "after",
        "before",
        "via",
        "new",
        "now",
        "see",
        "get",
        "set",
        "const",
        "let",
        "var",
        "val",
        "static",
        "final",
        "public",
        "private",
        "int",
        "number",
        "return",
        "export",
        "default",
        "x",
        "v",
        "s",
    ]
)
_SAME = {
    "jdk": "java", "jvm": "java", "msrv": "rust", "nvmrc": "node", "nodej": "node", "golang": "go", "cxx": "c",
    "iphoneo": "ios", "localhost": "port", "expose": "port", "p": "port", "maximum": "max", "minimum": "min",
    "attempt": "retry",
}  # fmt: skip
_NEAR = 2
_REACH = 70


class Number(Struct, frozen=True):
    """`beside` are the words next to it or that label it; `around`, the others of its sentence and heading."""

    mention: Mention
    prefix: str
    digits: str
    beside: frozenset[str]
    around: frozenset[str]
    stated: str

    @property
    def is_distinctive(self) -> bool:
        """Whether it is rare enough to be looked for by itself."""
        return len(self.digits) > 2 or len(self.prefix) > 1


def telling_words(text: str) -> frozenset[str]:
    return frozenset(_SAME.get(word, word) for word in parts_of(text) if word not in _FILLER)


@of_text_alone
def numbers_in(block: Block) -> list[Number]:
    text, numbers = block.text, []
    for found in _LOCAL_PORT.finditer(block.source):
        words = telling_words(block.source[max(0, found.start() - _REACH) : found.start()])
        numbers.append(Number(Mention.at(block, *found.span(1)), "", found[1], frozenset({"port"}), words, found[1]))
    for found in _NUMBER.finditer(text):
        start, end = found.span()
        lead = text[max(0, start - 12) : found.start("digits")]
        if (
            _ORDINAL.search(lead)
            or (block.kind != "code" and block.code_span_at(start) and _OVERRIDE.search(lead))
            or (_YEAR.fullmatch(found["digits"]) and (found["prefix"] or "").upper() != "ES")
            or (start < 3 and _NUMBERED.match(text, start))
        ):
            continue
        mention = Mention.at(block, start, end)
        first, last = mention.sentence
        before, after = text[max(first, start - _REACH) : start], text[end : min(last, end + _REACH)]
        beside = [found["prefix"] or "", *_words(before)[-_NEAR:], *_words(re.split(r"[,;|)]", after)[0])[:_NEAR]]
        beside += ["port"] * bool(_PORT.search(before))
        if block.columns:
            beside += [text.strip("| ").partition("|")[0], block.column_title(start)]
        if "." in found["digits"] and found.end("digits") == end and _NAMES_A_FEATURE.match(after):
            continue
        around = telling_words(f"{before} {after} {block.heading.text[:_REACH] if block.heading else ''}")
        stated = text[found.start("digits") : end].removesuffix("+")
        numbers.append(
            Number(mention, found["prefix"] or "", found["digits"], telling_words(" ".join(beside)), around, stated)
        )
    return numbers


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[A-Za-z]\w*(?:\.js)?", text) if word.lower() not in _FILLER]
