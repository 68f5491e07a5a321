"""Tell an account of past work from a statement about today. What a log names may leave without making it untrue."""

import re

from analysis.reading import cues
from analysis.reading.blocks import Block, Mention
from analysis.reading.cues import REACH

_ARCHIVED = re.compile(
    r"(?:^|/)[._]?(?:history|archives?|archived|journal|sessions|logs|incidents)/"
    r"|(?:^|/)(?:20\d\d[-_]?\d\d[-_]?\d\d|incident[-_]|post-?mortem|session[-_]?(?:\d|summ|notes))[^/]*$"
    r"|[-_](?:completed?|checkpoint|final)(?:[-_]?\d[-_\d]*)?\.\w+$"
    r"|(?:change|decision|session|work|dev|progress)[-_ ]?(?:log|history)s?\.\w+$"
    r"|(?:implementation|refactor(?:ing)?|migration|fix)[-_](?:summary|report)\.\w+$"
    r"|[-_.](?:deprecated|archived?|old)\.\w+$",
    re.IGNORECASE,
)


def is_log(path: str) -> bool:
    """By where a note is filed in its project, or by its name."""
    return bool(_ARCHIVED.search(path))


def is_in_log(mention: Mention) -> bool:
    """The nearest sign decides, so that an open issue counts as open under whatever date it was found."""
    block = mention.block
    if _tells_of_work(block, mention.sentence[0]) or (block.is_item and cues.TIMESTAMP.search(block.prose[-40:])):
        return True
    if cues.SAID_SOLVED.search(block.prose[slice(*mention.sentence)]):
        return True
    if block.kind == "row" and any(map(cues.MARKED_SOLVED.match, block.prose.split("|"))):
        return True
    for outer in (block, *block.context()):
        opening = outer.prose[:REACH]
        is_title = outer.kind == "heading" or (outer is not block and not outer.is_item)
        if is_title and cues.OPEN_TITLE.search(opening):
            return False
        if cues.DATED_ENTRY.match(opening) or cues.MARKED_SOLVED.search(outer.prose[-REACH:] if is_title else opening):
            return True
        if (is_title and cues.LOG_TITLE.search(opening)) or _tells_of_work(outer, 0):
            return True
    return False


def is_about_a_finished_change(mention: Mention) -> bool:
    """The names in it may still be wanted, but hardly its line numbers."""
    for outer in mention.block.context():
        if cues.OPEN_TITLE.search(outer.prose[:REACH]):
            return False
        if cues.RECORD_TITLE.search(outer.prose[:REACH]):
            return True
    return False


def _tells_of_work(block: Block, at: int) -> bool:
    return block.kind == "paragraph" and cues.WORK_DONE.match(block.prose[at : at + REACH])
