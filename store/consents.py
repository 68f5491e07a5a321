"""What an owner has said about native memory: standing consents, bindings made by hand, and folders to look in."""

from collections.abc import Iterable

from sqlalchemy import Connection, delete, select

from store.database import now, upsert
from store.owner import Owner
from store.tables import consents, memory_folders, source_bindings

_OWNER = ("workspace_id", "owner_id")


def allowed_sources(connection: Connection, owner: Owner) -> set[str]:
    return set(connection.scalars(select(consents.c.source_id).where(owner.owns(consents))))


def allow(connection: Connection, owner: Owner, source_id: str) -> None:
    values = owner.columns | {"source_id": source_id, "granted_at": now(connection)}
    upsert(connection, consents, values, key=(*_OWNER, "source_id"))


def revoke(connection: Connection, owner: Owner, source_id: str) -> None:
    connection.execute(delete(consents).where(owner.owns(consents), consents.c.source_id == source_id))


def bindings(connection: Connection, owner: Owner) -> dict[str, str]:
    """The project of each source."""
    query = select(source_bindings.c.source_id, source_bindings.c.project_id).where(owner.owns(source_bindings))
    return {row.source_id: row.project_id for row in connection.execute(query)}


def bind(connection: Connection, owner: Owner, source_id: str, project_id: str) -> None:
    values = owner.columns | {"source_id": source_id, "project_id": project_id}
    upsert(connection, source_bindings, values, key=(*_OWNER, "source_id"), update=("project_id",))


def unbind(connection: Connection, owner: Owner, source_id: str) -> None:
    connection.execute(
        delete(source_bindings).where(owner.owns(source_bindings), source_bindings.c.source_id == source_id)
    )


def remembered_folders(connection: Connection, owner: Owner) -> list[str]:
    query = select(memory_folders.c.path).where(owner.owns(memory_folders)).order_by(memory_folders.c.path)
    return list(connection.scalars(query))


def remember_folders(connection: Connection, owner: Owner, paths: Iterable[str]) -> None:
    for path in paths:
        upsert(connection, memory_folders, owner.columns | {"path": path}, key=(*_OWNER, "path"))
