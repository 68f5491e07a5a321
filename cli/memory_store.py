"""Reviewed memory as commands reach it: in the store on this machine, or on a server."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

import click

from cli.options import Command, connect, open_service
from service.admin.health import naming_failed_probe, unreachable, usable_memory
from service.context import Context
from service.projects.local_project import local_project_id
from stilltrue.errors import StilltrueError
from stilltrue.recall import Probe

P = ParamSpec("P")
T = TypeVar("T")

_REMOTE_PROBES = {"server_unreachable": "server", "unexpected_response": "server", "database_unavailable": "connect"}


def project_option(command: Command) -> Command:
    return click.option("--project", metavar="PROJECT", help="A folder, or a registered project's id or name.")(command)


class MemoryStore:
    """It is closed when the command ends."""

    def __init__(self, server: str | None) -> None:
        self._server = server
        if server is None:
            self._context = click.get_current_context().with_resource(usable_memory())
        else:
            self._client = connect(server)

    def run(self, operation: Callable[Concatenate[Context, P], T], *arguments: P.args, **options: P.kwargs) -> T:
        """On a server, the client's call of the same name stands in for the operation."""
        if self._server is None:
            with naming_failed_probe(self._context.settings):
                return operation(self._context, *arguments, **options)
        try:
            answer: T = getattr(self._client, operation.__name__)(*arguments, **options)
        except StilltrueError as error:
            if error.code in _REMOTE_PROBES:
                raise unreachable(Probe(name=_REMOTE_PROBES[error.code], ok=False, detail=error.message)) from error
            raise
        return answer

    def project_id(self, project: str | None) -> str | None:
        if self._server is None or project is None:
            return project and self.run(local_project_id, project)
        from service.checks.targets import find_targets

        return find_targets(open_service(self._server), [project])[0].project.project_id
