"""Inside a repository, memory keeps to that project and to what is personal. Another's would mislead."""

import os
from collections.abc import Sequence
from pathlib import Path

from analysis.pinning import Repository, locate_repository
from service.seam.local import LocalService
from service.seam.protocol import Service
from stilltrue.errors import StilltrueError
from stilltrue.recall import NO_PROJECT, Decision, Hit
from store.projects import find_project_id


def project_to_read(service: Service, named: str | None, *, everything: bool = False) -> str | None:
    """None stands for all projects. A read registers nothing."""
    return _choose(service, named, everything=everything, registers=False)


def project_to_write(service: Service, named: str | None, *, everything: bool = False) -> str | None:
    """None stands for no project, which is recalled in all."""
    project_id = _choose(service, named, everything=everything, registers=True)
    return None if project_id == NO_PROJECT else project_id


def project_of_proposal(service: Service, named: str | None, text: str) -> str | None:
    """Unless one is named, the repository here if the text says something of its code, so that it gets verdicts."""
    if named or not isinstance(service, LocalService) or not (project_id := project_to_write(service, None)):
        return named
    from service.items.present import Present
    from service.items.rechecking import check_text
    from service.projects.files import unless_out_of_reach

    with unless_out_of_reach():
        if check_text(service.context, Present(service.context, project_id), text).verdict != "unchecked":
            return project_id
    return None


def compare_with_work_tree(service: Service, project_id: str | None, found: Sequence[Hit | Decision]) -> None:
    """A server knows what was pushed, and only the command knows what has been edited since."""
    if not service.uploads or not any(each.truth.verdict == "holds" for each in found):
        return
    from service.items.present import Clone, repository_here
    from service.recall.freshness import doubt_what_changed

    if (here := repository_here()) and (own := _known_id(service, here)) and project_id in (None, own):
        about_it = [each for each in found if (each.truth.project_id or each.project_id) == own]
        doubt_what_changed(about_it, Clone(own, here).has_changed)


def _choose(service: Service, named: str | None, *, everything: bool, registers: bool) -> str | None:
    if named and everything:
        raise StilltrueError("invalid_request", "Name one project or ask for all, not both.")
    if named or everything:
        return named
    try:
        here = locate_repository(Path.cwd())
    except StilltrueError as error:
        return NO_PROJECT if error.code == "no_commits" else None
    if registers and not service.uploads:
        return service.project_of(here).project_id
    return _known_id(service, here) or NO_PROJECT


def _known_id(service: Service, repository: Repository) -> str | None:
    if isinstance(service, LocalService):
        with service.context.database.read() as connection:
            directory = os.fsencode(repository.common_dir).decode(errors="replace")
            workspace_id = service.context.caller.workspace_id
            return find_project_id(connection, workspace_id, remote=repository.remote, directory=directory)
    try:
        return service.project_of(repository).project_id
    except StilltrueError as error:
        if error.code != "unknown_project":
            raise
        return None
