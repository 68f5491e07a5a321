"""Who is calling: tokens, sign-in links and browser sessions."""

import os
from dataclasses import dataclass

from sqlalchemy import Connection

from service.context import Caller, Context
from stilltrue.contract import Identity, Workspace
from stilltrue.errors import StilltrueError
from store import tokens
from store.access import memberships_of
from store.database import Database
from store.owner import Owner

LINK_SECONDS = 3600
SESSION_SECONDS = 14 * 86_400


@dataclass(frozen=True)
class Credential:
    """`token_id` is the bearer token that the caller holds, or that their session came from."""

    caller: Caller
    token_id: str


def authenticate(
    database: Database, kind: tokens.TokenKind, secret: str, workspace_id: str | None = None
) -> Credential:
    """A token works in the workspace that it was issued for, unless another of its user's is asked for."""
    with database.read() as connection:
        holder = tokens.find_holder(connection, kind, secret)
        if holder is None:
            raise unauthenticated("The token is unknown, expired or revoked.")
        roles = {holder.workspace_id: holder.role}
        workspace_id = workspace_id or holder.workspace_id
        if workspace_id not in roles:
            roles = {row.id: row.role for row in memberships_of(connection, holder.owner_id)}
    if workspace_id not in roles:
        raise StilltrueError("unknown_workspace", "You belong to no such workspace.", status=404)
    return Credential(Caller(workspace_id, holder.owner_id, roles[workspace_id]), holder.parent_id or holder.id)


def unauthenticated(message: str) -> StilltrueError:
    return StilltrueError("unauthenticated", message, status=401)


def who_am_i(context: Context) -> Identity:
    caller = context.caller
    with context.database.read() as connection:
        rows = memberships_of(connection, caller.user_id)
    return Identity(
        user_id=caller.user_id,
        name=rows[0].user_name,
        workspace_id=caller.workspace_id,
        role=caller.role,
        workspaces=[Workspace(workspace_id=row.id, name=row.name, role=row.role) for row in rows],
    )


def issue_link(connection: Connection, owner: Owner, token_id: str | None = None) -> str:
    """A code that starts one session, once. It can be put in a URL, which a bearer token must never be."""
    return tokens.issue_token(connection, owner, "link", seconds=LINK_SECONDS, parent_id=token_id).secret


def link_for(database: Database, credential: Credential) -> str:
    """A link whose session ends when the credential's token does."""
    with database.write() as connection:
        return issue_link(connection, credential.caller, credential.token_id)


def start_session(database: Database, code: str) -> str:
    """Uses up a link's code, and returns the session's secret."""
    with database.write() as connection:
        link = tokens.use_up(connection, "link", code)
        if link is None:
            raise unauthenticated(
                "The sign-in link has been used or has expired. `stilltrue token link` prints another."
            )
        return tokens.turn_into_session(connection, link, SESSION_SECONDS)


def end_session(database: Database, secret: str) -> None:
    with database.write() as connection:
        tokens.use_up(connection, "session", secret)


def first_credential(context: Context) -> Credential:
    """Registers STILLTRUE_TOKEN as the first operator's or, without it, a token that is kept in the home."""
    settings = context.settings
    if settings.token:
        return _adopt(context.database, settings.token, tokens.FROM_ENVIRONMENT)
    if settings.token_file.exists() and (kept := settings.token_file.read_text().strip()):
        try:
            return _adopt(context.database, kept, "kept in the home")
        except StilltrueError as error:
            if error.code != "token_revoked":
                raise
    secret = tokens.new_secret()
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    settings.token_file.unlink(missing_ok=True)
    with open(settings.token_file, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(secret + "\n")
    return _adopt(context.database, secret, "kept in the home")


def _adopt(database: Database, secret: str, label: str) -> Credential:
    with database.write() as connection:
        tokens.adopt_first_token(connection, secret, label)
        if tokens.find_holder(connection, "bearer", secret) is None:
            raise StilltrueError("token_revoked", "STILLTRUE_TOKEN has been revoked. Set it to a new secret.")
    return authenticate(database, "bearer", secret)


def sign_in_url(server: str, code: str) -> str:
    return f"{server.rstrip('/')}/sign-in?code={code}"
