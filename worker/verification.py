"""Check evidence records against git. That parses files, so it happens in an analyst."""

import time

from analysis.inputs import Overlay
from stilltrue.artifact import Evidence
from stilltrue.pinned import Origin
from stilltrue.settings import Settings
from worker.analysts import pool
from worker.calls import call
from worker.messages import Resources, Verify

_MAX_SECONDS = 600.0
_FETCH_SECONDS = 10.0


def verify_records(
    settings: Settings, workspace_id: str, records: list[tuple[Evidence, Origin]], overlays: dict[str, Overlay]
) -> list[str | None]:
    """For each record: why it is not genuine, or None.

    A record whose remote does not hand over its commit soon meets no objection.
    """
    if not records:
        return []
    request = Verify(records, overlays, _FETCH_SECONDS)
    with pool.borrow() as analyst:
        analyst.stop_at(time.monotonic() + _MAX_SECONDS)
        return call(analyst, Resources.of(settings, workspace_id), request).decode(list[str | None])
