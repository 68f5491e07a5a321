"""Workspaces, users and their roles."""

import secrets
from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, select

from stilltrue.errors import StilltrueError
from store.database import AnyRow, now, upsert
from store.identities import FIRST_USER, FIRST_WORKSPACE
from store.owner import Owner
from store.tables import memberships, users, workspaces

FIRST_OPERATOR = Owner(workspace_id=FIRST_WORKSPACE, user_id=FIRST_USER)


def add_first_operator(connection: Connection) -> None:
    """Every database starts with the identity under which the CLI on its machine works."""
    workspace, user, created_at = FIRST_OPERATOR.workspace_id, FIRST_OPERATOR.user_id, now(connection)
    connection.execute(workspaces.insert().values(id=workspace, name=workspace, created_at=created_at))
    connection.execute(users.insert().values(id=user, name=user, created_at=created_at))
    connection.execute(memberships.insert().values(workspace_id=workspace, user_id=user, role="operator"))


def add_workspace(connection: Connection, name: str) -> str:
    row = {"id": f"wsp_{secrets.token_hex(8)}", "name": name, "created_at": now(connection)}
    upsert(connection, workspaces, row, key=["name"])
    return find_workspace(connection, name)


def find_workspace(connection: Connection, name: str) -> str:
    found: str | None = connection.scalar(select(workspaces.c.id).where(workspaces.c.name == name))
    if found is None:
        raise StilltrueError("unknown_workspace", f"There is no workspace named {name!r}.", status=404)
    return found


def list_workspaces(connection: Connection) -> Sequence[AnyRow]:
    return connection.execute(select(workspaces).order_by(workspaces.c.name)).all()


def set_role(connection: Connection, workspace_id: str, name: str, role: str) -> Owner:
    """Adds the user, and adds them to the workspace, where needed."""
    user = {"id": f"usr_{secrets.token_hex(8)}", "name": name, "created_at": now(connection)}
    upsert(connection, users, user, key=["name"])
    user_id = connection.execute(select(users.c.id).where(users.c.name == name)).scalar_one()
    if Owner(workspace_id, user_id) == FIRST_OPERATOR and role != "operator":
        raise StilltrueError("first_operator", "The first operator keeps that role: the CLI works as them.", status=409)
    membership = {"workspace_id": workspace_id, "user_id": user_id, "role": role}
    upsert(connection, memberships, membership, key=["workspace_id", "user_id"], update=["role"])
    return Owner(workspace_id, user_id)


def list_users(connection: Connection, workspace_id: str) -> Sequence[AnyRow]:
    query = select(users.c.id, users.c.name, memberships.c.role).join(memberships)
    return connection.execute(query.where(memberships.c.workspace_id == workspace_id).order_by(users.c.name)).all()


def find_user(connection: Connection, workspace_id: str, name: str) -> Owner:
    for user in list_users(connection, workspace_id):
        if user.name == name:
            return Owner(workspace_id, user.id)
    raise StilltrueError("unknown_user", f"The workspace has no user named {name!r}.", status=404)


def remove_membership(connection: Connection, owner: Owner) -> None:
    """Their tokens for the workspace go with it."""
    if owner == FIRST_OPERATOR:
        raise StilltrueError(
            "first_operator", "The first operator cannot be removed: the CLI works as them.", status=409
        )
    where = (memberships.c.workspace_id == owner.workspace_id, memberships.c.user_id == owner.user_id)
    connection.execute(delete(memberships).where(*where))


def lock_owner(connection: Connection, owner: Owner) -> None:
    """Puts one owner's submissions, contents and erasures in a single order. Take it before any job's lock.

    It locks no row, since a former member has none but may still have jobs. On SQLite, writing is already exclusive.
    """
    if connection.dialect.name != "sqlite":
        name = func.hashtextextended(f"{owner.workspace_id} {owner.user_id}", 0)
        connection.execute(select(func.pg_advisory_xact_lock(name)))


def memberships_of(connection: Connection, user_id: str) -> Sequence[AnyRow]:
    query = select(workspaces.c.id, workspaces.c.name, memberships.c.role, users.c.name.label("user_name"))
    query = query.select_from(memberships.join(workspaces).join(users)).where(users.c.id == user_id)
    return connection.execute(query.order_by(workspaces.c.name)).all()
