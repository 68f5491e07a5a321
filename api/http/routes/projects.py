from typing import Annotated

from fastapi import Path, Query

from api.http.dependencies import CurrentContext, Cursor, Limit
from api.http.routing import new_router
from service.projects import registry
from stilltrue.contract import Branches, Page, Project, ProjectRegistration, ProjectRegistrations, Run

router = new_router("projects")

ProjectId = Annotated[str, Path(alias="projectId")]


@router.get("/projects")
def list_projects(
    context: CurrentContext,
    query: Annotated[str | None, Query(description="Any part of the repository's identity.")] = None,
    identity: Annotated[str | None, Query(alias="repositoryIdentity")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Project]:
    return registry.list_projects(context, query=query, repository_identity=identity, cursor=cursor, limit=limit)


@router.post("/projects", status_code=201)
def add_project(context: CurrentContext, registration: ProjectRegistration) -> Project:
    """Register a project by its git URL. Doing so again gives the same project. For operators."""
    return registry.add_projects(context, ProjectRegistrations(projects=[registration]))[0]


@router.post("/projects/batch", status_code=201)
def add_projects(context: CurrentContext, registrations: ProjectRegistrations) -> Page[Project]:
    """Register many projects, all or none. For operators."""
    return Page(items=registry.add_projects(context, registrations))


@router.get("/projects/{projectId}")
def get_project(context: CurrentContext, project_id: ProjectId) -> Project:
    return registry.get_project(context, project_id)


@router.delete("/projects/{projectId}", status_code=204)
def remove_project(context: CurrentContext, project_id: ProjectId) -> None:
    """Stop following the project. Its jobs and artifacts stay. For operators."""
    registry.remove_project(context, project_id)


@router.get("/projects/{projectId}/branches")
def list_branches(context: CurrentContext, project_id: ProjectId) -> Branches:
    return registry.list_branches(context, project_id)


@router.get("/projects/{projectId}/runs")
def list_runs(context: CurrentContext, project_id: ProjectId, limit: Limit = 30) -> Page[Run]:
    """The project's verdict counts in its latest checks, newest first."""
    return registry.list_project_runs(context, project_id, limit=limit)
