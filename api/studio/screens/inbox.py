"""The Inbox, and the Inspector of one card."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Literal

from fastapi import Path, Query, Response
from pydantic import BaseModel

from api.studio.listings import Listing, Piece, code_listing, difference, note_listing
from api.studio.markdown import first_words
from api.studio.names import shortener
from api.studio.pins import pins_of
from api.studio.visit import CurrentVisit, attempt, if_readable, new_router
from service.context import Context
from service.inbox.corrections import inbox_patches
from service.inbox.listing import get_card, read_inbox, summarise_at_once
from service.items.editing import count_items
from service.jobs import excerpts
from service.jobs.artifacts import list_findings
from service.jobs.lifecycle import get_job, list_jobs
from service.projects.registry import list_project_runs, list_projects
from stilltrue.artifact import Finding, Verdict
from stilltrue.contract import Job, Run, SourceExcerpt
from stilltrue.errors import StilltrueError
from stilltrue.inbox import Card, InboxFilter
from stilltrue.memory import Counter, ItemFilter, Label, Prose
from stilltrue.results import result_of

PAGE_SIZE = 30
_CHECKS_OFFERED = 12
_MAX_EXCERPTS = 3
_PATCH_LINES_SHOWN = 400
_PROJECTS_WATCHED = 5

router = new_router()


class Filters(BaseModel):
    """The Inbox's URL. `page` holds the cursor of each page so far, so that there is a way back."""

    job: Label | None = None
    show: Literal["stale", "candidate", "decided"] | None = None
    verdict: Verdict | None = None
    project: Label | None = None
    note: Prose | None = None
    since: Label | None = None
    group: Literal["note", "commit"] | None = None
    page: list[Counter] = []
    card: Counter | None = None

    def for_inbox(self) -> InboxFilter:
        return InboxFilter(
            job_id=self.job,
            kind=None if self.show == "decided" else self.show,
            decided=self.show == "decided",
            verdict=self.verdict,
            project_id=self.project,
            note=self.note,
            since=self.since,
            group_by=self.group or "note",
            cursor=self.page[-1] if self.page else None,
            limit=PAGE_SIZE,
        )


@dataclass(frozen=True)
class Exhibit:
    """A piece of code, or why it cannot be shown. `revision` is None for uncommitted work."""

    project_id: str
    path: str
    revision: str | None
    listing: Listing | None
    error: StilltrueError | None


@router.get("/")
def inbox(visit: CurrentVisit, filters: Annotated[Filters, Query()]) -> Response:
    context = visit.context
    page = read_inbox(context, filters.for_inbox())
    if page.job_id is None:
        unfinished = list_jobs(context, state=("queued", "running"), limit=1).items
        return visit.show("inbox/welcome.html", projects=list_projects(context, limit=1).items, unfinished=unfinished)

    def group_of(card: Card) -> tuple[str | None, ...]:
        if filters.group == "commit":
            return card.kind, card.findings[0]["since"] if card.kind == "stale" else None
        return card.kind, card.project_id, card.entry.note, card.entry.snapshot_digest

    job, pins = get_job(context, page.job_id), pins_of(context, page.job_id)
    summary, is_counted = summarise_at_once(context, job.job_id)
    titles = {card.card_id: _title(card) for card in page.cards}
    return visit.show(
        "inbox/page.html",
        job=job,
        pins=pins,
        newer=_newer_run(context, job, [pin.project_id for pin in pins]),
        verdicts=list_findings(context, result_of(job).artifact_id, count_by=["verdict"], limit=0).counts["verdict"],
        filters=filters,
        query=filters.model_dump(exclude={"card"}),
        summary=summary,
        is_counted=is_counted,
        stale_items=count_items(context, ItemFilter(stale=True)).total,
        titles=titles,
        short_title=shortener(titles.values()),
        short_now=shortener(card.findings[0]["now"] or "" for card in page.cards),
        short_note=shortener(each.value for each in summary.notes),
        groups=[list(cards) for _, cards in groupby(page.cards, group_of)],
        next_cursor=page.next_cursor,
    )


def _title(card: Card) -> str:
    if card.kind == "stale":
        return card.findings[0]["claim"]["text"].replace("`", "")
    return first_words(card.entry.text or "")


def _newer_run(context: Context, job: Job, project_ids: list[str]) -> Run | None:
    pages = (if_readable(list_project_runs, context, each, limit=1) for each in project_ids[:_PROJECTS_WATCHED])
    runs = (run for page in pages if page for run in page.items if run.created_at > job.created_at)
    return max(runs, key=lambda run: run.created_at, default=None)


@router.get("/parts/jobs/{job_id}/patches")
def patches(visit: CurrentVisit, job_id: str) -> Response:
    return visit.show(
        "inbox/patches.html", patches=inbox_patches(visit.context, job_id).items, lines_shown=_PATCH_LINES_SHOWN
    )


@router.get("/parts/jobs/{job_id}/checks")
def other_checks(visit: CurrentVisit, job_id: str) -> Response:
    """The recent checks whose Inbox the caller may open."""
    context = visit.context
    recent = list_jobs(context, state=("succeeded", "partial"), kind="check", limit=_CHECKS_OFFERED).items
    readable = (job for job in recent if not job.personal or job.owner_id == context.caller.user_id)
    checks = [(job, pins_of(context, job.job_id)) for job in readable]
    return visit.show("inbox/checks.html", checks=checks, current=job_id)


@router.get("/parts/jobs/{job_id}/cards/{card_id}")
def inspector(
    visit: CurrentVisit,
    job_id: str,
    card_id: Annotated[int, Path(ge=0, lt=2**31)],
    claim: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """`claim` chooses among a candidate's findings."""
    context = visit.context
    card, job = get_card(context, job_id, card_id), get_job(context, job_id)
    finding = card.findings[min(claim, len(card.findings) - 1)]
    note = if_readable(excerpts.read_note, context, result_of(job).artifact_id, card.entry.snapshot_digest)
    return visit.show(
        "inbox/inspector.html",
        job=job,
        card=card,
        finding=finding,
        note=note and note_listing(note.content, finding["claim"]),
        then=list(
            _exhibits(context, job, finding, "formerEvidence" if finding.get("formerEvidence") else "formerLocation")
        ),
        now=list(_exhibits(context, job, finding, "evidence" if finding["evidence"] else "locations")),
        fix=_fix(card),
    )


def _exhibits(context: Context, job: Job, finding: Finding, part: excerpts.Part) -> Iterator[Exhibit]:
    for index, record in enumerate(excerpts.records_of(finding, part)[:_MAX_EXCERPTS]):
        excerpt = attempt(
            excerpts.read_source,
            context,
            result_of(job).artifact_id,
            finding["id"],
            project_id=finding["projectId"],
            revision=finding["revision"],
            part=part,
            index=index,
            lines=8 if finding["claim"]["kind"] == "path" else 3,
        )
        listing = code_listing(excerpt) if isinstance(excerpt, SourceExcerpt) and _is_text(excerpt) else None
        # A location with no line may well be a folder.
        is_bare_path = part == "locations" and "line" not in record
        at = finding if part == "locations" else record
        yield Exhibit(
            record.get("projectId", finding["projectId"]),
            record["path"],
            None if "workingTreeDigest" in at else at["revision"],
            listing,
            excerpt if isinstance(excerpt, StilltrueError) and not is_bare_path else None,
        )


def _is_text(excerpt: SourceExcerpt) -> bool:
    return "\0" not in excerpt.match + excerpt.after


def _fix(card: Card) -> tuple[list[Piece], list[Piece]] | None:
    """The entry as correcting this card would leave it."""
    text = card.fixed_text or (card.correction if card.outcome == "accepted" or card.correction == "" else None)
    return difference(card.entry.text, text) if card.entry.text and text is not None else None
