"""Reading the Inbox: a page of cards, and how many of each kind are left."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from pyroaring import BitMap
from sqlalchemy import Connection, exists, select

from service.context import Caller, Context
from service.inbox.cards import add_conflicts_with_items, make_card
from service.inbox.decisions import Decisions
from service.inbox.deck import Deck, Pile, open_deck
from stilltrue.errors import StilltrueError
from stilltrue.inbox import Card, Dismissals, FacetCount, InboxFilter, InboxPage, InboxSummary, Outcome
from store.artifacts import readable_by
from store.database import AnyRow
from store.jobs import get_job
from store.memory.inboxes import dismissed_keys
from store.tables import artifacts, jobs

_MAX_FACETS = 200


def read_inbox(context: Context, wanted: InboxFilter) -> InboxPage:
    if (job := find_check(context, wanted.job_id)) is None:
        return InboxPage(cards=[])
    deck, decisions = open_inbox(context, job)
    found = list(islice(_places(deck, decisions, wanted), wanted.limit + 1))
    cards = show_cards(context, deck, decisions, [card_id for _, card_id in found[: wanted.limit]])
    return InboxPage(job_id=job.id, cards=cards, next_cursor=found[-1][0] if len(found) > wanted.limit else None)


def _places(deck: Deck, decisions: Decisions, wanted: InboxFilter) -> Iterator[tuple[int, int]]:
    """Each matching card's cursor and id. Candidates are sorted out only if the page reaches them."""
    facets = {"note": wanted.note, "since": wanted.since, "verdict": wanted.verdict, "project": wanted.project_id}
    given, cursor = {name: value for name, value in facets.items() if value is not None}, wanted.cursor or 0

    def left(pile: Pile, outcomes: Mapping[int, Outcome]) -> BitMap:
        return pile.matching(given) & BitMap(outcomes) if wanted.decided else pile.matching(given) - BitMap(outcomes)

    if wanted.kind != "candidate":
        stale = left(deck.stale, decisions.stale)
        if wanted.group_by == "commit":
            yield from (each for each in enumerate(deck.by_commit[cursor:], cursor) if each[1] in stale)
        else:
            yield from ((card_id, card_id) for card_id in stale if card_id >= cursor)
    if wanted.kind != "stale" and wanted.since is None and wanted.verdict in (None, "holds"):
        yield from ((card_id, card_id) for card_id in left(deck.candidates, decisions.candidates) if card_id >= cursor)


def get_card(context: Context, job_id: str, card_id: int) -> Card:
    return show_cards(context, *open_inbox(context, named_check(context, job_id)), [card_id])[0]


def summarise_inbox(context: Context, job_id: str | None = None) -> InboxSummary:
    return summarise_at_once(context, job_id, wait=True)[0]


def summarise_at_once(context: Context, job_id: str | None, *, wait: bool = False) -> tuple[InboxSummary, bool]:
    """With whether it counts the candidates, which it leaves out where a person would notice the wait for them."""
    if (job := find_check(context, job_id)) is None:
        return InboxSummary(), True
    deck, decisions = open_inbox(context, job)
    is_whole = wait or deck.has_candidates_at_hand
    piles = [(deck.stale, decisions.stale), *([(deck.candidates, decisions.candidates)] if is_whole else [])]
    left = [(pile, pile.shown - BitMap(outcomes)) for pile, outcomes in piles]

    def counted(facet: str) -> list[FacetCount]:
        counts: Counter[str] = Counter()
        for pile, cards in left:
            counts.update({value: cards.intersection_cardinality(own) for value, own in pile.facets[facet].items()})
        largest = sorted((+counts).items(), key=lambda each: (-each[1], each[0]))[:_MAX_FACETS]
        return [FacetCount(value=value, count=count) for value, count in largest]

    commits = counted("since")
    for commit in commits:
        finding = deck.stale.firsts[deck.stale.facets["since"][commit.value].min()]
        commit.label = finding["cause"]["subject"] if "cause" in finding else None
    return InboxSummary(
        job_id=job.id,
        stale=len(left[0][1]),
        candidates=sum(len(cards) for _, cards in left[1:]),
        decided=sum(len(outcomes) for _, outcomes in piles),
        corrections=len(decisions.corrected),
        skipped=list(decisions.stale.values()).count("rejected"),
        notes=counted("note"),
        commits=commits,
        verdicts=counted("verdict"),
        projects=counted("project"),
    ), is_whole


def list_dismissals(context: Context) -> Dismissals:
    with context.database.read() as connection:
        return Dismissals(keys=list(dismissed_keys(connection, context.caller)))


def find_check(context: Context, job_id: str | None) -> AnyRow | None:
    """By default the caller's latest check, or else the workspace's."""
    if job_id is not None:
        return named_check(context, job_id)
    with context.database.read() as connection:
        return _latest_check(connection, context.caller)


def named_check(context: Context, job_id: str) -> AnyRow:
    with context.database.read() as connection:
        job = get_job(connection, context.caller.workspace_id, job_id)
    if job.kind != "check" or job.artifact_id is None:
        raise StilltrueError("no_findings", "Only a check that has published has an Inbox.", status=409)
    return job


def open_inbox(context: Context, job: AnyRow) -> tuple[Deck, Decisions]:
    deck = open_deck(context, job)
    with context.database.read() as connection:
        return deck, Decisions(connection, context.caller, deck)


def show_cards(context: Context, deck: Deck, decisions: Decisions, card_ids: Sequence[int]) -> list[Card]:
    cards = [make_card(deck, decisions, card_id) for card_id in card_ids]
    with context.database.read() as connection:
        add_conflicts_with_items(connection, context.caller, cards)
    return cards


def _latest_check(connection: Connection, caller: Caller) -> AnyRow | None:
    published = exists().where(artifacts.c.job_id == jobs.c.id, readable_by(caller), artifacts.c.erased_at.is_(None))
    query = select(jobs).where(jobs.c.workspace_id == caller.workspace_id, jobs.c.kind == "check", published)
    query = query.order_by(jobs.c.created_at.desc()).limit(1)
    return connection.execute(query.where(caller.owns(jobs))).first() or connection.execute(query).first()
