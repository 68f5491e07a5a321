"""Load a job's pinned input and results for a task."""

import zlib

from sqlalchemy import select

from stilltrue.artifact import Evidence, Failure
from stilltrue.errors import StilltrueError
from stilltrue.pinned import InputProject, JobInput, Origin, PinnedInput
from store.database import Database
from store.owner import Owner
from store.tables import job_inputs, overlays, snapshots, tasks


def load_input(database: Database, job_id: str, position: int | None = None) -> JobInput:
    """With a `position`, only that project's notes and overlays are loaded."""
    with database.read() as connection:
        query = select(job_inputs).where(job_inputs.c.job_id == job_id)
        row = connection.execute(query).one_or_none()
        if row is None:
            raise _erased()
        owner = Owner.of(row)
        pinned: PinnedInput = row.input
        places = select(tasks.c.git_dir, tasks.c.url).where(tasks.c.job_id == job_id, tasks.c.project_id.is_not(None))
        origins = [Origin.at(*place) for place in connection.execute(places.order_by(tasks.c.position))]
        chosen = pinned["projects"] if position is None else [pinned["projects"][position]]
        project_ids = {project["projectId"] for project in chosen}
        note_digests = {
            snapshot["digest"]
            for snapshot in pinned["snapshots"]
            if not snapshot.get("projectIds")
            or project_ids.intersection(snapshot["projectIds"])
            or any(project_ids.intersection(passage["projectIds"]) for passage in snapshot.get("passages", ()))
        }
        named: list[InputProject | Evidence] = [*chosen, *pinned["evidence"]]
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
    return JobInput(pinned, origins, *loaded)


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
