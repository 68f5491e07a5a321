"""What one user has decided about one job's cards."""

from collections import defaultdict
from functools import cached_property

from sqlalchemy import Connection

from service.context import Caller
from service.inbox.candidates import Said, text_key
from service.inbox.deck import Deck
from service.inbox.rewriting import correction_of, entry_key
from service.inbox.statements import Statement
from stilltrue.artifact import Finding
from stilltrue.inbox import Correction, Outcome
from store.memory import inboxes as stored
from store.memory.keys import dismissal_key


def corrections_of(connection: Connection, caller: Caller) -> list[Correction]:
    rows = stored.read_corrections(connection, caller)
    return [Correction(entry=row.entry, findings=row.findings, text=row.text, job_id=row.job_id) for row in rows]


class Decisions:
    """A dismissal holds in every job. Accepting or rejecting a stale card clears it only from the job where that was
    done: a later check that finds the note still wrong shows it again.
    """

    def __init__(self, connection: Connection, caller: Caller, deck: Deck) -> None:
        self._deck = deck
        self._reviews = stored.read_outcomes(connection, caller, deck.job.id)
        self._corrections: defaultdict[str, list[Correction]] = defaultdict(list)
        for correction in corrections_of(connection, caller):
            self._corrections[correction.entry].append(correction)

    def correction_of(self, statement: Statement) -> Correction | None:
        return correction_of(statement, self._corrections.get(entry_key(statement), ()))

    @cached_property
    def corrected(self) -> list[tuple[Said, Correction]]:
        """The entries of this job whose correction is still to be applied, in the notes' order."""
        answered = (each.findings[0] for alike in self._corrections.values() for each in alike)
        card_ids = sorted(card_id for key in answered for card_id in self._deck.stale.by_key.get(key, ()))
        statements = {said.statement: said for _, said in map(self._deck.stale_card, card_ids)}
        return [(said, found) for statement, said in statements.items() if (found := self.correction_of(statement))]

    @cached_property
    def stale(self) -> dict[int, Outcome]:
        job_id, pile = self._deck.job.id, self._deck.stale
        outcomes: dict[int, Outcome] = {}
        for _, correction in self.corrected:
            if correction.job_id == job_id:
                outcomes |= {card_id: "accepted" for key in correction.findings for card_id in pile.by_key[key]}
        for key, outcome in self._reviews.items():
            if outcome == "dismissed":
                outcomes |= dict.fromkeys(pile.by_key.get(key, ()), "dismissed")
            elif (card_id := stored.card_of(key, job_id)) is not None and card_id in pile.shown:
                outcomes.setdefault(card_id, "rejected")
        return outcomes

    @cached_property
    def candidates(self) -> dict[int, Outcome]:
        pile = self._deck.candidates
        return {card_id: outcome for key, outcome in self._reviews.items() for card_id in pile.by_key.get(key, ())}

    def outcome_of(self, alarm: Finding) -> Outcome | None:
        if not self.stale:
            return None
        return self.stale.get(self._deck.stale.by_key[dismissal_key(alarm)][0])

    def to_correct(self, statement: Statement) -> list[Finding]:
        """Correcting an entry leaves alone what its user has called true, or passed over."""
        return [each for each in statement.alarms if self.outcome_of(each) in (None, "accepted")]

    def has_settled(self, rival: Finding, said: Said) -> bool:
        """A rival that was rejected or corrected no longer stands in anything's way."""
        if rival["verdict"] in ("holds", "unchecked"):
            return self._reviews.get(text_key(rival["projectId"], said.statement.entry.text)) == "rejected"
        return self.outcome_of(rival) in ("rejected", "accepted")
