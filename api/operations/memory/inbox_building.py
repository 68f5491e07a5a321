"""Make a job's Inbox, once. A check never waits for this: it is done on first opening, or by a server in advance."""

import threading
from collections import defaultdict
from functools import partial
from typing import Any

from sqlalchemy import Connection, exists, select

from api.operations.artifacts import load_artifact
from api.operations.context import Caller, Context
from api.operations.excerpts import read_note
from api.operations.memory.cards import Note, make_cards
from stilltrue.artifact import Artifact
from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store.access import lock_owner
from store.artifacts import find_artifact
from store.database import AnyRow, Database, now
from store.memory.inboxes import inbox_rows, store_inbox
from store.memory.tables import inboxes
from store.owner import Owner
from store.tables import artifacts, grants, jobs

# A smaller Inbox is made faster than anyone notices, and most are never opened.
_PREPARED_FROM_BYTES = 2 << 20
_PREPARED_WITHIN_SECONDS = 600
# A reader who arrives while an Inbox is being made waits for it, and does not make it a second time.
_building: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)

_Grants = dict[tuple[str, str], AnyRow]


def build_inbox(context: Context, job: AnyRow) -> None:
    owner = Owner(job.workspace_id, job.owner_id)
    with _building[hash(job.id) % 16]:
        while True:
            with context.database.read() as connection:
                if connection.scalar(select(exists().where(inboxes.c.job_id == job.id))):
                    return None
                granted = _grants(connection, owner)
            artifact = load_artifact(context, job.artifact_id)
            snapshots = {(each["name"], each["digest"]): each for each in artifact["input"].get("snapshots", [])}
            cards = make_cards(artifact, partial(_note, context, job.artifact_id, snapshots, granted))
            rows = inbox_rows(cards, _commit_subjects(artifact))
            with context.database.write() as connection:
                lock_owner(connection, owner)
                find_artifact(connection, context.caller, job.artifact_id)
                if granted.keys() <= _grants(connection, owner).keys():  # or a note was revoked meanwhile
                    return store_inbox(connection, owner, job.id, rows)


def prepare_inboxes(settings: Settings, database: Database) -> None:
    """For a server to repeat: makes the Inbox of the newest large check that has none."""
    with database.read() as connection:
        query = select(jobs).join(artifacts).where(jobs.c.finished_at > now(connection) - _PREPARED_WITHIN_SECONDS)
        query = query.where(jobs.c.kind == "check", ~exists().where(inboxes.c.job_id == jobs.c.id))
        query = query.where(artifacts.c.byte_size >= _PREPARED_FROM_BYTES, artifacts.c.erased_at.is_(None))
        job = connection.execute(query.order_by(jobs.c.finished_at.desc()).limit(1)).first()
    if job:
        build_inbox(Context(settings, database, Caller(job.workspace_id, job.owner_id, "reviewer")), job)


def _grants(connection: Connection, owner: Owner) -> _Grants:
    return {(row.digest, row.document_id): row for row in connection.execute(select(grants).where(owner.owns(grants)))}


def _note(
    context: Context, artifact_id: str, snapshots: dict[tuple[str, str], Any], granted: _Grants, name: str, digest: str
) -> Note:
    snapshot = snapshots.get((name, digest))
    grant = granted.get((digest, snapshot["documentId"])) if snapshot else None
    try:
        content = None if snapshot and not grant else read_note(context, artifact_id, digest).content
    except StilltrueError as error:
        if error.code == "database_unavailable":
            raise
        content = None
    if snapshot is None:
        return Note(name, digest, content, reading={"repositoryPath": name})
    about_a_project = bool(snapshot.get("projectIds")) and not (grant and grant.scope == "user")
    return Note(
        name,
        digest,
        content,
        personal=not (about_a_project or (grant and grant.shared)),
        document_id=snapshot["documentId"],
        host=grant.host if grant else None,
        reading={key: snapshot[key] for key in ("repositoryPath", "writtenAt") if key in snapshot},
    )


def _commit_subjects(artifact: Artifact) -> dict[str, str]:
    caused = (finding for finding in artifact.get("findings", []) if "cause" in finding)
    return {finding["since"] or "": finding["cause"]["subject"].replace("\0", "") for finding in caused}
