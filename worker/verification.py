"""Check evidence records against git. That parses files, so it happens in an analyst."""

import time
from collections.abc import Sequence

from analysis.inputs import Overlay
from stilltrue.artifact import Evidence
from stilltrue.settings import Settings
from worker.analysts import pool
from worker.calls import call
from worker.messages import GitLocation, Resources, Verify

_MAX_SECONDS = 600.0
_FETCH_SECONDS = 10.0


def verify_records(
    settings: Settings, workspace_id: str, records: Sequence[tuple[Evidence, GitLocation, Overlay | None]]
) -> list[str | None]:
    """For each record, with its source and the overlay that it names: why it is not genuine, or None.

    A record whose remote does not hand over its commit soon meets no objection.
    """
    if not records:
        return []
    request = Verify(
        [(record, source) for record, source, _ in records],
        {overlay.digest: overlay for _, _, overlay in records if overlay},
        _FETCH_SECONDS,
    )
    with pool.borrow() as analyst:
        analyst.stop_at(time.monotonic() + _MAX_SECONDS)
        return call(analyst, Resources.of(settings, workspace_id), request).decode(list[str | None])
