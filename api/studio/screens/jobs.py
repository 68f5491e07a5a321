"""Jobs: the list, starting one, watching one, and comparing two."""

from typing import Annotated, Any

from fastapi import Query, Response
from msgspec.structs import asdict
from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from api.studio.pins import pins_of
from api.studio.visit import CurrentVisit, attempt, if_readable, new_router
from service.context import Context
from service.jobs import artifacts, lifecycle
from service.jobs.own_settings import committed_settings
from service.jobs.set_aside import CheckedRules
from service.notes.browsing import list_documents
from service.notes.snapshots import list_snapshots
from service.projects.registry import list_projects
from service.requests import request_of
from stilltrue.artifact import Verdict
from stilltrue.contract import (
    FINISHED_STATES,
    MAX_PAGE,
    MAX_PROJECTS,
    FindingFilter,
    Job,
    JobState,
    Outline,
    ProjectReference,
)
from stilltrue.errors import StilltrueError
from stilltrue.memory import Counter
from stilltrue.notes import USUAL_NOTES
from stilltrue.results import result_of

JOBS_SHOWN = 15
FINDINGS_SHOWN = 30
CHANGES_SHOWN = 200
# A slow remote costs the page its marks on what is set aside, and no longer a wait than this.
_FETCH_SECONDS = 3.0

router = new_router()


class FindingsShown(BaseModel):
    verdict: Verdict | None = None
    start: Counter = 0


@router.get("/jobs")
def job_list(visit: CurrentVisit, state: JobState | None = None, cursor: str | None = None) -> Response:
    context = visit.context
    page = lifecycle.list_jobs(context, state=state, cursor=cursor, limit=JOBS_SHOWN)
    rows = [(job, pins_of(context, job.job_id), _verdicts(context, job)) for job in page.items]
    return visit.show("jobs/list.html", rows=rows, state=state, cursor=cursor, next_cursor=page.next_cursor)


@router.get("/jobs/new")
def new_job(visit: CurrentVisit, project: str = "", source: str = "", document: str = "") -> Response:
    """`project` is chosen beforehand. A `source` or a `document` of native memory is read when the job starts."""
    context = visit.context
    context.caller.require("member")
    inventory = if_readable(list_documents, context)
    sources = {each["sourceId"]: each for each in (inventory["sources"] if inventory else ())}
    opened = next((each for each in inventory["documents"] if each["id"] == document), None) if inventory else None
    memory = sources.get(opened["sourceId"] if opened else source)
    if (source or document) and memory is None:
        raise StilltrueError("unknown_document", "That memory is no longer on this machine.", status=404)
    projects = list_projects(context, limit=MAX_PROJECTS).items
    chosen = [each.project_id for each in projects if each.project_id == project or len(projects) == 1]
    if memory:
        # Against any other project its verdicts would be wrong, and recall would repeat them.
        chosen = memory.get("projectIds", [])
        projects = [each for each in projects if each.project_id in chosen or memory["binding"] == "global"]
    return visit.show(
        "jobs/new.html",
        projects=projects,
        snapshots=[] if memory else list_snapshots(context, latest=True, limit=MAX_PAGE).items,
        usual_notes=USUAL_NOTES,
        chosen=chosen,
        memory=memory,
        document=opened,
        has_native=inventory is not None,
        closed=[each for each in sources.values() if each["documentCount"] and not each["allowed"]],
    )


@router.get("/parts/projects/{project_id}/settings")
def project_settings(visit: CurrentVisit, project_id: str, revision: str) -> dict[str, Any]:
    """What the command line would take from the project's own settings."""
    settings = committed_settings(visit.context, request_of(ProjectReference, project_id=project_id, revision=revision))
    limits = {to_camel(name): value for name, value in asdict(settings.limits).items() if value is not None}
    return {"notes": settings.notes, "limits": limits}


@router.get("/jobs/compare")
def comparison(visit: CurrentVisit, job: Annotated[list[str], Query(min_length=2, max_length=2)]) -> Response:
    before, after = sorted((lifecycle.get_job(visit.context, each) for each in job), key=lambda each: each.created_at)
    changes = artifacts.compare_artifacts(visit.context, result_of(before).artifact_id, result_of(after).artifact_id)
    sides = [(each, pins_of(visit.context, each.job_id)) for each in (before, after)]
    return visit.show("jobs/compare.html", sides=sides, changes=changes, limit=CHANGES_SHOWN)


@router.get("/jobs/{job_id}")
def job_page(visit: CurrentVisit, job_id: str, shown: Annotated[FindingsShown, Query()]) -> Response:
    context = visit.context
    job = lifecycle.get_job(context, job_id)
    outline = attempt(artifacts.artifact_outline, context, job.result.artifact_id) if job.result else None
    result: dict[str, Any] = {"outline": None, "withheld": outline, "findings": None, "verdicts": None}
    if isinstance(outline, Outline):
        result |= {"outline": outline, "withheld": None}
        if job.kind == "check":
            wanted = FindingFilter(verdict=[shown.verdict] if shown.verdict else [])
            result["verdicts"] = _verdicts(context, job)
            result["findings"] = artifacts.list_findings(
                context, result_of(job).artifact_id, wanted, count_by=(), cursor=str(shown.start), limit=FINDINGS_SHOWN
            )
            result["standing_of"] = CheckedRules(context, result_of(job).artifact_id, _FETCH_SECONDS).standing_of
    return visit.show(
        "jobs/job.html",
        job=job,
        finished=job.state in FINISHED_STATES,
        tasks=lifecycle.job_projects(context, job_id).projects,
        pins=pins_of(context, job_id),
        shown=shown,
        page_size=FINDINGS_SHOWN,
        **result,
    )


def _verdicts(context: Context, job: Job) -> dict[str, int] | None:
    if job.result is None or job.kind != "check":
        return None
    page = if_readable(artifacts.list_findings, context, job.result.artifact_id, count_by=["verdict"], limit=0)
    return page.counts["verdict"] if page else None
