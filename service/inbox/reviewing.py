"""Deciding a card of the Inbox."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, select

from service.context import Caller, Context
from service.inbox.candidates import Said, text_key
from service.inbox.decisions import Decisions
from service.inbox.deck import Deck
from service.inbox.listing import named_check, open_inbox, show_cards
from service.inbox.proposals import Proposal, proposed_fix, proposed_removal
from service.inbox.rewriting import entry_key
from service.inbox.statements import MAX_REPEATED_LENGTH
from service.items.views import item_view
from stilltrue.errors import StilltrueError
from stilltrue.inbox import Card, Outcome, Review, Reviewed
from stilltrue.pinned import pin_of
from store.access import lock_owner
from store.database import AnyRow
from store.memory import inboxes as stored
from store.memory.items import add_items, change_items, delete_items, find_item, visible_to
from store.memory.keys import dismissal_key
from store.memory.tables import items
from store.memory.terms import fold
from store.memory.truth import OUTDATED, doubted, newest_pins, record_truth, truth_of

_OUTCOMES: dict[str, Outcome] = {"accept": "accepted", "reject": "rejected", "dismiss": "dismissed"}


def review_card(context: Context, job_id: str, card_id: int, review: Review) -> Reviewed:
    """The decision is the caller's own."""
    caller = context.caller
    caller.require("member")
    deck, earlier = open_inbox(context, named_check(context, job_id))
    card = show_cards(context, deck, earlier, [card_id])[0]
    with context.database.write() as connection:
        lock_owner(connection, caller)
        deciding = _Deciding(connection, caller, deck, card)
        if review.action == "reopen":
            deciding.reopen()
            return Reviewed(card_id=card_id)
        item = deciding.decide(review)
    return Reviewed(
        card_id=card_id,
        outcome=_OUTCOMES[review.action],
        corrects=(card.kind, review.action) == ("stale", "accept"),
        item=item_view(caller, item) if item else None,
    )


class _Deciding:
    """One card, in the transaction that decides it."""

    def __init__(self, connection: Connection, caller: Caller, deck: Deck, card: Card) -> None:
        self._connection, self._caller, self._deck, self._card = connection, caller, deck, card
        self._decisions = Decisions(connection, caller, deck)
        self._is_stale = card.kind == "stale"
        self._said: Said = deck.stale_card(card.card_id)[1] if self._is_stale else deck.candidate(card.card_id).said
        self._outcome = (self._decisions.stale if self._is_stale else self._decisions.candidates).get(card.card_id)

    def decide(self, review: Review) -> AnyRow | None:
        """Returns the item that now holds the card's text, if there is one."""
        outcome = _OUTCOMES[review.action]
        if self._outcome:
            message = f"The card is already {self._outcome}. Reopen it to decide again."
            raise StilltrueError("already_decided", message, status=409)
        if not self._is_stale and (outcome == "dismissed" or review.remove or not review.keep):
            message = "Only a stale statement can be dismissed or corrected. Accept or reject a candidate."
            raise StilltrueError("not_stale", message, status=409)
        if outcome == "accepted" and self._is_stale:
            return self._correct(review)
        item, is_new = self._keep(review, self._text(review)) if outcome == "accepted" else (None, False)
        if self._is_stale and outcome == "dismissed" and self._is_corrected:
            self._withdraw_correction()
        item_id = item.id if item and is_new else None
        stored.record_review(self._connection, self._caller, self._keys(outcome), outcome, item_id)
        return item

    def reopen(self) -> None:
        if self._is_stale and self._outcome in (None, "accepted"):
            self._withdraw_correction()
        elif self._outcome:
            self._drop_items(stored.forget_reviews(self._connection, self._caller, self._keys(self._outcome)))

    def _keys(self, outcome: Outcome) -> list[str]:
        card = self._card
        if not self._is_stale:
            return self._deck.candidate(card.card_id).keys
        if outcome == "dismissed":
            return [dismissal_key(card.findings[0])]
        return [stored.card_key(self._deck.job.id, card.card_id)]

    @property
    def _is_corrected(self) -> bool:
        correction = self._decisions.correction_of(self._said.statement)
        return correction is not None and dismissal_key(self._card.findings[0]) in correction.findings

    def _text(self, review: Review) -> str:
        if (text := review.text or self._card.suggested_text) is None:
            raise _edit_required()
        return text

    def _proposal(self, review: Review) -> Proposal:
        """An item must be true as a whole. A note may be corrected one claim at a time."""
        if review.remove or not (review.text or review.keep):
            propose = proposed_removal if review.remove else proposed_fix
            if (proposal := propose(self._decisions, self._said, self._card.findings[0])) is None:
                raise _edit_required()
            return proposal
        alarms = self._decisions.to_correct(self._said.statement)
        return Proposal(self._text(review), frozenset(map(dismissal_key, alarms)))

    def _correct(self, review: Review) -> AnyRow | None:
        note, statement = self._said
        text, answers = self._proposal(review)
        if not statement.entry.text and not (review.keep and text):
            raise StilltrueError("note_unavailable", "The note's text is not at hand, so it cannot be corrected.")
        if text == statement.entry.text:
            raise StilltrueError("edit_required", "That is what the note says. Change it, or dismiss the card.")
        item, is_new = self._keep(review, text) if review.keep and text and not review.remove else (None, False)
        key, correction = entry_key(statement), self._decisions.correction_of(statement)
        made = stored.items_of_entry(self._connection, self._caller, key)
        item_id = item.id if item and (is_new or item.id in made) else None
        if item:
            self._drop_items(made - {item.id}, "Its entry was corrected again.")
            # Once the note is corrected its entry holds, and must not be offered as something new.
            kept = [text_key(self._card.project_id, text)]
            stored.record_review(self._connection, self._caller, kept, "accepted", item_id)
        if correction:
            stored.forget_correction(self._connection, self._caller, correction.findings)
        values = {"entry": key, "text": text, "job_id": self._deck.job.id, "grant_id": note.grant_id}
        stored.record_correction(self._connection, self._caller, sorted(answers), item_id=item_id, **values)
        return item

    def _withdraw_correction(self) -> None:
        if correction := self._decisions.correction_of(self._said.statement):
            self._drop_items(stored.forget_correction(self._connection, self._caller, correction.findings))

    def _drop_items(self, item_ids: Collection[str], reason: str = "Its card was reopened.") -> None:
        """An item that accepting made is deleted, unless someone has worked on it since."""
        untouched = self._caller.owns(items) & items.c.id.in_(item_ids) & (items.c.version == 1)
        delete_items(self._connection, self._caller, untouched, reason)
        stored.forget_reviews_of_items(self._connection, self._caller, item_ids)

    def _keep(self, review: Review, text: str) -> tuple[AnyRow, bool]:
        """With whether the item is new: a text that is already kept is not kept twice."""
        connection, caller, card = self._connection, self._caller, self._card
        if review.owner == "project" and card.personal and not review.move_to_project:
            message = "This is personal memory. It goes to the project only if you say to move it there."
            raise StilltrueError("personal_memory", message, status=409)
        if card.conflicts and not review.acknowledge_conflict:
            message = "Other memory states a different value. Acknowledge the conflict to accept this one."
            raise StilltrueError("conflict_unacknowledged", message, status=409)
        draft = self._draft(review, text)
        same = (items.c.folded == fold(text), items.c.project_id == card.project_id, items.c.state == "kept")
        if twin := connection.execute(select(items).where(visible_to(caller), *same).limit(1)).first():
            if (twin.space, review.owner) == ("personal", "project"):
                moved = {name: draft[name] for name in ("space", "provenance")}
                change_items(connection, caller, "moved", items.c.id == twin.id, **moved)
            return find_item(connection, caller, twin.id), False
        row = add_items(connection, caller, "accepted", [draft])[0]
        if self._is_as_checked(text):
            self._record_truth(row)
        return find_item(connection, caller, row.id), True

    def _is_as_checked(self, text: str) -> bool:
        return not self._is_stale and text == self._card.entry.text

    def _draft(self, review: Review, text: str) -> dict[str, Any]:
        card, (note, statement) = self._card, self._said
        reading = {**note.reading, "headings": statement.entry.headings[:MAX_REPEATED_LENGTH]}
        if not self._is_as_checked(text):
            reading.pop("writtenAt", None)
        return {
            "text": text,
            "category": review.category or card.suggested_category,
            "space": review.owner,
            "project_id": card.project_id,
            "added_by": "ai" if card.entry.host and review.text in (None, card.suggested_text) else "user",
            "reading": reading,
            "provenance": [
                entry.model_dump(include={"host", "document_id", "note", "line"})
                | {"digest": entry.snapshot_digest, "jobId": self._deck.job.id}
                for entry in (card.entry, *card.duplicates)
                if review.owner == "personal" or review.move_to_project or not entry.personal
            ],
        }

    def _record_truth(self, item: AnyRow) -> None:
        connection, card, job = self._connection, self._card, self._deck.job
        first = card.findings[0]
        truth = truth_of(card.findings, job.id, first["revision"], job.finished_at)
        pin = pin_of(first)
        if pin in newest_pins(connection, self._caller, card.project_id):
            record_truth(connection, item, truth, pin, card.findings)
        else:
            record_truth(connection, item, doubted(truth, OUTDATED), None, card.findings)


def _edit_required() -> StilltrueError:
    return StilltrueError("edit_required", "The statement is stale and has no one clear fix. Give its new text.")
