"""Bearer tokens, one-time sign-in links and browser sessions. Only a secret's SHA-256 is stored."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, update

from stilltrue.errors import StilltrueError
from store.access import FIRST_OPERATOR, lock_owner
from store.database import AnyRow, upsert
from store.owner import Owner
from store.tables import memberships, tokens, users

TokenKind = Literal["bearer", "link", "session"]

FROM_ENVIRONMENT = "STILLTRUE_TOKEN"

_LIVE = (
    (tokens.c.digest == bindparam("secret_digest"))
    & (tokens.c.kind == bindparam("token_kind"))
    & tokens.c.revoked_at.is_(None)
    & (tokens.c.expires_at.is_(None) | (tokens.c.expires_at > bindparam("moment")))
)
_HOLDER = (
    select(tokens.c.id, tokens.c.parent_id, tokens.c.workspace_id, tokens.c.owner_id, memberships.c.role)
    .join(memberships)
    .where(_LIVE)
)


class IssuedToken(NamedTuple):
    token_id: str
    secret: str


def new_secret() -> str:
    return f"stt_{secrets.token_urlsafe(32)}"


def issue_token(
    connection: Connection,
    owner: Owner,
    kind: TokenKind,
    *,
    label: str = "",
    seconds: float | None = None,
    parent_id: str | None = None,
) -> IssuedToken:
    """It ends when its parent does, if not before."""
    secret = new_secret()
    ends = [] if seconds is None else [time.time() + seconds]
    if parent_id and (parent_ends := connection.scalar(select(tokens.c.expires_at).where(tokens.c.id == parent_id))):
        ends.append(parent_ends)
    row = _row(owner, kind, secret, label)
    connection.execute(tokens.insert().values(**row, parent_id=parent_id, expires_at=min(ends, default=None)))
    return IssuedToken(row["id"], secret)


def adopt_first_token(connection: Connection, secret: str, label: str) -> None:
    """Makes a secret the first operator's. One that an earlier STILLTRUE_TOKEN gave stops working."""
    lock_owner(connection, FIRST_OPERATOR)
    earlier = (tokens.c.label == FROM_ENVIRONMENT) & (tokens.c.digest != _digest(secret))
    connection.execute(delete(tokens).where(FIRST_OPERATOR.owns(tokens), earlier, tokens.c.revoked_at.is_(None)))
    upsert(connection, tokens, _row(FIRST_OPERATOR, "bearer", secret, label), key=["digest"])


def find_holder(connection: Connection, kind: TokenKind, secret: str) -> AnyRow | None:
    """The token's id, parent, workspace and owner, and the owner's role there."""
    return connection.execute(_HOLDER, _presented(kind, secret)).first()


def use_up(connection: Connection, kind: TokenKind, secret: str) -> AnyRow | None:
    """Of any number of callers, one gets the row."""
    return connection.execute(delete(tokens).where(_LIVE).returning(tokens), _presented(kind, secret)).first()


def turn_into_session(connection: Connection, link: AnyRow, seconds: float) -> str:
    """The session keeps the id of the link, which has been used up, so that one revocation covers both."""
    issued = issue_token(
        connection, Owner.of(link), "session", label=link.label, seconds=seconds, parent_id=link.parent_id
    )
    connection.execute(update(tokens).where(tokens.c.id == issued.token_id).values(id=link.id))
    return issued.secret


def list_tokens(connection: Connection, workspace_id: str) -> Sequence[AnyRow]:
    """Every bearer token, and the links and sessions that have not expired."""
    query = select(tokens, users.c.name.label("user_name")).join(users, users.c.id == tokens.c.owner_id)
    is_listed = (tokens.c.kind == "bearer") | (tokens.c.expires_at > time.time())
    query = query.where(tokens.c.workspace_id == workspace_id, is_listed)
    return connection.execute(query.order_by(tokens.c.created_at)).all()


def revoke_token(connection: Connection, token_id: str) -> None:
    """Its links and sessions end with it."""
    if not connection.execute(update(tokens).where(tokens.c.id == token_id).values(revoked_at=time.time())).rowcount:
        raise StilltrueError("unknown_token", "No token has that id. `stilltrue token list` shows them.", status=404)
    connection.execute(delete(tokens).where(tokens.c.parent_id == token_id))


def _row(owner: Owner, kind: TokenKind, secret: str, label: str) -> dict[str, Any]:
    identity = {"id": f"tok_{secrets.token_hex(8)}", "kind": kind, "digest": _digest(secret), "label": label}
    return {**identity, **owner.columns, "created_at": time.time()}


def _presented(kind: TokenKind, secret: str) -> dict[str, Any]:
    return {"secret_digest": _digest(secret), "token_kind": kind, "moment": time.time()}


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
