"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from service.seam.protocol import Service

Command = TypeVar("Command", bound=Callable[..., Any])


def format_option(*formats: str) -> Callable[[Command], Command]:
    """Passes `output_format`. The first format is the default; with none given, they are text and JSON."""
    choices = formats or ("text", "json")
    return click.option(
        "--format", "output_format", type=click.Choice(choices), default=choices[0], help="How to print the result."
    )


def server_option(command: Command) -> Command:
    """Passes `server`, which is None for the store on this machine."""
    help_text = "Work on this server, as the holder of STILLTRUE_TOKEN."
    return click.option("--server", metavar="URL", help=help_text)(command)


def project_option(command: Command) -> Command:
    return click.option("--project", metavar="PROJECT", help="A folder, or a registered project's id or name.")(command)


def open_service(server: str | None) -> "Service":
    """The server's, or with none, this machine's. It is closed when the command ends."""
    keep = click.get_current_context().with_resource
    if server is not None:
        from service.seam.remote import RemoteService
        from stilltrue.client import Client

        return RemoteService(keep(Client(server)))
    from service.context import local_context
    from service.seam.local import LocalService

    return LocalService(keep(local_context()))


def on_memory(run: Callable[..., None]) -> Callable[..., None]:
    """Adds `--server` and passes the `service`, with `--project` as a `project_id`.

    A store or a server that cannot be used is reported as the probe that fails.
    """
    from service.admin.health import naming_failed_server, usable_memory
    from service.checks.targets import project_id_of
    from service.seam.local import LocalService

    @server_option
    @wraps(run)
    def with_service(server: str | None, **given: Any) -> None:
        keep = click.get_current_context().with_resource
        if server is not None:
            keep(naming_failed_server())
        service = LocalService(keep(usable_memory())) if server is None else open_service(server)
        if "project" in given:
            given["project_id"] = project_id_of(service, given.pop("project"))
        run(service, **given)

    return with_service
