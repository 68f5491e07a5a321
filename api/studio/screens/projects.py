"""Projects: how true each one's notes have been, and the items kept about it."""

from fastapi import Response

from api.studio.pins import pins_of, telling_runs
from api.studio.visit import CurrentVisit, new_router
from service.items.editing import count_items, list_items
from service.projects.registry import get_project, list_project_runs, list_projects
from service.requests import request_of
from stilltrue.memory import ItemFilter, ItemListing

PROJECTS_SHOWN = 24

router = new_router()


@router.get("/projects")
def project_list(visit: CurrentVisit, query: str = "", cursor: str | None = None) -> Response:
    context = visit.context
    page = list_projects(context, query=query or None, cursor=cursor, limit=PROJECTS_SHOWN)
    rows = [
        (
            project,
            telling_runs(context, project.project_id, list_project_runs(context, project.project_id).items),
            count_items(context, ItemFilter(project_id=project.project_id)).total,
        )
        for project in page.items
    ]
    return visit.show("projects/list.html", rows=rows, query=query, cursor=cursor, next_cursor=page.next_cursor)


@router.get("/projects/{project_id}")
def project_page(visit: CurrentVisit, project_id: str, cursor: str | None = None) -> Response:
    context = visit.context
    runs = list_project_runs(context, project_id).items
    return visit.show(
        "projects/project.html",
        project=get_project(context, project_id),
        runs=runs,
        telling=telling_runs(context, project_id, runs),
        pins={run.job_id: pins_of(context, run.job_id) for run in runs},
        kept=list_items(context, request_of(ItemListing, project_id=project_id, cursor=cursor)),
        cursor=cursor,
    )
