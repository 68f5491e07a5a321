"""Making deletions permanent once their grace has ended."""

from sqlalchemy import Connection, delete, exists, select, update

from store.access import FIRST_OPERATOR, remove_membership
from store.database import Database, now, upsert
from store.erasure import erase_owner
from store.memory import tables
from store.memory.audit import audit
from store.memory.passages import compact_index
from store.memory.tables import erasures, items
from store.owner import Owner
from store.tables import memberships, metadata, projects, users

ANONYMOUS = "erased"


def purge_items(database: Database) -> None:
    with database.read() as connection:
        expired = items.c.purge_at <= now(connection)
        if not connection.scalar(select(exists().where(expired))):
            return
    with database.write() as connection:
        connection.execute(delete(items).where(expired))
        compact_index(connection)
    database.scrub()


def due_erasures(database: Database) -> list[Owner]:
    with database.read() as connection:
        due = select(erasures.c.workspace_id, erasures.c.owner_id).where(erasures.c.erase_at <= now(connection))
        return [Owner(*row) for row in connection.execute(due)]


def erase_user(database: Database, owner: Owner) -> None:
    """The rows are deleted once: the first operator may store new ones while the files still wait to be rewritten.

    That wait is kept as a request in nobody's name, so that a rewrite which fails or is interrupted is done again.
    """
    nobody = Owner(owner.workspace_id, ANONYMOUS)
    with database.write() as connection:
        at = now(connection)
        due = delete(erasures).where(owner.owns(erasures), erasures.c.erase_at <= at)
        if owner != nobody and connection.execute(due).rowcount:
            audit(connection, nobody, "user_erased", _delete_rows(connection, owner))
            rewrite = {"requested_at": at, "erase_at": at, **nobody.columns}
            upsert(connection, erasures, rewrite, key=list(nobody.columns), update=["requested_at"])
        requested_at = connection.scalar(select(erasures.c.requested_at).where(nobody.owns(erasures)))
    database.rewrite(metadata.sorted_tables)
    with database.write() as connection:
        connection.execute(delete(erasures).where(nobody.owns(erasures), erasures.c.requested_at == requested_at))
    database.scrub()


def _delete_rows(connection: Connection, owner: Owner) -> int:
    """Returns how many items there were."""
    erase_owner(connection, owner)
    erased_items = connection.execute(delete(items).where(owner.owns(items), items.c.space != "shared")).rowcount
    for table in (tables.decisions, tables.reviews, tables.corrections, tables.outdated_indexes):
        connection.execute(delete(table).where(owner.owns(table)))
    connection.execute(
        delete(tables.passages).where(owner.owns(tables.passages), tables.passages.c.kind == "committed")
    )
    compact_index(connection)
    # What stays is the workspace's: shared items, edits to others' items, registered projects, and the trail.
    kept = (
        items,
        tables.item_changes,
        tables.item_subjects,
        tables.item_vectors,
        tables.passages,
        tables.audit_records,
    )
    for table in kept:
        connection.execute(update(table).where(owner.owns(table)).values(owner_id=ANONYMOUS))
    if owner != FIRST_OPERATOR:  # the machine's own account stays, empty
        connection.execute(update(projects).where(owner.owns(projects)).values(recheck=None))
        remove_membership(connection, owner)
        elsewhere = exists().where(memberships.c.user_id == owner.user_id)
        connection.execute(delete(users).where(users.c.id == owner.user_id, ~elsewhere))
    return erased_items
