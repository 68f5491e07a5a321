"""Keep recall's passages in step with the latest snapshot of each document, and with its latest check."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any

from sqlalchemy import Connection, delete, select

from service.context import Context
from service.jobs.artifacts import load_artifact
from service.jobs.set_aside import CheckedRules
from service.notes.entries import findings_by_entry, split_entries
from service.recall.committed_index import index_committed_notes
from stilltrue.artifact import Finding
from stilltrue.errors import StilltrueError
from stilltrue.pinned import PinnedSnapshot, pin_of
from store.access import lock_owner
from store.artifacts import readable_by
from store.contents import Contents
from store.database import AnyRow
from store.inputs import find_input
from store.memory.passages import ELSEWHERE, passage
from store.memory.tables import indexed_notes, outdated_indexes, passages
from store.memory.truth import OUTDATED, doubted, newest_pins, truth_of
from store.owner import Owner
from store.tables import artifacts, grants, job_snapshots, jobs


@dataclass(frozen=True)
class _Check:
    """A finished check of a note. `outdated` are its projects that a later job saw at another revision."""

    job_id: str
    artifact_id: str
    finished_at: float
    outdated: frozenset[str]


def index_notes(context: Context, mark: str) -> None:
    owner = context.caller
    with context.database.read() as connection:
        granted = connection.execute(select(grants).where(owner.owns(grants)).order_by(grants.c.granted_at)).all()
        latest = {grant.document_id: grant for grant in granted}
        checks = _latest_checks(connection, owner, {(grant.digest, grant.document_id) for grant in latest.values()})
        indexed = {
            row.grant_id: row.grounds
            for row in connection.execute(select(indexed_notes).where(owner.owns(indexed_notes)))
        }
    wanted = [(grant, checks.get((grant.digest, grant.document_id))) for grant in latest.values()]
    read = lru_cache(maxsize=1)(partial(_read_findings, context))
    for grant, check in sorted(wanted, key=lambda pair: pair[1].job_id if pair[1] else ""):
        grounds = repr((grant.name, check and (check.job_id, sorted(check.outdated))))
        if indexed.pop(grant.id, None) != grounds:
            rows = _passages(context, grant, check, read(check.artifact_id) if check else None)
            with context.database.write() as connection:
                _replace(connection, owner, grant, grounds, rows)
    index_committed_notes(context)
    with context.database.write() as connection:
        for superseded in indexed:
            _forget(connection, owner, superseded)
        connection.execute(
            delete(outdated_indexes).where(owner.owns(outdated_indexes), outdated_indexes.c.mark == mark)
        )


def _latest_checks(connection: Connection, owner: Owner, notes: set[tuple[str, str]]) -> dict[tuple[str, str], _Check]:
    finished = (owner.owns(jobs), jobs.c.kind == "check", readable_by(owner), artifacts.c.erased_at.is_(None))
    named = select(
        job_snapshots.c.digest, job_snapshots.c.document_id, jobs.c.id, jobs.c.artifact_id, jobs.c.finished_at
    )
    named = named.select_from(job_snapshots.join(jobs).join(artifacts)).where(*finished).order_by(jobs.c.created_at)
    last = {(row.digest, row.document_id): row for row in connection.execute(named)}
    newest = cache(partial(newest_pins, connection, owner))
    outdated = cache(partial(_outdated_projects, connection, newest))
    return {
        note: _Check(row.id, row.artifact_id, row.finished_at, outdated(row.id))
        for note, row in last.items()
        if note in notes
    }


def _outdated_projects(connection: Connection, newest: Callable[[str], set[str]], job_id: str) -> frozenset[str]:
    pinned = find_input(connection, job_id)
    projects = pinned["projects"] if pinned else []
    current = {project["projectId"] for project in projects if pin_of(project) in newest(project["projectId"])}
    return frozenset(project["projectId"] for project in projects) - current


# For each digest and document: the findings on that note, and how the job bound it.
_Findings = dict[tuple[str, str], tuple[list[Finding], PinnedSnapshot]]


def _read_findings(context: Context, artifact_id: str) -> _Findings | None:
    try:
        artifact = load_artifact(context, artifact_id)
        findings = CheckedRules(context, artifact_id).undismissed(artifact.get("findings", []))
    except StilltrueError as error:
        if error.status in (404, 410):
            return None
        raise
    by_note = defaultdict(list)
    for finding in findings:
        by_note[finding["claim"]["snapshotDigest"], finding["claim"]["note"]].append(finding)
    return {
        (each["digest"], each["documentId"]): (by_note[each["digest"], each["name"]], each)
        for each in artifact["input"]["snapshots"]
    }


def _passages(context: Context, grant: AnyRow, check: _Check | None, found: _Findings | None) -> list[dict[str, Any]]:
    owner = context.caller
    with context.database.read() as connection:
        content = Contents(connection, owner, "note").get(grant.digest)
    entries = split_entries((content or b"").decode("utf-8-sig", errors="replace"))
    findings, pinned = found[grant.digest, grant.document_id] if found else ([], None)
    rows = []
    for entry, own in findings_by_entry(entries, findings):
        truth = truth_of(own, check.job_id, None, check.finished_at) if check and found else None
        if truth and check and any(each["projectId"] in check.outdated for each in own if each["verdict"] == "holds"):
            truth = doubted(truth, OUTDATED)
        bound = pinned and _projects_at(pinned, entry.line)
        rows.append(
            passage(
                owner,
                "snapshot",
                grant.document_id,
                entry.text,
                words=f"{entry.text}\n{entry.headings}",
                source=grant.host or "snapshot",
                grant_id=grant.id,
                project_id=bound[0] if bound and len(bound) == 1 else None,
                scope=ELSEWHERE if bound == [] else None,
                note=grant.name,
                line=entry.line,
                truth=truth and truth.to_wire(),
            )
        )
    return rows


def _projects_at(snapshot: PinnedSnapshot, line: int) -> list[str] | None:
    """None where the line is unbound, and empty where it is about a repository that the job did not have."""
    around = (each["projectIds"] for each in snapshot.get("passages", ()) if each["line"] <= line <= each["endLine"])
    return next(around, snapshot.get("projectIds") or None)


def _replace(connection: Connection, owner: Owner, grant: AnyRow, grounds: str, rows: list[dict[str, Any]]) -> None:
    lock_owner(connection, owner)
    same = (owner.owns(grants), grants.c.id == grant.id, grants.c.digest == grant.digest)
    if connection.scalar(select(grants.c.id).where(*same)) is not None:  # or it was revoked meanwhile
        _forget(connection, owner, grant.id)
        connection.execute(indexed_notes.insert().values(grant_id=grant.id, grounds=grounds, **owner.columns))
        if rows:
            connection.execute(passages.insert(), rows)


def _forget(connection: Connection, owner: Owner, grant_id: int) -> None:
    for table in (passages, indexed_notes):
        connection.execute(delete(table).where(table.c.grant_id == grant_id, owner.owns(table)))
