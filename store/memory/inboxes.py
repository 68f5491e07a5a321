"""A job's cards, filtered through bitmaps so that a page costs the same in a job of any size."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pyroaring import BitMap
from sqlalchemy import Connection, Table, delete, select, update

from stilltrue.artifact import Finding
from store.database import AnyRow, Database, insert_on_conflict, now, upsert
from store.memory.items import batches
from store.memory.keys import key_of
from store.memory.tables import inbox_cards, inbox_facets, inbox_keys, inboxes, reviews
from store.owner import Owner

EVERY_CARD = {"every": "card"}


@dataclass(frozen=True)
class PackedCard:
    """`facets` maps each facet to this card's value; `commit_order` sorts the cards by causing commit."""

    body: bytes
    keys: Sequence[str]
    facets: Mapping[str, str]
    commit_order: tuple[Any, ...]


def dismissal_key(finding: Finding) -> str:
    """It has the basis in it, so a dismissal lapses when the grounds of the verdict change."""
    return key_of(finding["projectId"], finding["id"], finding["basis"])


def inbox_rows(cards: Sequence[PackedCard], labels: Mapping[str, str]) -> dict[Table, list[dict[str, Any]]]:
    """The costly part of storing an Inbox, which needs no transaction."""
    by_commit = sorted(range(len(cards)), key=lambda position: cards[position].commit_order)
    commit_positions = {position: rank for rank, position in enumerate(by_commit)}
    bitmaps: defaultdict[tuple[str, str], tuple[BitMap, BitMap]] = defaultdict(lambda: (BitMap(), BitMap()))
    rows: dict[Table, list[dict[str, Any]]] = {inbox_cards: [], inbox_keys: [], inbox_facets: []}
    for position, card in enumerate(cards):
        place = {"position": position, "commit_position": commit_positions[position]}
        rows[inbox_cards].append(place | {"body": zlib.compress(card.body, 1)})
        rows[inbox_keys] += [place | {"key": key} for key in set(card.keys)]
        for facet_value in (*card.facets.items(), *EVERY_CARD.items()):
            bitmaps[facet_value][0].add(position)
            bitmaps[facet_value][1].add(commit_positions[position])
    for (facet, value), (in_note_order, in_commit_order) in bitmaps.items():
        in_note_order.run_optimize()
        in_commit_order.run_optimize()
        rows[inbox_facets].append(
            {"key": key_of(facet, value), "facet": facet, "value": value, "label": labels.get(value)}
            | {"positions": in_note_order.serialize(), "commit_positions": in_commit_order.serialize()}
        )
    return rows


def is_ready(connection: Connection, job_id: str) -> bool:
    return bool(connection.scalar(select(inboxes.c.ready).where(inboxes.c.job_id == job_id)))


def begin_inbox(connection: Connection, owner: Owner, job_id: str, grounds: str) -> None:
    connection.execute(delete(inboxes).where(inboxes.c.job_id == job_id, inboxes.c.grounds != grounds))
    upsert(connection, inboxes, {"job_id": job_id, "grounds": grounds, "ready": False, **owner.columns}, key=["job_id"])


def fill_inbox(
    database: Database, owner: Owner, job_id: str, grounds: str, rows: Mapping[Table, list[dict[str, Any]]]
) -> None:
    """In short transactions, so that a cancel never waits long. It stops if the Inbox is dropped meanwhile.

    Equal grounds give equal rows, so several processes may fill one Inbox at once.
    """
    begun = (inboxes.c.job_id == job_id, inboxes.c.grounds == grounds)
    for table, values in rows.items():
        for batch in batches(values):
            with database.write() as connection:
                if connection.scalar(select(inboxes.c.job_id).where(*begun).with_for_update()) is None:
                    return
                insert = insert_on_conflict(connection, table).values(job_id=job_id, **owner.columns)
                connection.execute(insert.on_conflict_do_nothing(), batch)
    with database.write() as connection:
        connection.execute(update(inboxes).where(*begun).values(ready=True))


def decided_cards(connection: Connection, reviewer: Owner, job_id: str) -> Sequence[AnyRow]:
    """The `position`, `commit_position` and `outcome` of each card that the reviewer has decided, in any job."""
    own_keys = select(reviews.c.key).where(reviewer.owns(reviews))
    outcome = select(reviews.c.outcome).where(reviewer.owns(reviews), reviews.c.key == inbox_keys.c.key)
    query = select(inbox_keys.c.position, inbox_keys.c.commit_position, outcome.scalar_subquery().label("outcome"))
    return connection.execute(query.where(inbox_keys.c.job_id == job_id, inbox_keys.c.key.in_(own_keys))).all()


def matching_cards(connection: Connection, job_id: str, wanted: Mapping[str, str], *, by_commit: bool) -> BitMap:
    keys = [key_of(facet, value) for facet, value in wanted.items()]
    column = inbox_facets.c.commit_positions if by_commit else inbox_facets.c.positions
    found = connection.scalars(select(column).where(inbox_facets.c.job_id == job_id, inbox_facets.c.key.in_(keys)))
    bitmaps = [BitMap.deserialize(bitmap) for bitmap in found]
    return BitMap.intersection(*bitmaps) if len(bitmaps) == len(keys) else BitMap()


def count_facets(connection: Connection, job_id: str, decided: BitMap) -> list[tuple[str, str, str | None, int]]:
    """Each facet, value and label, with how many undecided cards have it."""
    columns = (inbox_facets.c[name] for name in ("facet", "value", "label", "positions"))
    return [
        (facet, value, label, BitMap.deserialize(positions).difference_cardinality(decided))
        for facet, value, label, positions in connection.execute(
            select(*columns).where(inbox_facets.c.job_id == job_id)
        )
    ]


def read_cards(
    connection: Connection, job_id: str, places: Collection[int], *, by_commit: bool = False
) -> list[tuple[int, bytes]]:
    """Each card's position and body, in the order asked for."""
    place = inbox_cards.c.commit_position if by_commit else inbox_cards.c.position
    query = select(inbox_cards.c.position, inbox_cards.c.body).where(inbox_cards.c.job_id == job_id, place.in_(places))
    return [(position, zlib.decompress(body)) for position, body in connection.execute(query.order_by(place))]


def record_review(
    connection: Connection, reviewer: Owner, keys: Iterable[str], outcome: str, item_id: str | None
) -> None:
    for key in keys:
        row = {"key": key, "outcome": outcome, "item_id": item_id, "at": now(connection), **reviewer.columns}
        upsert(connection, reviews, row, key=["workspace_id", "owner_id", "key"], update=["outcome", "item_id", "at"])


def read_reviews(connection: Connection, reviewer: Owner, keys: Collection[str]) -> list[AnyRow]:
    return list(connection.execute(select(reviews).where(reviewer.owns(reviews), reviews.c.key.in_(keys))))


def undismissed(connection: Connection, reviewer: Owner, alarms: Sequence[Finding]) -> list[Finding]:
    query = select(reviews.c.key).where(reviewer.owns(reviews), reviews.c.outcome == "dismissed")
    dismissed = set(connection.scalars(query))
    return [finding for finding in alarms if not dismissed or dismissal_key(finding) not in dismissed]


def forget_reviews(connection: Connection, reviewer: Owner, earlier: Sequence[AnyRow]) -> None:
    """With them go any others that were made by accepting the same item."""
    named = reviews.c.key.in_([each.key for each in earlier])
    same_item = reviews.c.item_id.in_({each.item_id for each in earlier if each.item_id})
    connection.execute(delete(reviews).where(reviewer.owns(reviews), named | same_item))
