"""Turn a request's projects into commits and branch tips."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from analysis.pinning import branch_tips, is_commit_id, locate_repository, resolve_revision, validate_revision
from service.context import Context
from service.projects.registry import present, reads_remote
from service.projects.remotes import ask_remotes
from stilltrue.contract import ProjectReference
from stilltrue.errors import StilltrueError
from stilltrue.pinned import (
    InputProject,
    Origin,
)
from store.database import AnyRow
from store.projects import Tips, directories_of, get_projects, update_project
from worker.remotes import ends_access

_REMOTE_SECONDS = 2.0

Pins = list[tuple[InputProject, Origin, StilltrueError | None]]
"""With an error, the project could not be reached. It fails, and the rest of the job runs."""


def pin_projects(context: Context, references: Sequence[ProjectReference], paths: Sequence[Path] | None = None) -> Pins:
    """`paths` gives, for each reference, the one work tree or git directory to use."""
    if paths is not None and not context.caller.local:
        raise StilltrueError("path_not_allowed", "Only a command on this machine may name a path.")
    project_ids = list(dict.fromkeys(reference.project_id for reference in references))
    with context.database.read() as connection:
        projects = get_projects(connection, context.caller.workspace_id, project_ids)
        directories = directories_of(connection, context.caller.workspace_id, project_ids)
    for reference in references:
        validate_revision(reference.revision)
        if reference.repository_identity not in (None, projects[reference.project_id].repository_identity):
            message = f"The repositoryIdentity is not that of project {reference.project_id}."
            raise StilltrueError("identity_mismatch", message)

    clones = {project_id: present(directories[project_id]) for project_id in project_ids}
    remote = {key for key, project in projects.items() if not paths and reads_remote(context, project, clones[key])}
    tips = _remote_tips(context, projects, [reference for reference in references if reference.project_id in remote])
    local_tips = cache(branch_tips)
    pins: Pins = []
    for position, reference in enumerate(references):
        project = projects[reference.project_id]
        revision, origin, error = reference.revision, Origin(None, project.url), None
        branches: dict[str, str] = {}
        if isinstance(known := tips.get(project.id), StilltrueError):
            error = None if is_commit_id(revision) and not ends_access(project.url, known) else known
        elif known:
            revision, branches = _remote_commit(known, revision, project), known["branches"]
        elif candidates := [_git_dir(paths[position])] if paths else clones[project.id]:
            git_dir, revision = _find_commit(candidates, reference, project)
            branches, origin = local_tips(git_dir), Origin.at(git_dir, project.url)
        else:
            error = StilltrueError("repository_unavailable", "The repository is no longer where it was registered.")
            origin = Origin()
        pinned = InputProject(
            projectId=project.id,
            repositoryIdentity=project.repository_identity,
            revision=revision,
            branches=branches,
            notes=reference.notes,
        )
        if reference.working_tree_digest:
            pinned["workingTreeDigest"] = reference.working_tree_digest
        pins.append((pinned, origin, error))
    return pins


def _git_dir(path: Path) -> Path:
    for usual in (path / ".git", path):
        if (usual / "HEAD").is_file():
            return usual.absolute()
    return locate_repository(path).git_dir  # a linked worktree or a submodule


def _find_commit(git_dirs: Sequence[Path], reference: ProjectReference, project: AnyRow) -> tuple[Path, str]:
    """Clones of one remote are one project, but each may have commits that the others lack."""
    for git_dir in git_dirs:
        try:
            return git_dir, resolve_revision(git_dir, reference.revision)
        except StilltrueError as error:
            refusal = error
    raise StilltrueError(refusal.code, f"{project.name}: {refusal.message}")


def _remote_tips(
    context: Context, projects: dict[str, AnyRow], references: Sequence[ProjectReference]
) -> dict[str, Tips | StilltrueError]:
    """A remote that is slow or down is pinned as it was last seen.

    One that refuses is not, except in a fleet: there the workers keep the record, and may have other credentials.
    """
    tips = {each.project_id: projects[each.project_id].tips for each in references}
    # There may be time to ask only some, so those whose record cannot stand in come first.
    by_need = sorted(references, key=lambda each: bool(_commit_among(tips[each.project_id], each.revision)))
    asked = {each.project_id: projects[each.project_id].url for each in by_need}
    answers = ask_remotes(context, asked.values(), _REMOTE_SECONDS)
    for project_id, url in asked.items():
        answer = answers[url]
        if isinstance(answer, StilltrueError):
            is_shut_out = ends_access(url, answer) and not context.settings.fleet
            tips[project_id] = answer if is_shut_out else tips[project_id] or answer
        elif answer != tips[project_id]:
            tips[project_id] = answer
            with context.database.write() as connection:
                update_project(connection, context.caller.workspace_id, project_id, tips=answer)
    return tips


def _remote_commit(tips: Tips, revision: str, project: AnyRow) -> str:
    if commit := _commit_among(tips, revision):
        return commit
    advice = "For a project that is known by its URL, give a branch, a tag or a full commit id."
    raise StilltrueError("unknown_revision", f"{project.name} has no {revision[:80]!r}. {advice}")


def _commit_among(tips: Tips | None, revision: str) -> str | None:
    """Names rank as they do in git: a tag before a branch."""
    if tips is None:
        return None
    if is_commit_id(revision):
        return revision
    if revision == "HEAD":
        return tips["head"]
    tag, branch = re.sub(r"^(refs/)?tags/", "", revision), re.sub(r"^((refs/)?heads|origin)/", "", revision)
    return tips["tags"].get(tag) or tips["branches"].get(revision) or tips["branches"].get(branch)
