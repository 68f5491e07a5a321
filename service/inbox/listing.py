"""Reading the Inbox: a page of cards, and how many of each kind are left."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from pyroaring import BitMap
from sqlalchemy import Connection, exists, select

from service.context import Caller, Context
from service.inbox.building import LARGE_ARTIFACT_BYTES, build_inbox
from service.items.categories import suggest_category
from stilltrue.artifact import Finding
from stilltrue.errors import StilltrueError
from stilltrue.inbox import Card, Conflict, Dismissals, FacetCount, InboxFilter, InboxPage, InboxSummary
from store.artifacts import find_artifact, readable_by
from store.database import AnyRow
from store.jobs import get_job
from store.memory import inboxes as stored
from store.memory.items import visible_to
from store.memory.keys import key_of
from store.memory.tables import item_subjects, items
from store.memory.truth import states_a_value
from store.tables import artifacts, jobs

_MAX_FACETS = 200


def read_inbox(context: Context, wanted: InboxFilter) -> InboxPage:
    job = open_inbox(context, wanted.job_id)
    if job is None:
        return InboxPage(cards=[])
    by_commit = wanted.group_by == "commit"
    facets = {name: getattr(wanted, name) for name in ("kind", "note", "since", "verdict")} | {
        "project": wanted.project_id
    }
    with context.database.read() as connection:
        given = {facet: value for facet, value in facets.items() if value is not None} | stored.EVERY_CARD
        matching = stored.matching_cards(connection, job.id, given, by_commit=by_commit)
        reviews = stored.decided_cards(connection, context.caller, job.id)
        decided = BitMap(review.commit_position if by_commit else review.position for review in reviews)
        left = matching & decided if wanted.decided else matching - decided
        left.remove_range(0, wanted.cursor or 0)
        places = list(left[: wanted.limit + 1]) if left else []
        bodies = stored.read_cards(connection, job.id, places[: wanted.limit], by_commit=by_commit)
        cards = show_cards(connection, context.caller, job, bodies, {each.position: each.outcome for each in reviews})
    return InboxPage(job_id=job.id, cards=cards, next_cursor=places[-1] if len(places) > wanted.limit else None)


def get_card(context: Context, job_id: str, card_id: int) -> Card:
    job = open_inbox(context, job_id)
    assert job is not None
    with context.database.read() as connection:
        outcomes = {each.position: each.outcome for each in stored.decided_cards(connection, context.caller, job_id)}
        bodies = [(card_id, card_body(connection, job_id, card_id))]
        return show_cards(connection, context.caller, job, bodies, outcomes)[0]


def summarise_inbox(context: Context, job_id: str | None = None) -> InboxSummary:
    job = open_inbox(context, job_id)
    if job is None:
        return InboxSummary()
    with context.database.read() as connection:
        decided = BitMap(review.position for review in stored.decided_cards(connection, context.caller, job.id))
        counted = stored.count_facets(connection, job.id, decided)
    facets: defaultdict[str, list[FacetCount]] = defaultdict(list)
    for facet, value, label, count in sorted(counted, key=lambda each: (-each[3], each[1])):
        if count and len(facets[facet]) < _MAX_FACETS:
            facets[facet].append(FacetCount(value=value, label=label, count=count))
    kinds = {each.value: each.count for each in facets["kind"]}
    return InboxSummary(
        job_id=job.id,
        stale=kinds.get("stale", 0),
        candidates=kinds.get("candidate", 0),
        decided=len(decided),
        notes=facets["note"],
        commits=facets["since"],
        verdicts=facets["verdict"],
        projects=facets["project"],
    )


def list_dismissals(context: Context) -> Dismissals:
    with context.database.read() as connection:
        return Dismissals(keys=list(stored.dismissed_keys(connection, context.caller)))


def open_inbox(context: Context, job_id: str | None) -> AnyRow | None:
    """The job, once its Inbox exists. By default the caller's latest check, or else the workspace's."""
    job, unread_bytes = _find_check(context, job_id)
    if job and unread_bytes:
        build_inbox(context, job)
    return job


def unprepared_inbox(context: Context, job_id: str | None) -> str | None:
    """The job's id, if opening its Inbox now would mean a wait that a person notices."""
    job, unread_bytes = _find_check(context, job_id)
    return job.id if job and unread_bytes >= LARGE_ARTIFACT_BYTES else None


def _find_check(context: Context, job_id: str | None) -> tuple[AnyRow | None, int]:
    """With the size of its artifact, or 0 once its Inbox has been made."""
    caller = context.caller
    with context.database.read() as connection:
        job = _latest_check(connection, caller) if job_id is None else get_job(connection, caller.workspace_id, job_id)
        if job is None:
            return None, 0
        if job.kind != "check" or job.artifact_id is None:
            raise StilltrueError("no_findings", "Only a check that has published has an Inbox.", status=409)
        artifact = find_artifact(connection, caller, job.artifact_id)
        return job, 0 if stored.is_ready(connection, job.id) else artifact.byte_size


def card_body(connection: Connection, job_id: str, card_id: int) -> bytes:
    if found := stored.read_cards(connection, job_id, [card_id]):
        return found[0][1]
    raise StilltrueError("unknown_card", "The job's Inbox has no such card.", status=404)


def show_cards(
    connection: Connection,
    caller: Caller,
    job: AnyRow,
    bodies: Iterable[tuple[int, bytes]],
    outcomes: Mapping[int, str],
) -> list[Card]:
    cards = [
        _unpack(body, position, outcomes.get(position), job.owner_id == caller.user_id) for position, body in bodies
    ]
    _add_conflicts_with_items(connection, caller, cards)
    return cards


def _unpack(body: bytes, position: int, outcome: str | None, is_owner: bool) -> Card:
    """Most cards are never shown, so a category that the note does not declare is guessed only now."""
    unpacked = msgspec.json.decode(body)
    card = unpacked["card"]
    if not is_owner:
        _withhold(card, unpacked.get("uncommitted", ()))
    category = card["suggestedCategory"] or suggest_category(card["entry"]["text"] or "")
    return Card.model_validate(card | {"cardId": position, "outcome": outcome, "suggestedCategory": category})


def _withhold(card: dict[str, Any], digests: Sequence[str]) -> None:
    """The cards are made once for every reader, but uncommitted work is its owner's alone."""
    for entry in (card["entry"], *card["duplicates"]):
        if entry["snapshotDigest"] in digests:
            entry["text"] = None
    for conflict in card["conflicts"]:
        if conflict["entry"]["snapshotDigest"] in digests:
            conflict["text"] = conflict["entry"]["text"] = None
    if card["entry"]["snapshotDigest"] in digests:
        card["suggestedText"] = None


def _latest_check(connection: Connection, caller: Caller) -> AnyRow | None:
    published = exists().where(artifacts.c.job_id == jobs.c.id, readable_by(caller), artifacts.c.erased_at.is_(None))
    query = select(jobs).where(jobs.c.workspace_id == caller.workspace_id, jobs.c.kind == "check", published)
    query = query.order_by(jobs.c.created_at.desc()).limit(1)
    return connection.execute(query.where(caller.owns(jobs))).first() or connection.execute(query).first()


def _add_conflicts_with_items(connection: Connection, caller: Caller, cards: Sequence[Card]) -> None:
    """Items change from one reading to the next, so these conflicts are not stored with the cards."""
    stating: defaultdict[str, list[tuple[Card, Finding]]] = defaultdict(list)
    for card in cards:
        for finding in filter(states_a_value, card.findings):
            stating[key_of(card.project_id, finding["claim"]["subject"])].append((card, finding))
    if not stating:
        return
    query = select(item_subjects.c.subject_key, items.c.id, items.c.text, items.c.truth).join(items)
    query = query.where(item_subjects.c.subject_key.in_(stating), visible_to(caller), items.c.state == "kept")
    for key, item_id, text, truth in connection.execute(query):
        for card, finding in stating[key]:
            subject, stated = finding["claim"]["subject"], finding["claim"]["stated"]
            for claim in truth["claims"] if truth else ():
                both_hold = (
                    finding["verdict"] == claim["verdict"] == "holds" and truth["revision"] == finding["revision"]
                )
                if claim.get("subject") == subject and claim["stated"] != stated and not both_hold:
                    rival = Conflict(
                        subject=subject, stated=stated, other_stated=claim["stated"], item_id=item_id, text=text
                    )
                    card.conflicts.append(rival)
