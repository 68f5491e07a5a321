"""Short digests that stand for texts in indexed columns."""

import hashlib
from collections.abc import Iterable, Sequence

from stilltrue.artifact import Finding


def key_of(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def dismissal_key(finding: Finding) -> str:
    """It has the basis in it, so a dismissal lapses when the grounds of the verdict change."""
    return key_of(finding["projectId"], finding["id"], finding["basis"])


def without_dismissed(alarms: Sequence[Finding], dismissed: Iterable[str]) -> list[Finding]:
    keys = set(dismissed)
    return [finding for finding in alarms if not keys or dismissal_key(finding) not in keys]
