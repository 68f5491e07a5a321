"""Make a job's Inbox, once. A check never waits for this: it is done on first opening, or by a server in advance."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy import Connection, exists, select

from api.operations.artifacts import load_artifact
from api.operations.context import Caller, Context
from api.operations.excerpts import read_committed_notes, read_note, read_project_file
from api.operations.memory.cards import Note, make_cards
from api.operations.memory.inbox import LARGE_ARTIFACT_BYTES
from api.operations.snapshots import note_text
from api.reports.report import alarms_in
from api.reports.settings import SETTINGS_FILE, Dismissal, parse_settings
from stilltrue.artifact import Artifact
from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store.access import lock_owner
from store.artifacts import find_artifact
from store.database import AnyRow, Database
from store.memory.inboxes import begin_inbox, fill_inbox, inbox_rows, is_ready
from store.memory.keys import key_of
from store.memory.tables import inboxes
from store.owner import Owner
from store.snapshots import read_snapshot
from store.tables import artifacts, grants, job_snapshots, jobs

_PREPARED_JOBS = 10
# A reader who arrives while an Inbox is being made waits for it, and does not make it a second time.
_building = [threading.Lock() for _ in range(16)]

_Grants = dict[tuple[str, str], AnyRow]


def build_inbox(context: Context, job: AnyRow) -> None:
    """It goes round again only where a note is revoked while the Inbox is being made."""
    database, owner = context.database, Owner(job.workspace_id, job.owner_id)
    with _building[hash(job.id) % len(_building)]:
        while True:
            with database.read() as connection:
                if is_ready(connection, job.id):
                    return
                granted = _grants(connection, owner, job.id)
                stored = find_artifact(connection, context.caller, job.artifact_id)
            artifact = load_artifact(context, job.artifact_id)
            notes = _Notes(context, stored, artifact, granted)
            cards = make_cards(artifact, notes.read, _dismissals(context, stored, artifact))
            rows, grounds = inbox_rows(cards, _commit_subjects(artifact)), key_of(repr(sorted(granted)))
            with database.write() as connection:
                lock_owner(connection, owner)
                find_artifact(connection, context.caller, job.artifact_id)
                if granted.keys() != _grants(connection, owner, job.id).keys():
                    continue
                begin_inbox(connection, owner, job.id, grounds)
            fill_inbox(database, owner, job.id, grounds, rows)


def prepare_inboxes(settings: Settings, database: Database) -> None:
    """For a server to repeat: of the latest jobs, takes the newest large check that has no Inbox, and makes it."""
    latest = select(jobs.c.id).where(jobs.c.finished_at.is_not(None)).order_by(jobs.c.finished_at.desc())
    query = select(jobs).join(artifacts).where(jobs.c.id.in_(latest.limit(_PREPARED_JOBS).correlate(None)))
    query = query.where(jobs.c.kind == "check", ~exists().where(inboxes.c.job_id == jobs.c.id, inboxes.c.ready))
    query = query.where(artifacts.c.byte_size >= LARGE_ARTIFACT_BYTES, artifacts.c.erased_at.is_(None))
    with database.read() as connection:
        job = connection.execute(query.order_by(jobs.c.finished_at.desc()).limit(1)).first()
    if job:
        build_inbox(Context(settings, database, Caller(job.workspace_id, job.owner_id, "reviewer")), job)


def _grants(connection: Connection, owner: Owner, job_id: str) -> _Grants:
    named = (grants.c.digest == job_snapshots.c.digest) & (grants.c.document_id == job_snapshots.c.document_id)
    query = select(grants).join(job_snapshots, named).where(owner.owns(grants), job_snapshots.c.job_id == job_id)
    return {(row.digest, row.document_id): row for row in connection.execute(query)}


def _dismissals(context: Context, stored: AnyRow, artifact: Artifact) -> dict[str, list[Dismissal]]:
    """For each project, what its settings dismissed when it was checked. Settings out of reach dismiss nothing."""
    stale = {finding["projectId"] for finding in alarms_in(artifact)}
    # The cards are the same for every reader, so it is the job's owner who reads its uncommitted settings.
    as_owner = replace(context, caller=Caller(stored.workspace_id, stored.owner_id, "reviewer"))
    found: dict[str, list[Dismissal]] = {project_id: [] for project_id in stale}
    for project in (each for each in artifact["projects"] if each["projectId"] in stale):
        with _unless_out_of_reach():
            settings = parse_settings(read_project_file(as_owner, stored, project, SETTINGS_FILE))
            found[project["projectId"]] += settings.dismissed
    return found


@contextmanager
def _unless_out_of_reach() -> Iterator[None]:
    """A repository or a snapshot may be gone. A database that is away must not leave its mark on an Inbox."""
    try:
        yield
    except StilltrueError as error:
        if error.code == "database_unavailable":
            raise


class _Notes:
    """The notes of one artifact, as its cards need them."""

    def __init__(self, context: Context, stored: AnyRow, artifact: Artifact, granted: _Grants) -> None:
        self._context, self._artifact_id, self._granted = context, stored.id, granted
        self._snapshots = {(each["name"], each["digest"]): each for each in artifact["input"].get("snapshots", [])}
        self._committed: dict[str, bytes] = {}
        for project in artifact["projects"]:
            with _unless_out_of_reach():
                self._committed |= read_committed_notes(context, stored, project)

    def read(self, name: str, digest: str) -> Note:
        snapshot = self._snapshots.get((name, digest))
        if snapshot is None:
            return Note(name, digest, self._project_text(name, digest), reading={"repositoryPath": name})
        grant = self._granted.get((digest, snapshot["documentId"]))
        about_a_project = bool(snapshot.get("projectIds")) and not (grant and grant.scope == "user")
        return Note(
            name,
            digest,
            self._granted_text(name, grant) if grant else None,
            personal=not (about_a_project or (grant and grant.shared)),
            document_id=snapshot["documentId"],
            host=grant.host if grant else None,
            reading={key: snapshot[key] for key in ("repositoryPath", "writtenAt") if key in snapshot},
        )

    def _project_text(self, name: str, digest: str) -> str | None:
        with _unless_out_of_reach():
            if digest in self._committed:
                return note_text(digest, name, self._committed[digest]).content
            return read_note(self._context, self._artifact_id, digest).content
        return None

    def _granted_text(self, name: str, grant: AnyRow) -> str | None:
        with _unless_out_of_reach(), self._context.database.read() as connection:
            stored = read_snapshot(connection, Owner(grant.workspace_id, grant.owner_id), grant.digest)
            return note_text(grant.digest, name, stored.content).content
        return None


def _commit_subjects(artifact: Artifact) -> dict[str, str]:
    caused = (finding for finding in artifact.get("findings", []) if "cause" in finding)
    return {finding["since"] or "": finding["cause"]["subject"].replace("\0", "") for finding in caused}
