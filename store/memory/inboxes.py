"""A job's cards, filtered through bitmaps so that a page costs the same in a job of any size."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pyroaring import BitMap
from sqlalchemy import Connection, Table, delete, select, update

from store.database import AnyRow, Database, now, upsert
from store.memory.items import batches
from store.memory.keys import key_of
from store.memory.tables import inbox_cards, inbox_facets, inbox_keys, inboxes, reviews
from store.owner import Owner

EVERY_CARD = {"every": "card"}
_LARGE_CARD_BYTES = 1900
# A row's values are in the order of its table's columns, less these, which one Inbox's rows have in common.
_COMMON_COLUMNS = ("job_id", "workspace_id", "owner_id")

InboxRows = Mapping[Table, Sequence[tuple[Any, ...]]]


@dataclass(frozen=True)
class PackedCard:
    """`facets` maps each facet to this card's value; `commit_order` sorts the cards by causing commit."""

    body: bytes
    keys: set[str]
    facets: Mapping[str, str]
    commit_order: tuple[Any, ...]


def inbox_rows(cards: Sequence[PackedCard], labels: Mapping[str, str]) -> InboxRows:
    """The costly part of storing an Inbox, which needs no transaction."""
    by_commit = sorted(range(len(cards)), key=lambda position: cards[position].commit_order)
    ranks = {position: rank for rank, position in enumerate(by_commit)}
    having: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for position, card in enumerate(cards):
        for facet_value in (*card.facets.items(), *EVERY_CARD.items()):
            having[facet_value].append(position)
    return {
        inbox_cards: [(at, ranks[at], _compress(card.body)) for at, card in enumerate(cards)],
        # In the order of their index, so that each transaction writes few of its pages.
        inbox_keys: sorted((key, at, ranks[at]) for at, card in enumerate(cards) for key in card.keys),
        inbox_facets: [
            (key_of(facet, value), facet, value, labels.get(value), _bitmap(own), _bitmap(ranks[at] for at in own))
            for (facet, value), own in having.items()
        ],
    }


def _compress(body: bytes) -> bytes:
    """Deflating the usual card would take longer than making it, and would not halve it."""
    return zlib.compress(body, 1 if len(body) > _LARGE_CARD_BYTES else 0)


def _bitmap(positions: Iterable[int]) -> bytes:
    return BitMap(positions, optimize=True).serialize()


def is_ready(connection: Connection, job_id: str) -> bool:
    return bool(connection.scalar(select(inboxes.c.ready).where(inboxes.c.job_id == job_id)))


def begin_inbox(connection: Connection, owner: Owner, job_id: str, grounds: str) -> None:
    connection.execute(delete(inboxes).where(inboxes.c.job_id == job_id, inboxes.c.grounds != grounds))
    upsert(connection, inboxes, {"job_id": job_id, "grounds": grounds, "ready": False, **owner.columns}, key=["job_id"])


def fill_inbox(database: Database, owner: Owner, job_id: str, grounds: str, rows: InboxRows) -> None:
    """In short transactions, so that a cancel never waits long. It stops if the Inbox is dropped meanwhile.

    Equal grounds give equal rows, so several processes may fill one Inbox at once.
    """
    begun = (inboxes.c.job_id == job_id, inboxes.c.grounds == grounds)
    common = (job_id, owner.workspace_id, owner.user_id)
    for table, values in rows.items():
        insert = _insert(table, "?" if database.is_sqlite else "%s")
        for batch in batches(values):
            with database.write() as connection:
                if connection.scalar(select(inboxes.c.job_id).where(*begun).with_for_update()) is None:
                    return
                connection.exec_driver_sql(insert, [common + row for row in batch])
    with database.write() as connection:
        connection.execute(update(inboxes).where(*begun).values(ready=True))


def _insert(table: Table, placeholder: str) -> str:
    """For the driver, since SQLAlchemy takes longer to bind these rows than the database to store them."""
    names = [*_COMMON_COLUMNS, *(column.name for column in table.c if column.name not in _COMMON_COLUMNS)]
    values = ", ".join([placeholder] * len(names))
    return f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({values}) ON CONFLICT DO NOTHING"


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
    own = select(reviews).where(reviewer.owns(reviews))
    return [row for batch in batches(list(keys)) for row in connection.execute(own.where(reviews.c.key.in_(batch)))]


def dismissed_keys(connection: Connection, reviewer: Owner) -> Sequence[str]:
    query = select(reviews.c.key).where(reviewer.owns(reviews), reviews.c.outcome == "dismissed")
    return connection.scalars(query).all()


def forget_reviews(connection: Connection, reviewer: Owner, earlier: Sequence[AnyRow]) -> None:
    """With them go any others that were made by accepting the same item."""
    for batch in batches(earlier):
        named = reviews.c.key.in_([each.key for each in batch])
        same_item = reviews.c.item_id.in_({each.item_id for each in batch if each.item_id})
        connection.execute(delete(reviews).where(reviewer.owns(reviews), named | same_item))
