"""One card, as its reader sees it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from sqlalchemy import Connection, select

from service.context import Caller
from service.inbox.candidates import Candidate, Said
from service.inbox.decisions import Decisions
from service.inbox.deck import Deck
from service.inbox.proposals import proposed_fix
from service.items.categories import suggest_category
from stilltrue.artifact import Finding
from stilltrue.inbox import Card, Conflict, NoteEntry
from stilltrue.memory import MAX_TEXT_LENGTH
from store.memory.items import truth_for, visible_to
from store.memory.keys import dismissal_key, key_of
from store.memory.tables import item_subjects, items
from store.memory.truth import states_a_value

_MAX_LISTED = 50
# Each repeats the other entry, and among many alike entries every card has as many as it may.
_MAX_CONFLICTS = 5
_MAX_RIVALS = 30


def make_card(deck: Deck, decisions: Decisions, card_id: int) -> Card:
    if card_id in deck.stale.shown:
        return _stale_card(deck, decisions, card_id)
    return _candidate_card(deck, decisions, card_id, deck.candidate(card_id))


def _stale_card(deck: Deck, decisions: Decisions, card_id: int) -> Card:
    finding, said = deck.stale_card(card_id)
    card = _card(card_id, said, [finding], list(islice(_rival_values(deck, decisions, said), _MAX_CONFLICTS)))
    card.outcome = decisions.stale.get(card_id)
    if correction := decisions.correction_of(said.statement):
        card.correction = correction.text
    if (proposal := proposed_fix(decisions, said, finding)) and proposal.text:
        card.fixed_text = proposal.text
        if proposal.answers.issuperset(map(dismissal_key, decisions.to_correct(said.statement))):
            card.suggested_text = proposal.text
    return card


def _candidate_card(deck: Deck, decisions: Decisions, card_id: int, candidate: Candidate) -> Card:
    standing = (each for each in candidate.rivals if not decisions.has_settled(candidate.findings[0], each))
    conflicts = chain(_rival_values(deck, decisions, candidate.said), map(_conflict, standing))
    card = _card(card_id, candidate.said, candidate.findings, list(islice(conflicts, _MAX_CONFLICTS)))
    card.outcome = decisions.candidates.get(card_id)
    card.duplicates = [_described(each) for each in candidate.duplicates[:_MAX_LISTED]]
    card.suggested_text = card.entry.text
    return card


def _card(card_id: int, said: Said, findings: list[Finding], conflicts: list[Conflict]) -> Card:
    first, entry = findings[0], said.statement.entry
    return Card(
        card_id=card_id,
        kind="candidate" if first["verdict"] == "holds" else "stale",
        project_id=first["projectId"],
        verdict=first["verdict"],
        severity=first["severity"],
        entry=_described(said),
        findings=findings[:_MAX_LISTED],
        conflicts=conflicts,
        personal=said.note.personal,
        suggested_category=entry.declared_category or suggest_category(entry.text),
    )


def _described(said: Said) -> NoteEntry:
    note, entry = said.note, said.statement.entry
    return NoteEntry(
        note=note.name,
        snapshot_digest=note.digest,
        line=entry.line,
        end_line=entry.end_line,
        document_id=note.document_id,
        host=note.host,
        personal=note.personal,
        text=entry.text[:MAX_TEXT_LENGTH] or None,
    )


def _conflict(rival: Said, **values: str) -> Conflict:
    entry = _described(rival)
    return Conflict.model_validate({"entry": entry, "text": entry.text, **values})


def _rival_values(deck: Deck, decisions: Decisions, said: Said) -> Iterator[Conflict]:
    """Two spellings that both hold, such as `30s` and `30000`, are one value."""
    for finding in filter(states_a_value, said.statement.findings):
        subject, stated = finding["claim"]["subject"], finding["claim"]["stated"]
        by_value = deck.values[finding["projectId"], subject]
        others = (each for value, stating in by_value.items() if value != stated for each in stating[:3])
        for other in islice(others, _MAX_RIVALS):
            if finding["verdict"] == other["verdict"] == "holds":
                continue
            rival = deck.said(other)
            if rival and rival.statement is not said.statement and not decisions.has_settled(other, rival):
                yield _conflict(rival, subject=subject, stated=stated, other_stated=other["claim"]["stated"])


def add_conflicts_with_items(connection: Connection, caller: Caller, cards: Sequence[Card]) -> None:
    stating: defaultdict[str, list[tuple[Card, Finding]]] = defaultdict(list)
    for card in cards:
        for finding in filter(states_a_value, card.findings):
            stating[key_of(card.project_id, finding["claim"]["subject"])].append((card, finding))
    if not stating:
        return
    query = select(item_subjects.c.subject_key, items).select_from(item_subjects.join(items))
    query = query.where(item_subjects.c.subject_key.in_(stating), visible_to(caller), items.c.state == "kept")
    for item in connection.execute(query):
        if (truth := truth_for(caller, item)) is None:
            continue
        for card, finding in stating[item.subject_key]:
            subject, stated = finding["claim"]["subject"], finding["claim"]["stated"]
            for claim in truth["claims"]:
                both_hold = (
                    finding["verdict"] == claim["verdict"] == "holds" and truth["revision"] == finding["revision"]
                )
                if claim.get("subject") == subject and claim["stated"] != stated and not both_hold:
                    rival = Conflict(
                        subject=subject, stated=stated, other_stated=claim["stated"], item_id=item.id, text=item.text
                    )
                    card.conflicts.append(rival)
