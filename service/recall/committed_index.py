"""Keep recall's passages in step with the committed notes that each project's latest check read."""

from collections import defaultdict
from functools import lru_cache, partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select

from reports.report import Report
from service.context import Context
from service.jobs.artifacts import load_artifact
from service.jobs.set_aside import CheckedRules
from service.notes.entries import findings_by_entry, split_entries
from service.projects.files import ProjectFiles
from stilltrue.artifact import Artifact, Finding
from stilltrue.errors import StilltrueError
from stilltrue.pinned import pin_key, pin_of
from store.access import lock_owner
from store.artifacts import find_artifact
from store.database import AnyRow
from store.inputs import find_input
from store.memory.passages import passage
from store.memory.tables import passages
from store.memory.truth import OUTDATED, doubted, newest_pins, truth_of
from store.owner import Owner
from store.tables import artifacts, jobs, projects, tasks

_JOBS_LOOKED_AT = 20


def index_committed_notes(context: Context) -> None:
    """A passage's origin is the artifact that read it, so a project is indexed again only after a new check."""
    owner = context.caller
    with context.database.read() as connection:
        registered = connection.scalars(select(projects.c.id).where(projects.c.workspace_id == owner.workspace_id))
        latest = {each: check for each in registered.all() if (check := _latest_check(connection, owner, each))}
        known = select(passages.c.project_id, passages.c.origin_id).where(_committed(owner)).distinct()
        indexed = {row.project_id: row.origin_id for row in connection.execute(known)}
    load = lru_cache(maxsize=1)(partial(load_artifact, context))
    for project_id, (job, outdated) in sorted(latest.items(), key=lambda pair: pair[1][0].id):
        if indexed.pop(project_id, None) == job.artifact_id and not outdated:
            continue
        try:
            rows = _passages(context, job, load(job.artifact_id), project_id, outdated)
        except StilltrueError as error:
            if error.code == "database_unavailable":
                raise
            rows = []  # the repository or the artifact is gone, and what it said must not be served as true
        with context.database.write() as connection:
            lock_owner(connection, owner)
            connection.execute(delete(passages).where(_committed(owner), passages.c.project_id == project_id))
            if rows and connection.scalar(select(jobs.c.id).where(jobs.c.id == job.id)):  # or it was erased meanwhile
                connection.execute(passages.insert(), rows)
    if indexed:
        with context.database.write() as connection:
            connection.execute(delete(passages).where(_committed(owner), passages.c.project_id.in_(indexed)))


def _committed(owner: Owner) -> ColumnElement[bool]:
    return owner.owns(passages) & (passages.c.kind == "committed")


def _latest_check(connection: Connection, owner: Owner, project_id: str) -> tuple[AnyRow, bool] | None:
    """The owner's last job that asked for the project's notes, and whether a later one saw another revision."""
    query = select(jobs.c.id, jobs.c.artifact_id, jobs.c.finished_at, tasks.c.position)
    query = query.select_from(tasks.join(jobs).join(artifacts, artifacts.c.job_id == jobs.c.id))
    query = query.where(owner.owns(tasks), tasks.c.project_id == project_id, tasks.c.state == "succeeded")
    query = query.where(jobs.c.kind == "check", artifacts.c.erased_at.is_(None))
    for job in connection.execute(
        query.order_by(jobs.c.created_at.desc(), tasks.c.position).limit(_JOBS_LOOKED_AT)
    ).all():
        pinned = find_input(connection, job.id)
        if pinned and (project := pinned["projects"][job.position])["notes"]:
            return job, pin_of(project) not in newest_pins(connection, owner, project_id)
    return None


def _passages(
    context: Context, job: AnyRow, artifact: Artifact, project_id: str, outdated: bool
) -> list[dict[str, Any]]:
    place = pin_key(artifact["input"]["projects"][job.position])
    by_note: defaultdict[str, list[Finding]] = defaultdict(list)
    findings = [each for each in artifact.get("findings", []) if pin_key(each) == place]
    for finding in CheckedRules(context, job.artifact_id).undismissed(findings):
        by_note[finding["claim"]["note"]].append(finding)
    with context.database.read() as connection:
        stored = find_artifact(connection, context.caller, job.artifact_id)
    snapshots = {snapshot["digest"] for snapshot in artifact["input"]["snapshots"]}
    name = Report(artifact, []).project_name(project_id)
    rows = []
    for project in (each for each in artifact["projects"] if pin_key(each) == place):
        files = ProjectFiles(context, stored, project)
        committed = files.committed_notes(project["notes"])
        for note in (each for each in project["notes"] if each["snapshotDigest"] not in snapshots):
            content = committed.get(note["snapshotDigest"]) or files.read(note["path"])
            text = content.decode("utf-8-sig", errors="replace")
            for entry, own in findings_by_entry(split_entries(text), by_note[note["note"]]):
                truth = truth_of(own, job.id, project["revision"], job.finished_at)
                rows.append(
                    passage(
                        context.caller,
                        "committed",
                        job.artifact_id,
                        entry.text,
                        words=f"{entry.text}\n{entry.headings}",
                        project_id=project_id,
                        note=f"{name}/{note['note']}",
                        line=entry.line,
                        truth=(doubted(truth, OUTDATED) if outdated else truth).to_wire(),
                    )
                )
    return rows
