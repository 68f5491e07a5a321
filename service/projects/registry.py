"""Registering and finding projects."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from analysis.pinning import Repository, branch_tips, find_commits, locate_repository, normalise_remote
from service.context import Context
from service.projects.remotes import ask_remotes
from stilltrue.contract import Branches, Page, Project, ProjectRegistration, ProjectRegistrations, Run
from stilltrue.errors import StilltrueError
from store import projects as stored
from store.artifacts import list_runs
from store.database import AnyRow
from worker.remotes import validate_remote_url

_REGISTRATION_SECONDS = 20.0


def add_project(context: Context, path_or_url: str | Path, *, recheck: list[str] | None = None) -> Project:
    """Registering a repository again, by any of its names, gives the same project."""
    text = str(path_or_url)
    if isinstance(path_or_url, str) and normalise_remote(text) and not (context.caller.local and Path(text).exists()):
        return add_projects(context, ProjectRegistrations(projects=[ProjectRegistration(url=text, recheck=recheck)]))[0]
    _require_local(context)
    if recheck:
        raise StilltrueError("invalid_request", "Only a project that is registered by URL can be re-checked.")
    return add_repository(context, locate_repository(Path(path_or_url)))


def add_repository(context: Context, repository: Repository) -> Project:
    """For a caller that has already located it."""
    _require_local(context)
    with context.database.write() as connection:
        project_id = stored.register_project(
            connection, context.caller, remote=repository.remote, directory=_directory(repository)
        )
        return _project(stored.get_projects(connection, context.caller.workspace_id, [project_id])[project_id])


def add_projects(context: Context, registrations: ProjectRegistrations) -> list[Project]:
    """All or none, by URL. A remote that does not answer is registered too: workers may reach what the API cannot."""
    context.caller.require("operator")
    workspace_id = context.caller.workspace_id
    urls = [each.url.strip() for each in registrations.projects]
    remotes = [_accepted_remote(context, url) for url in urls]
    answers = ask_remotes(context, urls, _REGISTRATION_SECONDS)
    for answer in answers.values():
        if isinstance(answer, StilltrueError) and answer.code == "remote_not_allowed":
            raise answer
    project_ids = {}
    with context.database.write() as connection:
        # In one order, so that two registrations at once cannot deadlock.
        for position in sorted(range(len(urls)), key=remotes.__getitem__):
            project_id = stored.register_project(connection, context.caller, remote=remotes[position])
            changes: dict[str, Any] = {"url": urls[position], "refresh_at": 0}
            if (recheck := registrations.projects[position].recheck) is not None:
                changes |= {"recheck": recheck or None, "owner_id": context.caller.user_id}
            if not isinstance(tips := answers[urls[position]], StilltrueError):
                changes["tips"] = tips
            stored.update_project(connection, workspace_id, project_id, **changes)
            project_ids[position] = project_id
        rows = stored.get_projects(connection, workspace_id, list(project_ids.values()))
    return [_project(rows[project_ids[position]]) for position in range(len(urls))]


def remove_project(context: Context, project_id: str) -> None:
    """Its jobs and artifacts stay."""
    context.caller.require("operator")
    with context.database.write() as connection:
        stored.remove_project(connection, context.caller.workspace_id, project_id)


def get_project(context: Context, project_id: str) -> Project:
    return _project(_row(context, project_id))


def list_projects(
    context: Context,
    *,
    query: str | None = None,
    repository_identity: str | None = None,
    cursor: str | None = None,
    limit: int = 100,
) -> "Page[Project]":
    with context.database.read() as connection:
        rows, next_cursor = stored.list_projects(
            connection,
            context.caller.workspace_id,
            text=query,
            identity=repository_identity,
            cursor=cursor,
            limit=limit,
        )
    return Page(items=[_project(row) for row in rows], next_cursor=next_cursor)


def git_dirs_of(context: Context, project_id: str) -> list[Path]:
    """The project's clones that are still on this machine, the one last used first."""
    with context.database.read() as connection:
        return present(stored.directories_of(connection, context.caller.workspace_id, [project_id])[project_id])


def clone_with(context: Context, project_id: str, revision: str, former: str) -> Path | None:
    """The git directory that a job read or, where that no longer has the commit, a registered one that does.

    A clone without a remote is another project once it has moved, so the other projects' clones come last.
    """
    if _has_commit(Path(former), revision):
        return Path(former)
    with context.database.read() as connection:
        directories = stored.directories_of(connection, context.caller.workspace_id)
    clones = present([*directories.pop(project_id, []), *chain.from_iterable(directories.values())])
    return next((clone for clone in clones if _has_commit(clone, revision)), None)


def _has_commit(git_dir: Path, revision: str) -> bool:
    with suppress(StilltrueError):
        return find_commits(git_dir, [revision])[0] is not None
    return False


def present(directories: Sequence[str]) -> list[Path]:
    return [path for path in map(Path, directories) if (path / "HEAD").exists()]


def reads_remote(context: Context, project: AnyRow, clones: Sequence[Path]) -> bool:
    """A fleet's workers share no disk with the API, so there a URL comes before a clone."""
    return project.url is not None and (context.settings.fleet or not clones)


def list_branches(context: Context, project_id: str) -> Branches:
    project, clones = _row(context, project_id), git_dirs_of(context, project_id)
    if clones and not reads_remote(context, project, clones):
        return Branches(head=find_commits(clones[0], ["HEAD"])[0], branches=branch_tips(clones[0]))
    tips = project.tips or {}
    return Branches(head=tips.get("head"), branches=tips.get("branches", {}))


def list_project_runs(context: Context, project_id: str, *, limit: int = 30) -> "Page[Run]":
    """Its latest checks that the caller may read, newest first."""
    _row(context, project_id)
    with context.database.read() as connection:
        rows = list_runs(connection, context.caller, project_id, limit)
    return Page(items=[Run.model_validate(row._asdict()) for row in rows])


def _row(context: Context, project_id: str) -> AnyRow:
    with context.database.read() as connection:
        return stored.get_projects(connection, context.caller.workspace_id, [project_id])[project_id]


def _project(row: AnyRow) -> Project:
    return Project(
        project_id=row.id,
        repository_identity=row.repository_identity,
        name=row.name,
        url=row.url,
        recheck=row.recheck,
        created_at=row.created_at,
    )


def _directory(repository: Repository) -> str:
    directory = str(repository.common_dir)
    try:
        directory.encode()
    except UnicodeEncodeError:
        raise StilltrueError("invalid_path", f"The path {directory!a} is not valid UTF-8. Rename it.") from None
    return directory


def _require_local(context: Context) -> None:
    if not context.caller.local:
        raise StilltrueError("path_not_allowed", "Over HTTP a project is named by its git URL, never by a path.")


def _accepted_remote(context: Context, url: str) -> str:
    remote = normalise_remote(url)
    if remote is None:
        message = "That is not a git URL. A path can be registered only on its machine, with `stilltrue project add`."
        raise StilltrueError("invalid_url", message)
    if remote.startswith("file://") and not (context.caller.local or context.settings.allow_local_remotes):
        message = "This server takes no file:// URL, unless its operator sets STILLTRUE_ALLOW_LOCAL_REMOTES=1."
        raise StilltrueError("path_not_allowed", message)
    validate_remote_url(url)
    return remote
