"""Opening and filtering a job with 50,000 findings, against one with 50, through a real server."""

import random
import statistics
import tempfile
import time
from pathlib import Path

from service.context import local_context
from stilltrue.settings import Settings
from tests.support.jobs import complete_job, make_finding, queue_job
from tests.support.servers import Server

RUNS = 40
QUERIES = {
    "first page": "limit=50",
    "filtered": "limit=50&verdict=gone&verdict=moved&kind=symbol",
    "filtered, counted by note and commit": "limit=50&severity=error&countBy=note&countBy=since",
}


def publish(context, count):
    """A note for every 100 findings and a commit for every 200. Four in five hold; the rest lie scattered."""
    chance, findings = random.Random(1), []
    for number in range(count):
        stale = {"verdict": chance.choice(["gone", "moved", "renamed"]), "severity": "error"}
        stale["since"] = f"{chance.randrange(count // 200 + 1):040x}"
        fields = {"note": f"notes/{number // 100}.md", "kind": chance.choice(["symbol", "path"])}
        findings.append(make_finding(number, **fields, **(stale if chance.random() < 0.2 else {})))
    queue_job(context)
    return complete_job(context, findings)


def milliseconds(http, artifact_id, query):
    started = time.perf_counter()
    http.get(f"/v1/artifacts/{artifact_id}/findings?{query}").raise_for_status()
    return (time.perf_counter() - started) * 1000


def report(name, small, large):
    print(f"{name}: {large:.1f} ms against {small:.1f} ms = {large / small:.1f}x (target within 2x)")


def main():
    with tempfile.TemporaryDirectory() as home:
        with local_context(Settings(Path(home))) as context:
            warm_up, *artifacts = (publish(context, count) for count in (50, 50, 50_000))
        with Server(STILLTRUE_HOME=home) as server, server.http() as http:
            milliseconds(http, warm_up, "")
            report("first request", *(milliseconds(http, each, "limit=50") for each in artifacts))
            for name, query in QUERIES.items():
                runs = [[milliseconds(http, each, query) for each in artifacts] for _ in range(RUNS)]
                report(name, *map(statistics.median, zip(*runs, strict=True)))


if __name__ == "__main__":
    main()
