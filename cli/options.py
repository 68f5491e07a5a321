"""Options that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from service.seam.protocol import Service
    from stilltrue.client import Client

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


def connect(server: str) -> "Client":
    """A client for `--server`, closed when the command ends."""
    from stilltrue.client import Client

    return click.get_current_context().with_resource(Client(server))


def open_service(server: str | None) -> "Service":
    """The server's, or with none, this machine's. It is closed when the command ends."""
    keep = click.get_current_context().with_resource
    if server is not None:
        from service.seam.remote import RemoteService

        return keep(RemoteService(server))
    from service.context import local_context
    from service.seam.local import LocalService

    return LocalService(keep(local_context()))
