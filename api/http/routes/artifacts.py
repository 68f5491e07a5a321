from typing import Annotated

from fastapi import Header, Path, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from api.http.dependencies import CurrentContext
from api.http.routing import new_router
from service.jobs import artifacts, excerpts, set_aside
from stilltrue.artifact import Artifact, Finding
from stilltrue.contract import (
    MAX_PAGE,
    Comparison,
    Facet,
    FindingFilter,
    FindingPage,
    NoteText,
    Outline,
    SetAside,
    SourceExcerpt,
)

router = new_router("artifacts")

ArtifactId = Annotated[str, Path(alias="artifactId", description="An artifact's id, or its digest.")]
FindingId = Annotated[str, Path(alias="findingId")]
InProject = Annotated[str | None, Query(alias="projectId")]


class FindingQuery(FindingFilter):
    count_by: list[Facet] = Field(default=list(artifacts.USUAL_COUNTS))
    cursor: str | None = None
    limit: int = Field(default=100, ge=0, le=MAX_PAGE)


@router.get("/artifacts/{artifactId}", response_model=Artifact, responses={304: {"description": "Not modified"}})
def download_artifact(
    context: CurrentContext,
    artifact_id: ArtifactId,
    known: Annotated[str, Header(alias="If-None-Match")] = "",
) -> Response:
    """The bytes whose SHA-256 is the job's `result.digest`. 410 once a snapshot that it used has been erased."""
    artifact = artifacts.open_artifact(context, artifact_id)
    headers = {"ETag": f'"{artifact.digest}"'}
    if known == "*" or headers["ETag"] in known:
        return Response(status_code=304, headers=headers)
    headers["Content-Length"] = str(artifact.byte_size)
    headers["Content-Disposition"] = f'attachment; filename="{artifact.job_id}.json"'
    return StreamingResponse(artifact.chunks, headers=headers, media_type="application/json")


@router.get("/artifacts/{artifactId}/outline")
def get_outline(context: CurrentContext, artifact_id: ArtifactId) -> Outline:
    """The artifact's state, projects, notes, coverage and failures."""
    return artifacts.artifact_outline(context, artifact_id)


@router.get("/artifacts/{artifactId}/findings")
def list_findings(
    context: CurrentContext, artifact_id: ArtifactId, query: Annotated[FindingQuery, Query()]
) -> FindingPage:
    """Repeat a filter to allow several values. `countBy` names the facets to count the matches by."""
    return artifacts.list_findings(
        context, artifact_id, query, count_by=query.count_by, cursor=query.cursor, limit=query.limit
    )


@router.get("/artifacts/{artifactId}/findings/{findingId}")
def get_finding(
    context: CurrentContext,
    artifact_id: ArtifactId,
    finding_id: FindingId,
    project_id: InProject = None,
    revision: str | None = None,
) -> Finding:
    return artifacts.get_finding(context, artifact_id, finding_id, project_id=project_id, revision=revision)


@router.get("/artifacts/{artifactId}/findings/{findingId}/source")
def read_source(
    context: CurrentContext,
    artifact_id: ArtifactId,
    finding_id: FindingId,
    project_id: InProject = None,
    revision: str | None = None,
    part: excerpts.Part = "evidence",
    index: Annotated[int, Query(ge=0)] = 0,
    lines: Annotated[int, Query(ge=0, le=200)] = 10,
) -> SourceExcerpt:
    """The code of one of the finding's records, with `lines` lines on either side."""
    return excerpts.read_source(
        context, artifact_id, finding_id, project_id=project_id, revision=revision, part=part, index=index, lines=lines
    )


@router.get("/artifacts/{artifactId}/notes/{digest}")
def read_note(context: CurrentContext, artifact_id: ArtifactId, digest: str) -> NoteText:
    """The text of a note that was checked, by a claim's `snapshotDigest`."""
    return excerpts.read_note(context, artifact_id, digest)


@router.get("/artifacts/{artifactId}/set-aside")
def list_set_aside(
    context: CurrentContext,
    artifact_id: ArtifactId,
    project_id: Annotated[str, Query(alias="projectId")],
    revision: str | None = None,
    digest: Annotated[str | None, Query(alias="workingTreeDigest")] = None,
) -> SetAside:
    """The findings that a project's `.stilltrue.toml`, baseline and comments set aside, as they were checked."""
    return set_aside.list_set_aside(context, artifact_id, project_id, revision=revision, working_tree_digest=digest)


@router.get("/artifacts/{artifactId}/comparison")
def compare_artifacts(
    context: CurrentContext, artifact_id: ArtifactId, before: Annotated[str, Query(description="The earlier artifact.")]
) -> Comparison:
    return artifacts.compare_artifacts(context, before, artifact_id)
