"""The projects that a person names on this machine: a work tree, `PATH@REV`, or one that is registered."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from analysis.pinning import locate_repository, normalise_remote
from hosts.checkouts import repository_folder
from local.sites import Site, locate, pin
from service.seam.protocol import Service, all_projects
from stilltrue.contract import Project
from stilltrue.errors import StilltrueError


@dataclass(frozen=True)
class Target(Site):
    project: Project


def find_targets(
    service: Service,
    arguments: Sequence[str],
    *,
    everything: bool = False,
    site_of: Callable[[str], Site | None] = locate,
) -> list[Target]:
    """With `everything`, each registered project that was not named follows those that were."""
    targets = [
        _named(service, argument, site_of(argument)) for argument in arguments or ([] if everything else [os.curdir])
    ]
    if everything:
        named = {target.project.project_id for target in targets}
        targets += [_registered(service, each) for each in all_projects(service) if each.project_id not in named]
    if not targets:
        raise StilltrueError("no_projects", "No project is registered. Add one with `stilltrue project add PATH`.")
    return targets


def find_project(service: Service, name: str) -> Project | None:
    """A registered project, by its id, its URL or its short name."""
    identity = normalise_remote(name) or name
    found = [
        each for each in all_projects(service) if identity in (each.project_id, each.repository_identity, each.name)
    ]
    if len(found) > 1:
        choices = ", ".join(f"{each.project_id} ({each.repository_identity})" for each in found[:5])
        raise StilltrueError("ambiguous_project", f"Several projects are called {name!r}: {choices}.")
    return found[0] if found else None


def _named(service: Service, argument: str, site: Site | None) -> Target:
    if site and site.repository:
        return Target(site.repository, site.revision, service.project_of(site.repository))
    name, _, revision = argument.rpartition("@")
    if project := find_project(service, argument):
        return _registered(service, project)
    if name and (project := find_project(service, name)):
        return _registered(service, project, revision)
    raise StilltrueError("unknown_project", f"{argument!r} is neither a path nor a registered project.", status=404)


def _registered(service: Service, project: Project, revision: str | None = None) -> Target:
    """A project whose clones are all gone is left to fail in the job, so that the others still run."""
    for git_dir in service.clones_of(project):
        try:
            repository = locate_repository(repository_folder(git_dir))
        except StilltrueError:
            continue
        return Target(repository, pin(repository, revision), project)
    return Target(None, "HEAD" if revision is None else revision, project)
