"""Prometheus metrics, read from the database, so that they cover every worker."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from service.context import Context
from stilltrue.contract import FINISHED_STATES
from stilltrue.errors import StilltrueError
from store.access import FIRST_OPERATOR
from store.counters import DURATION_BUCKETS, read_counters
from store.database import Database
from store.jobs import queue_status


def render_metrics(context: Context) -> bytes:
    if context.caller.workspace_id != FIRST_OPERATOR.workspace_id:
        raise StilltrueError("forbidden", "Metrics are for the users of the default workspace.", status=403)
    registry = CollectorRegistry()
    registry.register(_StoreCollector(context.database))
    return generate_latest(registry)


@dataclass(frozen=True)
class _StoreCollector(Collector):
    database: Database

    def collect(self) -> Iterator[Metric]:
        with self.database.read() as connection:
            jobs, tasks, waited = queue_status(connection)
            totals = read_counters(connection)
        yield _by_label(GaugeMetricFamily, "jobs", "Unfinished jobs.", "state", jobs)
        yield _by_label(
            GaugeMetricFamily, "tasks", "Unfinished tasks; those queued are the queue's depth.", "state", tasks
        )
        yield GaugeMetricFamily("stilltrue_queue_age_seconds", "How long the oldest ready task has waited.", waited)
        finished: dict[str, float] = {state: totals["jobs"].get(state, 0) for state in FINISHED_STATES}
        yield _by_label(CounterMetricFamily, "jobs_finished", "Jobs that have ended.", "state", finished)
        yield _by_label(CounterMetricFamily, "failures", "Projects that failed.", "code", totals["failures"])
        lookups = {"hit": 0.0, "miss": 0.0} | totals["cache"]
        yield _by_label(CounterMetricFamily, "cache_lookups", "Look-ups in the workers' caches.", "result", lookups)
        counts = accumulate(totals["duration_bucket"].get(str(bound), 0) for bound in DURATION_BUCKETS)
        yield HistogramMetricFamily(
            "stilltrue_job_duration_seconds",
            "From accepting a job to its end.",
            buckets=list(zip(map(floatToGoString, DURATION_BUCKETS), counts, strict=True)),
            sum_value=totals["duration"].get("", 0),
        )


def _by_label(
    kind: type[CounterMetricFamily | GaugeMetricFamily], name: str, text: str, label: str, values: Mapping[str, float]
) -> Metric:
    family = kind(f"stilltrue_{name}", text, labels=[label])
    for value, amount in sorted(values.items()):
        family.add_metric([value], amount)
    return family
