"""Refuse a forged evidence record before its job is accepted, wherever the repository is at hand."""

from collections.abc import Sequence
from pathlib import Path

from analysis.pinning import is_commit_id
from api.operations.context import Context
from api.operations.pinning import Pin
from stilltrue.artifact import Evidence
from stilltrue.errors import StilltrueError
from store.snapshots import read_overlay

_MAX_OFFSET = 1 << 32


def verify_evidence(context: Context, records: Sequence[Evidence], pins: Sequence[Pin]) -> None:
    """A record of a project that is known only by its URL is verified by the worker, and fails that project."""
    if not records:
        return
    from analysis.worktree import decode_overlay
    from worker.verification import verify_records

    for position, record in enumerate(records):
        if not _is_well_formed(record):
            raise _forged(position, "no artifact could hold it")
    digests = {record["workingTreeDigest"] for record in records if "workingTreeDigest" in record}
    with context.database.read() as connection:
        overlays = {digest: decode_overlay(read_overlay(connection, context.caller, digest)) for digest in digests}
    git_dirs = {pin.project["projectId"]: Path(pin.repository.git_dir) for pin in pins if pin.repository.git_dir}
    at_hand = {
        position: (record, git_dirs[record["projectId"]], overlays.get(record.get("workingTreeDigest", "")))
        for position, record in enumerate(records)
        if record["projectId"] in git_dirs
    }
    reasons = verify_records(context.settings, context.caller.workspace_id, list(at_hand.values()))
    for position, reason in zip(at_hand, reasons, strict=True):
        if reason is not None:
            raise _forged(position, reason)


def _is_well_formed(record: Evidence) -> bool:
    span = record["range"]
    numbers = (span["startByte"], span["endByte"], span.get("startLine", 1), span.get("endLine", 1))
    in_range = all(0 <= number < _MAX_OFFSET for number in numbers) and span["startByte"] <= span["endByte"]
    has_nul = any("\0" in value for value in record.values() if isinstance(value, str))
    return in_range and not has_nul and is_commit_id(record["revision"])


def _forged(position: int, reason: str) -> StilltrueError:
    return StilltrueError("forged_evidence", f"evidence[{position}] does not match its revision: {reason.rstrip('.')}.")
