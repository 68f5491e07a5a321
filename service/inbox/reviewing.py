"""Deciding a card of the Inbox."""

from typing import Any

import msgspec
from sqlalchemy import Connection

from service.context import Caller, Context
from service.inbox.listing import card_body, open_inbox, show_cards
from service.items.views import item_view
from stilltrue.errors import StilltrueError
from stilltrue.inbox import Card, Outcome, Review, Reviewed
from stilltrue.pinned import pin_of
from store.access import lock_owner
from store.database import AnyRow
from store.memory import inboxes as stored
from store.memory.items import add_items, delete_items, find_item
from store.memory.tables import items
from store.memory.truth import OUTDATED, doubted, newest_pins, record_truth, truth_of

_OUTCOMES: dict[str, Outcome] = {"accept": "accepted", "reject": "rejected", "dismiss": "dismissed"}


def review_card(context: Context, job_id: str, card_id: int, review: Review) -> Reviewed:
    """The decision is the caller's own, and holds in every job that shows the same statement."""
    caller = context.caller
    caller.require("member")
    job = open_inbox(context, job_id)
    assert job is not None
    with context.database.write() as connection:
        lock_owner(connection, caller)
        packed = card_body(connection, job_id, card_id)
        body = msgspec.json.decode(packed)
        earlier = stored.read_reviews(connection, caller, {key for keys in body["keys"].values() for key in keys})
        if review.action == "reopen":
            _reopen(connection, caller, earlier)
            return Reviewed(card_id=card_id)
        if earlier:
            message = f"The card is already {earlier[0].outcome}. Reopen it to decide again."
            raise StilltrueError("already_decided", message, status=409)
        outcome = _OUTCOMES[review.action]
        if outcome not in body["keys"]:
            raise StilltrueError(
                "not_stale", "Only a stale statement can be dismissed. Reject a candidate.", status=409
            )
        item = None
        if outcome == "accepted":
            card = show_cards(connection, caller, job, [(card_id, packed)], {})[0]
            item = item_view(caller, _accept(connection, caller, job, card, body["reading"], review))
        stored.record_review(connection, caller, body["keys"][outcome], outcome, item.item_id if item else None)
    return Reviewed(card_id=card_id, outcome=outcome, item=item)


def _reopen(connection: Connection, caller: Caller, earlier: list[AnyRow]) -> None:
    """The item that accepting made is deleted, unless someone has worked on it since."""
    untouched = items.c.id.in_({each.item_id for each in earlier if each.item_id}) & (items.c.version == 1)
    delete_items(connection, caller, caller.owns(items) & untouched, "Its card was reopened.")
    stored.forget_reviews(connection, caller, earlier)


def _accept(
    connection: Connection, caller: Caller, job: AnyRow, card: Card, reading: dict[str, Any], review: Review
) -> AnyRow:
    text = review.text or card.suggested_text
    if text is None:
        raise StilltrueError("edit_required", "The statement is stale and has no one clear fix. Give the text to keep.")
    if review.owner == "project" and card.personal and not review.move_to_project:
        message = "This is personal memory. It goes to the project only if you say to move it there."
        raise StilltrueError("personal_memory", message, status=409)
    if card.conflicts and not review.acknowledge_conflict:
        message = "Other memory states a different value. Acknowledge the conflict to accept this one."
        raise StilltrueError("conflict_unacknowledged", message, status=409)
    as_checked = card.kind == "candidate" and text == card.entry.text
    draft = {
        "text": text,
        "category": review.category or card.suggested_category,
        "space": review.owner,
        "project_id": card.project_id,
        "added_by": "ai" if card.entry.host and review.text in (None, card.suggested_text) else "user",
        "reading": reading if as_checked else {key: reading[key] for key in reading if key != "writtenAt"},
        "provenance": [
            entry.model_dump(include={"host", "document_id", "note", "line"})
            | {"digest": entry.snapshot_digest, "jobId": job.id}
            for entry in (card.entry, *card.duplicates)
            if review.owner == "personal" or review.move_to_project or not entry.personal
        ],
    }
    row = add_items(connection, caller, "accepted", [draft])[0]
    if as_checked:
        first = card.findings[0]
        truth = truth_of(card.findings, job.id, first["revision"], job.finished_at)
        pin = pin_of(first)
        if pin in newest_pins(connection, caller, card.project_id):
            record_truth(connection, row, truth, pin, card.findings)
        else:
            record_truth(connection, row, doubted(truth, OUTDATED), None, card.findings)
    return find_item(connection, caller, row.id)
