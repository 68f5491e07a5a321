"""Recall against the bare full-text query, and how list, history and export grow, at 1,000 and 100,000 items.

With `--postgresql`, on a throwaway PostgreSQL server.
"""

import random
import statistics
import string
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path

from service.context import local_context
from service.items import editing
from service.items.export import export_items
from service.recall.ranking import recall
from stilltrue.memory import CATEGORIES, ItemEdit, ItemListing
from stilltrue.recall import RecallRequest
from stilltrue.settings import Settings
from store.memory.items import add_items, batches
from store.memory.passages import any_of
from store.memory.terms import query_terms
from tests.support.processes import Postgres

SIZES = (1_000, 100_000)
BARE = {
    "sqlite": "SELECT rowid, terms FROM passages_search WHERE passages_search MATCH :match ORDER BY rank LIMIT 20",
    "postgresql": "SELECT number, text FROM passages WHERE passages_search @@ "
    "(SELECT to_tsquery('passages_search', %(match)s)) "
    "ORDER BY ts_rank(passages_search, (SELECT to_tsquery('passages_search', %(match)s)), 1) DESC LIMIT 20",
}

_chance = random.Random(1)
_WORDS = ["".join(_chance.choices(string.ascii_lowercase, k=_chance.randint(4, 9))) for _ in range(20_000)]
_ZIPF = list(accumulate(1 / rank for rank in range(10, 10 + len(_WORDS))))


def sentence(length):
    return " ".join(_chance.choices(_WORDS, cum_weights=_ZIPF, k=length))


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def fill(context, size):
    """Returns an item with ten versions."""
    drafts = [
        {"text": sentence(20), "category": _chance.choice(CATEGORIES), "space": "personal", "added_by": "user"}
        for _ in range(size)
    ]
    for batch in batches(drafts):
        with context.database.write() as connection:
            item_id = add_items(connection, context.caller, "added", batch)[0].id
    for version in range(1, 10):
        editing.edit_item(context, item_id, ItemEdit(expected_version=version, text=sentence(20)))
    if not context.database.is_sqlite:
        with context.database.read() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
    return item_id


def compare_recall(context, size):
    """Three-word queries, drawn as the texts are. The bare query is timed on the driver, and through the pool."""
    dialect = context.database.engine.dialect.name
    driver = context.database.engine.raw_connection()

    def pooled(match):
        with context.database.read() as connection:
            connection.exec_driver_sql(BARE[dialect], match).all()

    runs = []
    for query in [sentence(3) for _ in range(200)]:
        match = {"match": any_of(dialect, query_terms(query))}
        pooled(match)
        runs.append(
            (
                seconds(lambda match: driver.execute(BARE[dialect], match).fetchall(), match),
                seconds(pooled, match),
                seconds(recall, context, RecallRequest(query=query)),
            )
        )
    driver.close()
    raw, bare, ours = (statistics.median(column) * 1000 for column in zip(*runs, strict=True))
    print(
        f"recall, {size:,} items: {ours:.2f} ms; bare query {raw:.2f} ms = {ours / raw:.1f}x (target within 3x); "
        f"bare query through the connection pool {bare:.2f} ms = {ours / bare:.1f}x"
    )


READS = {
    "list": lambda context, _: editing.list_items(context, ItemListing()).model_dump_json(),
    "list by category": lambda context, _: editing.list_items(context, ItemListing(category="user")).model_dump_json(),
    "history": lambda context, item_id: editing.item_history(context, item_id).model_dump_json(),
    "export": lambda context, _: export_items(context),
}


def main():
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if "--postgresql" in sys.argv else None
        stores = []
        for size in SIZES:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            context = stack.enter_context(local_context(Settings(home, postgres.create_database() if postgres else "")))
            stores.append((context, fill(context, size)))
            compare_recall(context, size)
        for name, read in READS.items():
            small_output, large_output = (len(read(*store)) for store in stores)
            runs = [[seconds(read, *store) for store in stores] for _ in range(5 if name == "export" else 50)]
            small, large = (statistics.median(column) * 1000 for column in zip(*runs, strict=True))
            print(
                f"{name}: {small:.1f} ms to {large:.1f} ms = {large / small:.1f}x "
                f"(target: as its output, {large_output / small_output:.1f}x)"
            )


if __name__ == "__main__":
    main()
