"""What a task could not read, and how much that hides."""

from collections.abc import Mapping

from stilltrue.artifact import GapExtent, Skipped

LIMIT_REASONS = ("max_files", "max_bytes")
INCOMPLETE_HISTORY = "incomplete_history"
MISSING_BRANCH = "missing_branch"
MAX_LISTED_SKIPS = 1000

_OF_NOTES = ("note_", "too_many_claims", "paragraph_too_long", "invalid_settings")
_WIDEST_FIRST: tuple[GapExtent, ...] = ("project", "history", "note", "claim")
# A host may leave a few large files out of a clone. A clone that lacks more than this was made without them.
_SMALL_SHARE = 0.2

Gap = tuple[str, GapExtent]
"""The reason, and what it hides."""


def extent_of(reason: str) -> GapExtent:
    if reason in LIMIT_REASONS:
        return "project"
    return "note" if reason.startswith(_OF_NOTES) else "claim"


def wider(one: Gap | None, other: Gap) -> Gap:
    """Between equals, the first."""
    return other if one is None or _WIDEST_FIRST.index(other[1]) < _WIDEST_FIRST.index(one[1]) else one


def is_much(absent: int, present: int) -> bool:
    return absent > _SMALL_SHARE * (absent + present)


def listed(gaps: Mapping[str, Gap]) -> list[Skipped]:
    """The widest first, so that none of those is cut off."""
    rows = sorted(gaps.items(), key=lambda row: (_WIDEST_FIRST.index(row[1][1]), row[0]))
    if (more := len(rows) - MAX_LISTED_SKIPS) > 0:
        rows[MAX_LISTED_SKIPS:] = [(f"and {more} more", rows[MAX_LISTED_SKIPS][1])]
    return [{"path": path, "reason": reason, "hides": hides} for path, (reason, hides) in rows]
