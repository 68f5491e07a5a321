"""A job's pinned input: its shape, and loading it for a task."""

import zlib
from dataclasses import dataclass
from typing import Literal, NotRequired

from sqlalchemy import select
from typing_extensions import TypedDict

from stilltrue.artifact import Evidence, Failure
from stilltrue.errors import StilltrueError
from store.database import Database
from store.owner import Owner
from store.tables import job_inputs, jobs, overlays, snapshots, tasks


class PinnedProject(TypedDict):
    projectId: str
    repositoryIdentity: str
    revision: str
    workingTreeDigest: NotRequired[str]
    branches: dict[str, str]
    notes: list[str]


class PinnedPassage(TypedDict):
    line: int
    endLine: int
    projectIds: list[str]


class PinnedSnapshot(TypedDict):
    """`writtenAt` is in seconds since the epoch."""

    digest: str
    documentId: str
    sourceId: str
    name: str
    writtenAt: NotRequired[int]
    projectIds: NotRequired[list[str]]
    repositoryPath: NotRequired[str]
    siblings: NotRequired[list[str]]
    passages: NotRequired[list[PinnedPassage]]
    discovered: NotRequired[bool]


class PinnedLimits(TypedDict):
    maxFiles: int
    maxBytes: int
    timeoutMs: int


class PinnedInput(TypedDict):
    """The artifact's `input`. `inputDigest` is the SHA-256 of its canonical JSON."""

    version: Literal[1]
    kind: Literal["check", "symbols"]
    projects: list[PinnedProject]
    snapshots: list[PinnedSnapshot]
    evidence: list[Evidence]
    limits: PinnedLimits


@dataclass(frozen=True)
class ProjectOrigin:
    """Where a project's objects are. Use `git_dir` where it is on this machine, else a mirror of `url`."""

    git_dir: str | None
    url: str | None


@dataclass(frozen=True)
class JobInput:
    """`repositories` follows the order of the input's projects. `notes` and `overlays` are contents by digest."""

    owner: Owner
    input: PinnedInput
    input_digest: str
    repositories: list[ProjectOrigin]
    notes: dict[str, bytes]
    overlays: dict[str, bytes]


def load_input(database: Database, job_id: str, position: int | None = None) -> JobInput:
    """With a `position`, only that project's notes and overlays are loaded."""
    with database.read() as connection:
        query = select(job_inputs, jobs.c.input_digest).join(jobs).where(jobs.c.id == job_id)
        row = connection.execute(query).one_or_none()
        if row is None:
            raise _erased()
        owner = Owner.of(row)
        pinned: PinnedInput = row.input
        places = select(tasks.c.git_dir, tasks.c.url).where(tasks.c.job_id == job_id, tasks.c.project_id.is_not(None))
        repositories = [ProjectOrigin(*place) for place in connection.execute(places.order_by(tasks.c.position))]
        chosen = pinned["projects"] if position is None else [pinned["projects"][position]]
        project_ids = {project["projectId"] for project in chosen}
        note_digests = {
            snapshot["digest"]
            for snapshot in pinned["snapshots"]
            if not snapshot.get("projectIds")
            or project_ids.intersection(snapshot["projectIds"])
            or any(project_ids.intersection(passage["projectIds"]) for passage in snapshot.get("passages", ()))
        }
        named: list[PinnedProject | Evidence] = [*chosen, *pinned["evidence"]]
        overlay_digests = {
            each["workingTreeDigest"]
            for each in named
            if "workingTreeDigest" in each and each["projectId"] in project_ids
        }
        loaded = []
        for table, digests in ((snapshots, note_digests), (overlays, overlay_digests)):
            contents = select(table.c.digest, table.c.content).where(owner.owns(table), table.c.digest.in_(digests))
            loaded.append({digest: content for digest, content in connection.execute(contents)} if digests else {})  # noqa: C416
            if len(loaded[-1]) < len(digests):
                raise _erased()
    return JobInput(owner, pinned, row.input_digest, repositories, *loaded)


def load_results(database: Database, job_id: str) -> list[bytes | Failure]:
    """For merging: each project's result, or why it has none, in the order of the input's projects."""
    query = select(tasks.c.result, tasks.c.failure).where(tasks.c.job_id == job_id, tasks.c.project_id.is_not(None))
    with database.read() as connection:
        rows = connection.execute(query.order_by(tasks.c.position)).all()
    if any(row.failure is None and row.result is None for row in rows):
        raise StilltrueError("job_finished", "The job has already ended.", status=409)
    return [row.failure or zlib.decompress(row.result) for row in rows]


def _erased() -> StilltrueError:
    return StilltrueError("input_erased", "An input of the job has been erased.", status=410)
