from collections.abc import Sequence
from functools import partial

import click

from cli.options import format_option, open_service, server_option
from cli.output import print_json, print_result, print_table, print_text
from reports.safe_text import safe_line
from service.checks.targets import find_project
from service.projects import registry
from stilltrue.notes import USUAL_NOTES


@click.group()
def command() -> None:
    """Register, list and remove projects. A check on this machine registers its own."""


@command.command("add")
@click.argument("locations", metavar="PATH_OR_URL...", nargs=-1, required=True)
@click.option("--recheck", is_flag=True, help="Have a server check its notes whenever its default branch moves.")
@format_option()
@server_option
def add(locations: Sequence[str], recheck: bool, output_format: str, server: str | None) -> None:
    """Register git repositories. Doing so again gives the same project. JSON has one object for each."""
    service = open_service(server)
    globs = list(USUAL_NOTES) if recheck else None
    add_here = partial(registry.add_project, recheck=globs)
    for location in locations:
        project = service.call(add_here, lambda api: partial(api.add_project, recheck=globs), location)
        print_result(output_format, project, safe_line(f"{project.project_id}  {project.repository_identity}"))


@command.command()
@click.argument("name")
@server_option
def remove(name: str, server: str | None) -> None:
    """Forget a project, by its id, URL or short name. Its repository, jobs and artifacts stay."""
    service = open_service(server)
    project = find_project(service, name)
    service.call(registry.remove_project, lambda api: api.remove_project, project.project_id if project else name)
    print_text(safe_line(f"Removed {name}."))


@command.command("list")
@click.argument("query", required=False)
@format_option()
@server_option
def list_(query: str | None, output_format: str, server: str | None) -> None:
    """List the registered projects, or those whose identity holds QUERY."""
    projects = list(open_service(server).all_projects(query))
    if output_format == "json":
        print_json({"version": 1, "items": projects})
    elif projects:
        print_table(
            ["PROJECT", "NAME", "REPOSITORY"], [(p.project_id, p.name, p.repository_identity) for p in projects]
        )
    else:
        print_text("No projects.")
