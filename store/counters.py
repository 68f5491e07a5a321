"""Totals that every worker adds to, so that one scrape of the API covers the fleet."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, select

from stilltrue.artifact import Failure
from store.database import insert_on_conflict
from store.tables import counters

DURATION_BUCKETS = (0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0, 300.0, 1800.0, float("inf"))


def add_to_counters(connection: Connection, amounts: Mapping[tuple[str, str], float]) -> None:
    """Keys are a name and a label. Call it once, last: the rows stay locked until the transaction ends."""
    # A fixed order keeps two transactions from deadlocking.
    rows = [{"name": name, "label": label, "value": value} for (name, label), value in sorted(amounts.items()) if value]
    if rows:
        insert = insert_on_conflict(connection, counters)
        total = {"value": counters.c.value + insert.excluded.value}
        connection.execute(insert.on_conflict_do_update(index_elements=["name", "label"], set_=total), rows)


def count_finished_job(connection: Connection, state: str, seconds: float, failures: Sequence[Failure]) -> None:
    bucket = next(bound for bound in DURATION_BUCKETS if seconds <= bound)
    amounts: dict[tuple[str, str], float] = dict(Counter(("failures", failure["code"]) for failure in failures))
    amounts |= {("jobs", state): 1, ("duration_bucket", str(bucket)): 1, ("duration", ""): seconds}
    add_to_counters(connection, amounts)


def read_counters(connection: Connection) -> defaultdict[str, dict[str, float]]:
    totals: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for name, label, value in connection.execute(select(counters)):
        totals[name][label] = value
    return totals
