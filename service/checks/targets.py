"""The projects that a person names on this machine: a work tree, `PATH@REV`, or one that is registered."""

import os
from collections.abc import Sequence

from analysis.pinning import locate_repository, normalise_remote
from hosts.checkouts import repository_folder
from local.sites import Site, locate, pin
from service.seam.protocol import Service
from stilltrue.contract import Project
from stilltrue.errors import StilltrueError


def find_sites(
    service: Service, arguments: Sequence[str], *, everything: bool = False, staged: bool = False
) -> list[Site]:
    """With `everything`, each registered project that was not named follows those that were."""
    sites = [_named(service, argument, staged) for argument in arguments or ([] if everything else [os.curdir])]
    if everything:
        named = {site.project_id for site in sites}
        sites += [_registered(service, each) for each in service.all_projects() if each.project_id not in named]
    if not sites:
        raise StilltrueError("no_projects", "No project is registered. Add one with `stilltrue project add PATH`.")
    return sites


def find_project(service: Service, name: str) -> Project | None:
    """A registered project, by its id, its URL or its short name."""
    identity = normalise_remote(name) or name
    found = [
        each for each in service.all_projects() if identity in (each.project_id, each.repository_identity, each.name)
    ]
    if len(found) > 1:
        choices = ", ".join(f"{each.project_id} ({each.repository_identity})" for each in found[:5])
        raise StilltrueError("ambiguous_project", f"Several projects are called {name!r}: {choices}.")
    return found[0] if found else None


def project_id_of(service: Service, name: str | None) -> str | None:
    """`name` is a folder, which is registered here if it is new, or a registered project's id, URL or name."""
    return None if name is None else _named(service, name).project_id


def _named(service: Service, argument: str, staged: bool = False) -> Site:
    if located := locate(argument, staged=staged):
        if not located[0].head:
            raise StilltrueError("no_commits", "Before a first commit, only a plain check on this machine can be made.")
        return Site(service.project_of(located[0]).project_id, *located)
    name, _, revision = argument.rpartition("@")
    if project := find_project(service, argument):
        return _registered(service, project)
    if name and (project := find_project(service, name)):
        return _registered(service, project, revision)
    raise StilltrueError("unknown_project", f"{argument!r} is neither a path nor a registered project.", status=404)


def _registered(service: Service, project: Project, revision: str | None = None) -> Site:
    """A project whose clones are all gone is left to fail in the job, so that the others still run."""
    for git_dir in service.clones_of(project):
        try:
            repository = locate_repository(repository_folder(git_dir))
        except StilltrueError:
            continue
        return Site(project.project_id, repository, pin(repository, revision))
    return Site(project.project_id, None, "HEAD" if revision is None else revision)
