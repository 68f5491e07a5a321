from typing import Annotated

from fastapi import Path, Query

from api.http.dependencies import CurrentContext
from api.http.routing import new_router
from service.inbox import corrections, listing, reviewing
from stilltrue.inbox import (
    Card,
    Corrections,
    Dismissals,
    InboxFilter,
    InboxPage,
    InboxSummary,
    NotePatches,
    Review,
    Reviewed,
)

router = new_router("inbox")

JobId = Annotated[str, Path(alias="jobId")]
CardId = Annotated[int, Path(alias="cardId", ge=0, lt=2**31)]


@router.get("/inbox")
def read_inbox(context: CurrentContext, wanted: Annotated[InboxFilter, Query()]) -> InboxPage:
    """The undecided cards of one job, or with `decided` the others."""
    return listing.read_inbox(context, wanted)


@router.get("/inbox/summary")
def summarise_inbox(
    context: CurrentContext, job_id: Annotated[str | None, Query(alias="jobId")] = None
) -> InboxSummary:
    """How many cards are left, by note, causing commit, verdict and project."""
    return listing.summarise_inbox(context, job_id)


@router.get("/inbox/dismissals")
def list_dismissals(context: CurrentContext) -> Dismissals:
    """What the caller has dismissed, in any job."""
    return listing.list_dismissals(context)


@router.get("/inbox/corrections")
def list_corrections(context: CurrentContext) -> Corrections:
    """The new texts that the caller has accepted for stale entries, in any job."""
    return corrections.list_corrections(context)


@router.get("/jobs/{jobId}/patches")
def inbox_patches(context: CurrentContext, job_id: JobId) -> NotePatches:
    """The caller's corrections that this job's notes still need, as patches."""
    return corrections.inbox_patches(context, job_id)


@router.get("/jobs/{jobId}/inbox/{cardId}")
def get_card(context: CurrentContext, job_id: JobId, card_id: CardId) -> Card:
    return listing.get_card(context, job_id, card_id)


@router.post("/jobs/{jobId}/inbox/{cardId}/review")
def review_card(context: CurrentContext, job_id: JobId, card_id: CardId, review: Review) -> Reviewed:
    """409 for a conflict that is not acknowledged, and for personal memory that is not moved to the project."""
    return reviewing.review_card(context, job_id, card_id, review)
