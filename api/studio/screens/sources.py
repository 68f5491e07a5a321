"""Sources, and the reader. A body is sent only in answer to a POST, which no browser makes in advance."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from fastapi import Response

from api.studio.markdown import MAX_MARKS
from api.studio.visit import CurrentVisit, Visit, attempt, if_readable, new_router
from service.context import Context
from service.jobs.artifacts import artifact_outline, list_findings
from service.jobs.excerpts import read_note
from service.jobs.lifecycle import get_job, job_input, list_jobs
from service.notes.browsing import list_documents, read_allowed_document, read_document
from service.notes.snapshots import list_snapshots, read_snapshot
from service.projects.registry import list_projects
from stilltrue.artifact import NoteRead
from stilltrue.contract import MAX_PROJECTS, FindingFilter, Job, Outline
from stilltrue.documents import Document
from stilltrue.errors import StilltrueError
from stilltrue.native_requests import DocumentReadRequest
from stilltrue.results import result_of

ROWS_SHOWN = 100
_CHECKS_SEARCHED = 30

router = new_router()


@router.get("/sources")
def source_list(visit: CurrentVisit, query: str = "") -> Response:
    """`query` is any part of a name. Each list shows its first matches."""
    context, needle = visit.context, query.casefold()
    inventory = attempt(list_documents, context)
    refusal = inventory if isinstance(inventory, StilltrueError) else None
    sources, documents = [], defaultdict[str, list[Document]](list)
    if not isinstance(inventory, StilltrueError):
        for document in inventory["documents"]:
            if needle in document["nativeIdentity"]["path"].casefold():
                documents[document["sourceId"]].append(document)
        sources = [source for source in inventory["sources"] if not needle or source["sourceId"] in documents]
    snapshots = list_snapshots(context, latest=True, limit=1000).items
    return visit.show(
        "sources/page.html",
        query=query,
        refusal=refusal,
        sources=sorted(sources, key=lambda source: not source["documentCount"]),
        documents=documents,
        committed=[row for row in _committed_notes(context) if needle in row[2]["note"].casefold()],
        snapshots=[snapshot for snapshot in snapshots if needle in snapshot.name.casefold()],
        projects=list_projects(context, limit=MAX_PROJECTS).items,
        limit=ROWS_SHOWN,
    )


@router.post("/parts/documents/{document_id}")
def native_document(visit: CurrentVisit, document_id: str, consent: DocumentReadRequest) -> Response:
    """Without the switches it is read only under a standing consent."""
    context = visit.context
    if consent.include_memory_content:
        read = read_document(context, document_id, **consent.model_dump(by_alias=False, exclude={"version"}))
    else:
        read = read_allowed_document(context, document_id)
    return _document_reader(visit, read["content"], read["digest"], document_id, read)


@router.post("/parts/snapshots/{digest}")
def snapshot(visit: CurrentVisit, digest: str, document: str = "") -> Response:
    return _document_reader(visit, read_snapshot(visit.context, digest).content, digest, document)


@router.post("/parts/jobs/{job_id}/notes/{digest}")
def checked_note(visit: CurrentVisit, job_id: str, digest: str, project: str, note: str) -> Response:
    job = get_job(visit.context, job_id)
    content = read_note(visit.context, result_of(job).artifact_id, digest).content
    return _reader(visit, content, digest, job, FindingFilter(note=[note], project=[project]))


def _document_reader(visit: Visit, content: str, digest: str, document_id: str, read: Any = None) -> Response:
    """With the latest check of this document and these very bytes: an equal file may be about another project."""
    for job, _ in _recent_checks(visit.context):
        for each in job_input(visit.context, job.job_id)["snapshots"]:
            if (each["digest"], each["documentId"]) == (digest, document_id):
                return _reader(visit, content, digest, job, FindingFilter(note=[each["name"]]), read)
    return _reader(visit, content, digest, None, None, read)


def _reader(
    visit: Visit, content: str, digest: str, job: Job | None, wanted: FindingFilter | None, document: Any = None
) -> Response:
    page = job and list_findings(visit.context, result_of(job).artifact_id, wanted, count_by=(), limit=MAX_MARKS)
    findings = [each for each in (page.findings if page else ()) if each["claim"]["snapshotDigest"] == digest]
    return visit.show(
        "sources/reader.html",
        content=content,
        job=job,
        findings=findings,
        verdicts=Counter(finding["verdict"] for finding in findings),
        project_ids=sorted({finding["projectId"] for finding in findings}),
        document=document,
    )


def _committed_notes(context: Context) -> Iterator[tuple[Job, str, NoteRead]]:
    """Those of each project's latest check."""
    seen = set()
    for job, outline in _recent_checks(context):
        for project in outline.projects:
            notes = [note for note in project["notes"] if "path" in note]
            if notes and project["projectId"] not in seen:
                seen.add(project["projectId"])
                yield from ((job, project["projectId"], note) for note in notes)


def _recent_checks(context: Context) -> Iterator[tuple[Job, Outline]]:
    for job in list_jobs(context, state=("succeeded", "partial"), kind="check", limit=_CHECKS_SEARCHED).items:
        if job.result and (outline := if_readable(artifact_outline, context, job.result.artifact_id)):
            yield job, outline
