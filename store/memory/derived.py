"""What the rest of the store tells reviewed memory, so that nothing derived from a note outlives or lags it."""

import secrets

from sqlalchemy import Connection, bindparam, delete, select

from store.database import upsert
from store.memory.passages import compact_index
from store.memory.tables import outdated_indexes, passages
from store.owner import Owner

_MARK = select(outdated_indexes.c.mark).where(
    outdated_indexes.c.workspace_id == bindparam("workspace_id"), outdated_indexes.c.owner_id == bindparam("owner_id")
)


def mark_notes_changed(connection: Connection, owner: Owner) -> None:
    """After a grant or a finished check. The next recall does the indexing, so that a check never waits for it."""
    row = {"mark": secrets.token_hex(8), **owner.columns}
    upsert(connection, outdated_indexes, row, key=["workspace_id", "owner_id"], update=["mark"])


def forget_note_texts(connection: Connection, owner: Owner) -> None:
    """After a revocation or an erasure. Passages and corrections go with their grant."""
    compact_index(connection)
    mark_notes_changed(connection, owner)


def forget_committed_notes(connection: Connection, workspace_id: str, project_id: str) -> None:
    """After a project is removed."""
    of_project = (passages.c.workspace_id == workspace_id, passages.c.project_id == project_id)
    connection.execute(delete(passages).where(*of_project, passages.c.kind == "committed"))


def outdated_mark(connection: Connection, owner: Owner) -> str | None:
    """None where the owner's notes are indexed as they stand."""
    mark: str | None = connection.scalar(_MARK, owner.columns)
    return mark
