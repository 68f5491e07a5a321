"""A claim, and what checking it comes to."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from analysis.observing.following.lost import Lost
from analysis.reading.blocks import Mention
from analysis.repository.files import File
from analysis.repository.history import Departure
from analysis.repository.sightings import Sighting
from stilltrue.artifact import ClaimKind, Verdict


class Observation(Struct):
    """`found` is what stands today, and `lost` the definition that stood before.

    `is_minor` lowers an error to a warning. `last` is the final version of a file that left, to be looked for in
    the job's other projects. `replacement` is the whole mention, put right.
    """

    verdict: Verdict
    message: str
    now: str | None = None
    departure: Departure | None = None
    found: Sequence[Sighting] = ()
    paths: Sequence[str] = ()
    lost: Lost | None = None
    last: File | None = None
    reason: str | None = None
    replacement: str | None = None
    split_into: Sequence[str] = ()
    branch: str | None = None
    is_minor: bool = False
    is_circumstantial: bool = False
    """Whether history only shows that the word was once used, which may have been in another sense."""
    was_local: bool = False
    """Whether that use was of a variable or a parameter of the code's own."""
    is_still_in_use: bool = False
    """Whether the program still has the word, although the definition left."""
    is_a_guess: bool = False
    """Whether only a likeness ties it to the note, as when a sample happens to look like some file."""
    is_in_company: bool = False
    """Whether the names that it is listed with are real, which shows that the note means this repository as it is."""
    arrived: int = 0
    """When the path that left had first appeared."""
    scope: str | None = None
    """The file or folder in which it was looked for, where the note gives one."""
    then: str | None = None
    """What stood there, where the mention does not quote it."""
    words: Mention | None = None
    """What the verdict is about, where that is more or less than the claim's mention."""


class Claim(Struct):
    """`check` gives None where the mention turns out to be no claim at all. It may ask the project for `names`."""

    kind: ClaimKind
    mention: Mention
    check: Callable[[], Observation | None]
    names: Sequence[str] = ()
    subject: str | None = None
    stated: str | None = None
    is_grounded: bool = False
    """Whether it was read without regard to its form."""


def unchecked(reason: str, message: str) -> Observation:
    return Observation("unchecked", message, reason=reason)


def not_here() -> Observation:
    return unchecked("not_in_repository", "It was not found, and the note does not tie it to this repository.")


def too_little_history() -> Observation:
    return unchecked("incomplete_history", "It is not there, and too little of history can be read to say more.")


def on_branch(branch: str, path: str) -> Observation:
    return Observation("other_branch", f"It exists only on the branch {branch}, in {path}.", branch=branch)
