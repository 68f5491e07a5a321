"""Make a job's Inbox, once. A check never waits for this: it is done on first opening, or by a server in advance."""

import threading

from sqlalchemy import Connection, exists, select

from service.context import Caller, Context
from service.inbox.cards import Note, make_cards
from service.jobs.artifacts import load_artifact
from service.jobs.set_aside import CheckedRules
from service.notes.snapshots import note_text
from service.projects.files import ProjectFiles, unless_out_of_reach
from stilltrue.artifact import Artifact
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

# A smaller one's Inbox is made faster than anyone notices, and most are never opened.
LARGE_ARTIFACT_BYTES = 2 << 20
_PREPARED_JOBS = 10
# A reader who arrives while an Inbox is being made waits for it, and does not make it a second time.
_building = [threading.Lock() for _ in range(16)]

_Grants = dict[tuple[str, str], AnyRow]


def build_inbox(context: Context, job: AnyRow) -> None:
    """It goes round again only where a note is revoked while the Inbox is being made."""
    database, owner = context.database, Owner.of(job)
    with _building[hash(job.id) % len(_building)]:
        while True:
            with database.read() as connection:
                if is_ready(connection, job.id):
                    return
                granted = _grants(connection, owner, job.id)
                stored = find_artifact(connection, context.caller, job.artifact_id)
            artifact = load_artifact(context, job.artifact_id)
            notes = _Notes(context, stored, artifact, granted)
            findings = CheckedRules(context, stored.id).undismissed(artifact.get("findings", []))
            cards = make_cards(findings, notes.read)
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


class _Notes:
    """The notes of one artifact, as its cards need them."""

    def __init__(self, context: Context, stored: AnyRow, artifact: Artifact, granted: _Grants) -> None:
        self._context, self._granted = context, granted
        self._snapshots = {(each["name"], each["digest"]): each for each in artifact["input"].get("snapshots", [])}
        self._committed: dict[str, bytes] = {}
        self._uncommitted: dict[str, bytes] = {}
        for project in artifact["projects"]:
            files = ProjectFiles(context, stored, project)
            with unless_out_of_reach():
                self._uncommitted |= files.uncommitted_notes(project["notes"])
            with unless_out_of_reach():
                self._committed |= files.committed_notes(project["notes"])

    def read(self, name: str, digest: str) -> Note:
        snapshot = self._snapshots.get((name, digest))
        if snapshot is None:
            text, is_uncommitted = self._project_text(name, digest), digest not in self._committed
            return Note(name, digest, text, uncommitted=is_uncommitted, reading={"repositoryPath": name})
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
        with unless_out_of_reach():
            if content := self._committed.get(digest) or self._uncommitted.get(digest):
                return note_text(digest, name, content).content
        return None

    def _granted_text(self, name: str, grant: AnyRow) -> str | None:
        with unless_out_of_reach(), self._context.database.read() as connection:
            stored = read_snapshot(connection, Owner.of(grant), grant.digest)
            return note_text(grant.digest, name, stored.content).content
        return None


def _commit_subjects(artifact: Artifact) -> dict[str, str]:
    caused = (finding for finding in artifact.get("findings", []) if "cause" in finding)
    return {finding["since"] or "": finding["cause"]["subject"].replace("\0", "") for finding in caused}
