"""Reading artifacts: whole, in outline, or a page of findings at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec

from reports.diff import compare
from service.context import Context
from stilltrue.artifact import Artifact, Finding
from stilltrue.contract import Comparison, Facet, FindingFilter, FindingPage, Outline
from stilltrue.errors import StilltrueError
from store.artifacts import find_artifact, read_outline, stream_artifact
from store.findings import open_findings
from store.paging import invalid_cursor

USUAL_COUNTS: tuple[Facet, ...] = ("verdict", "severity", "project", "kind")
MAX_COMPARED_BYTES = 128 << 20


@dataclass(frozen=True)
class OpenArtifact:
    """`chunks` yields the bytes whose SHA-256 is `digest`, once."""

    artifact_id: str
    job_id: str
    digest: str
    byte_size: int
    chunks: Iterator[bytes]


def open_artifact(context: Context, artifact_id: str) -> OpenArtifact:
    """An artifact can be named by its id or by its digest, here and below."""
    with context.database.read() as connection:
        row = find_artifact(connection, context.caller, artifact_id)
    return OpenArtifact(row.id, row.job_id, row.digest, row.byte_size, stream_artifact(context.database, row))


def load_artifact(context: Context, artifact_id: str) -> Artifact:
    artifact: Artifact = msgspec.json.decode(b"".join(open_artifact(context, artifact_id).chunks))
    return artifact


def artifact_outline(context: Context, artifact_id: str) -> Outline:
    with context.database.read() as connection:
        return Outline.model_validate(
            read_outline(connection, find_artifact(connection, context.caller, artifact_id).id)
        )


def compare_artifacts(context: Context, before_id: str, after_id: str) -> Comparison:
    if max(open_artifact(context, each).byte_size for each in (before_id, after_id)) > MAX_COMPARED_BYTES:
        message = f"The server compares artifacts of up to {MAX_COMPARED_BYTES >> 20} MiB. Use `stilltrue diff`."
        raise StilltrueError("artifact_too_large", message)
    before, after = load_artifact(context, before_id), load_artifact(context, after_id)
    if "findings" not in before or "findings" not in after:
        raise StilltrueError("not_a_check", "Only the artifacts of checks can be compared.")
    return Comparison.model_validate(compare(before, after).as_json())


def list_findings(
    context: Context,
    artifact_id: str,
    wanted: FindingFilter | None = None,
    *,
    count_by: Sequence[Facet] = USUAL_COUNTS,
    cursor: str | None = None,
    limit: int = 100,
) -> FindingPage:
    """In the artifact's order. A cursor is the number of matches to pass over."""
    if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise invalid_cursor()
    start = int(cursor or 0)
    with context.database.read() as connection:
        artifact = find_artifact(connection, context.caller, artifact_id)
        findings = open_findings(connection, artifact.id)
        selected = findings.matching({facet: getattr(wanted, facet, []) for facet in FindingFilter.model_fields})
        page = findings.read(connection, artifact.id, selected[start : start + limit] if start < len(selected) else [])
    return FindingPage.model_construct(
        findings=page,
        total=len(selected),
        counts={facet: findings.count(selected, facet) for facet in count_by},
        next_cursor=str(start + limit) if limit and start + limit < len(selected) else None,
    )


def get_finding(
    context: Context, artifact_id: str, finding_id: str, *, project_id: str | None = None, revision: str | None = None
) -> Finding:
    """Where a job holds the id more than once, `project_id` and `revision` choose; otherwise it is the first."""
    with context.database.read() as connection:
        artifact = find_artifact(connection, context.caller, artifact_id)
        findings = open_findings(connection, artifact.id)
        candidates = findings.read(connection, artifact.id, findings.with_id(finding_id))
    for finding in candidates:
        if project_id in (None, finding["projectId"]) and revision in (None, finding["revision"]):
            return finding
    raise StilltrueError("unknown_finding", "The artifact has no such finding.", status=404)
