"""A job's pinned input, as the command line and the server make it, the store keeps it and a worker runs it."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NotRequired, Self

from msgspec import Struct, json
from typing_extensions import TypedDict

from stilltrue.artifact import Evidence, NamedProject

# How long a server may fetch a pinned project's files while a request waits.
FETCH_SECONDS = 60.0
UPLOADS_SOURCE_ID = hashlib.sha256(b'["upload"]').hexdigest()
_LATEST_TIME = 253_402_214_400  # the last day that a date can name

PinKey = tuple[str, str, str | None]
"""A project, a revision and a work tree: one of the things that a job checks."""


class InputProject(NamedProject):
    revision: str
    workingTreeDigest: NotRequired[str]
    branches: dict[str, str]
    notes: list[str]


class PinnedPassage(TypedDict):
    line: int
    endLine: int
    projectIds: list[str]


class PinnedSnapshot(TypedDict):
    """`writtenAt` is in seconds since the epoch. `lineTimes` dates each line, where some are older than that."""

    digest: str
    documentId: str
    sourceId: str
    name: str
    writtenAt: NotRequired[int]
    lineTimes: NotRequired[list[int]]
    projectIds: NotRequired[list[str]]
    repositoryPath: NotRequired[str]
    siblings: NotRequired[list[str]]
    passages: NotRequired[list[PinnedPassage]]
    discovered: NotRequired[bool]


class PinnedLimits(TypedDict):
    maxFiles: int
    maxBytes: int
    timeoutMs: int


USUAL_LIMITS = PinnedLimits(maxFiles=200_000, maxBytes=2 << 30, timeoutMs=3_600_000)
HIGHEST_LIMITS = PinnedLimits(maxFiles=1 << 40, maxBytes=1 << 50, timeoutMs=86_400_000)


class PinnedInput(TypedDict):
    """The artifact's `input`. `inputDigest` is the SHA-256 of its canonical JSON."""

    version: Literal[1]
    kind: Literal["check", "symbols"]
    projects: list[InputProject]
    snapshots: list[PinnedSnapshot]
    evidence: list[Evidence]
    limits: PinnedLimits


class Origin(Struct, frozen=True):
    """Where a project's objects are: in `git_dir` if that is on this machine, else in a mirror of `url`.

    A folder's name need not be UTF-8, so it is held as bytes.
    """

    git_dir: bytes | None = None
    url: str | None = None

    @classmethod
    def at(cls, git_dir: Path | str | None, url: str | None = None) -> Self:
        return cls(bytes(Path(git_dir).absolute()) if git_dir else None, url)

    @property
    def folder(self) -> str | None:
        return os.fsdecode(self.git_dir) if self.git_dir else None


class JobInput(Struct, frozen=True):
    """`origins` follows the input's projects. `notes` and `overlays` are the contents that its digests name."""

    input: PinnedInput
    origins: list[Origin]
    notes: dict[str, bytes]
    overlays: dict[str, bytes]


def pin_key(pinned: Mapping[str, Any]) -> PinKey:
    """Of an input's project, a summary, a finding or an evidence record."""
    return pinned["projectId"], pinned["revision"], pinned.get("workingTreeDigest")


def pin_of(pinned: Mapping[str, Any]) -> str:
    """The key within one project, as a column holds it."""
    return " ".join(part or "" for part in pin_key(pinned)[1:])


def upload_id(name: str) -> str:
    """The document of a note that came from no host is known by its name."""
    return hashlib.sha256(json.encode([UPLOADS_SOURCE_ID, name])).hexdigest()


def believable_time(seconds: int | None) -> int | None:
    return seconds if seconds is not None and 0 <= seconds <= _LATEST_TIME else None
