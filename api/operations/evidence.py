"""Refuse a forged evidence record before its job is accepted, wherever the repository is at hand."""

from collections.abc import Sequence

from analysis.pinning import is_commit_id
from api.operations.context import Context
from api.operations.pinning import Pin
from stilltrue.artifact import Evidence
from stilltrue.errors import StilltrueError


def verify_evidence(context: Context, records: Sequence[Evidence], pins: Sequence[Pin]) -> None:
    """A record of a project that is known only by its URL is verified by the worker, and fails that project."""
    for position, record in enumerate(records):
        span = record["range"]
        texts = "".join(value for value in record.values() if isinstance(value, str))
        in_range = 0 <= span["startByte"] <= span["endByte"] and all(abs(n) < 1 << 32 for n in span.values())
        if not is_commit_id(record["revision"]) or "\0" in texts or not in_range:
            raise StilltrueError(
                "forged_evidence", f"evidence[{position}] is not a record that an artifact could hold."
            )
