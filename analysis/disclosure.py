"""What a finding may show of the code: never a string that exists only in uncommitted edits."""

import re

from msgspec.structs import replace

from analysis.observing.claim import Claim, Observation
from analysis.observing.following.words import name_likeness
from analysis.reading.quantities import bare, sort_of
from analysis.repository.project import Project
from analysis.repository.sightings import Sighting, Use
from analysis.secrets import MASK, is_secret_name

_STRING = re.compile(r"""([\"'`]).*?\1""")
_VERSION = re.compile(r"\d+(?:\.[\dx*]+)+(?:[-.]?(?:alpha|beta|rc|[ab])[\d.]*)?")


def secrets_of(claim: Claim, seen: Observation) -> list[str]:
    """The old and the new value of something that is named like a secret. `TOKEN_TTL = 60` is none."""
    if claim.kind != "value" or not claim.stated or not is_secret_name(claim.subject or ""):
        return []
    is_plain = bare(claim.stated) == claim.stated and _is_plain(claim.stated[:1] + claim.stated[1:].rstrip("smhdkKMB "))
    is_password = "pass" in (claim.subject or "").lower()[-8:] and claim.stated.isdigit()
    return [] if is_plain and not is_password else [bare(claim.stated), seen.now or ""]


def without_uncommitted_strings(claim: Claim, seen: Observation, project: Project) -> Observation:
    now, tree = seen.now, project.tree
    edited = [found for found in seen.found if found.file.blob in tree.uncommitted]
    if not now or not edited or seen.verdict == "moved" or claim.kind in ("line", "count", "absence"):
        return seen
    found = edited[0]
    if claim.kind == "signature":
        shown = _STRING.sub(MASK, now)
        return replace(seen, now=shown, message=seen.message.replace(now, shown))
    if project.files.holds_word(now, tree.edits.get(found.file.path) or "") or _is_no_string(
        claim, seen, found, project
    ):
        return seen
    return replace(seen, now=MASK, replacement=None, message=f"It has another value in {found.file.path}.")


def _is_no_string(claim: Claim, seen: Observation, found: Sighting, project: Project) -> bool:
    now = seen.now or ""
    if seen.verdict == "renamed":
        is_variable = now.isupper() and name_likeness(claim.mention.text, now) >= 0.5
        return found.use >= Use.CODE or is_variable or claim.kind in ("script", "dependency", "route", "link")
    if _VERSION.fullmatch(now):
        return now.count(".") < 3 and (claim.kind == "dependency" or not is_secret_name(claim.subject or ""))
    content = project.files.content(found.file.blob)
    is_quoted = any(f"{quote}{now}{quote}".encode() in content for quote in "\"'`")
    return _is_plain(now) and (claim.kind == "dependency" or not is_quoted)


def _is_plain(value: str) -> bool:
    """A longer run of digits is an account or a key more often than an amount."""
    return sort_of(value) in ("number", "boolean") and not re.search(r"\d{10}", value)
