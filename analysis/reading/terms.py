"""Read the words of a block that could only have been copied from somewhere."""

import re

from analysis.reading.blocks import CODE, Block, Mention, of_text_alone
from analysis.reading.names import is_distinctive
from analysis.secrets import looks_secret

_TERM = re.compile(r"(?<![\w.-])(?:--|@(?=[a-z]))?\w++(?:[-.:/@]\w++)*+", re.ASCII)
_SEGMENT = re.compile(r"[^/]+")
_JOINED = re.compile(r"[-:@]|\w\.[a-z]")
_LETTERS = re.compile(r"[A-Za-z]{3}")
_NO_PROSE = re.compile(r"[_@]|\D\d|^--|^[a-z]+[A-Z]")
_LENGTHS = range(6, 100)


@of_text_alone
def terms_in(block: Block) -> list[Mention]:
    """A term with slashes is followed by its segments, since code often joins them."""
    terms = []
    for found in _TERM.finditer(block.text):
        segments = _SEGMENT.finditer(block.text, *found.span()) if "/" in found[0] else ()
        for each in (found, *segments):
            term, is_code = each[0], block.prose[each.start()] == CODE
            is_telling = ("/" in term or _JOINED.search(term) or is_distinctive(term)) and _LETTERS.search(term)
            is_copied = is_code or _NO_PROSE.search(term) or ("/" in term and "-" in term)
            if is_telling and is_copied and len(term) in _LENGTHS and not looks_secret(term):
                terms.append(Mention.at(block, *each.span()))
    return terms
