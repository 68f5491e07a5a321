"""Workspaces, users and tokens. These work on the database itself, so whoever can open it may use them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

import click
from sqlalchemy import Connection

from cli.commands.serve import DEFAULT_PORT
from cli.options import format_option
from cli.output import print_json, print_notice, print_result, print_table, print_text
from service.admin.access import LINK_SECONDS, sign_in_url
from service.context import local_context
from store import access, tokens
from store.owner import Owner

_in_workspace = click.option("--workspace", default="default", show_default=True, help="The workspace's name.")


def _checked(_context: click.Context, _parameter: click.Parameter, name: str) -> str:
    if not 0 < len(name) <= 100 or not name.isprintable() or name != name.strip():
        raise click.BadParameter("Use 1 to 100 printable characters, with no space at either end.")
    return name


@contextmanager
def _transaction() -> Iterator[Connection]:
    with local_context() as context, context.database.write() as connection:
        yield connection


def _find_user(connection: Connection, workspace: str, name: str) -> Owner:
    return access.find_user(connection, access.find_workspace(connection, workspace), name)


def _print_rows(output_format: str, fields: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if output_format == "json":
        print_json({"version": 1, "items": [dict(zip(fields, row, strict=True)) for row in rows]})
    else:
        print_table(["ID", *(field.removesuffix("At").upper() for field in fields[1:])], rows)


def _time(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@click.group()
def workspace() -> None:
    """Manage workspaces. Nothing in one can be seen from another."""


@workspace.command("add")
@click.argument("name", callback=_checked)
@format_option()
def add_workspace(name: str, output_format: str) -> None:
    """Add a workspace."""
    with _transaction() as connection:
        workspace_id = access.add_workspace(connection, name)
    print_result(
        output_format, {"version": 1, "workspaceId": workspace_id, "name": name}, f"Workspace {name} is {workspace_id}."
    )


@workspace.command("list")
@format_option()
def list_workspaces(output_format: str) -> None:
    """List workspaces."""
    with _transaction() as connection:
        rows = access.list_workspaces(connection)
    _print_rows(output_format, ["workspaceId", "name"], [(row.id, row.name) for row in rows])


@click.group()
def user() -> None:
    """Manage users and their roles. One name is one person, in every workspace."""


@user.command("add")
@click.argument("name", callback=_checked)
@click.option("--role", type=click.Choice(["operator", "member", "reviewer"]), default="member", show_default=True)
@_in_workspace
@format_option()
def add_user(name: str, role: str, workspace: str, output_format: str) -> None:
    """Add a user to a workspace, or change their role there.

    A reviewer reads and downloads. A member also submits jobs and cancels their own. An operator also registers
    projects and cancels any job.
    """
    with _transaction() as connection:
        owner = access.set_role(connection, access.find_workspace(connection, workspace), name, role)
    fields = {"userId": owner.user_id, "workspaceId": owner.workspace_id, "name": name, "role": role}
    print_result(output_format, {"version": 1, **fields}, f"{name} has the role {role} in {workspace}.")


@user.command("list")
@_in_workspace
@format_option()
def list_users(workspace: str, output_format: str) -> None:
    """List a workspace's users."""
    with _transaction() as connection:
        rows = access.list_users(connection, access.find_workspace(connection, workspace))
    _print_rows(output_format, ["userId", "name", "role"], rows)


@user.command("remove")
@click.argument("name", callback=_checked)
@_in_workspace
def remove_user(name: str, workspace: str) -> None:
    """Take a user out of a workspace, and end their tokens for it. What they stored stays."""
    with _transaction() as connection:
        access.remove_membership(connection, _find_user(connection, workspace, name))
    print_text(f"{name} is no longer in {workspace}.")


@click.group()
def token() -> None:
    """Issue and revoke bearer tokens, sign-in links and browser sessions. Only their hashes are stored."""


@token.command("add")
@click.argument("user", callback=_checked)
@_in_workspace
@click.option("--label", default="issued", callback=_checked, help="What it is for.")
@click.option("--days", type=click.FloatRange(0, 36_500, min_open=True), help="Let it expire after so many days.")
@format_option()
def add_token(user: str, workspace: str, label: str, days: float | None, output_format: str) -> None:
    """Print a new token for a user. It cannot be shown again."""
    with _transaction() as connection:
        owner = _find_user(connection, workspace, user)
        issued = tokens.issue_token(connection, owner, "bearer", label=label, seconds=days and days * 86_400)
    print_result(output_format, {"version": 1, "tokenId": issued.token_id, "token": issued.secret}, issued.secret)
    if output_format == "text":
        print_notice(f"To revoke it: stilltrue token revoke {issued.token_id}")


@token.command("list")
@_in_workspace
@format_option()
def list_tokens(workspace: str, output_format: str) -> None:
    """List a workspace's tokens, links and sessions, without their secrets."""
    with _transaction() as connection:
        found = tokens.list_tokens(connection, access.find_workspace(connection, workspace))
    rows = [
        (t.id, t.user_name, t.label, *map(_time, (t.created_at, t.expires_at, t.revoked_at)), t.kind) for t in found
    ]
    _print_rows(output_format, ["tokenId", "user", "label", "createdAt", "expiresAt", "revokedAt", "kind"], rows)


@token.command("revoke")
@click.argument("token_id", callback=_checked)
def revoke_token(token_id: str) -> None:
    """End a token, link or session at once, with the browser sessions that came from it."""
    with _transaction() as connection:
        tokens.revoke_token(connection, token_id)
    print_text(f"Revoked {token_id}.")


@token.command("link")
@click.argument("user", default="operator", callback=_checked)
@_in_workspace
@click.option("--url", default=f"http://127.0.0.1:{DEFAULT_PORT}", show_default=True, help="Where the server is.")
def print_link(user: str, workspace: str, url: str) -> None:
    """Print a link that signs a user in to Studio, once, within an hour."""
    with _transaction() as connection:
        link = tokens.issue_token(connection, _find_user(connection, workspace, user), "link", seconds=LINK_SECONDS)
    print_text(sign_in_url(url, link.secret))
    print_notice(f"To end the link or its session: stilltrue token revoke {link.token_id}")
