"""Refuse a forged evidence record before its job is accepted."""

from collections.abc import Mapping, Sequence

from analysis.overlays import decode_overlay
from analysis.pinning import is_commit_id
from service.context import Context
from stilltrue.artifact import Evidence
from stilltrue.errors import StilltrueError
from stilltrue.pinned import (
    Origin,
)
from store.overlays import read_overlay
from worker.verification import verify_records

MALFORMED = "no artifact could hold it"

_MAX_OFFSET = 1 << 32


def verify_evidence(context: Context, records: Sequence[Evidence], origins: Mapping[str, Origin]) -> None:
    """Where a remote is slow or down, the worker's own verification fails that project instead."""
    for position, record in enumerate(records):
        if not is_well_formed(record):
            raise _forged(position, MALFORMED)
    digests = {record["workingTreeDigest"] for record in records if "workingTreeDigest" in record}
    with context.database.read() as connection:
        overlays = {digest: decode_overlay(read_overlay(connection, context.caller, digest)) for digest in digests}
    questions = [(record, origins[record["projectId"]]) for record in records]
    for position, reason in enumerate(
        verify_records(context.settings, context.caller.workspace_id, questions, overlays)
    ):
        if reason is not None:
            raise _forged(position, reason)


def is_well_formed(record: Evidence) -> bool:
    span = record["range"]
    numbers = (span["startByte"], span["endByte"], span.get("startLine", 1), span.get("endLine", 1))
    in_range = all(0 <= number < _MAX_OFFSET for number in numbers) and span["startByte"] <= span["endByte"]
    has_nul = any("\0" in value for value in record.values() if isinstance(value, str))
    return in_range and not has_nul and is_commit_id(record["revision"])


def _forged(position: int, reason: str) -> StilltrueError:
    return StilltrueError("forged_evidence", f"evidence[{position}] does not match its revision: {reason.rstrip('.')}.")
