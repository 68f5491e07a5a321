"""Checking memory at once, against a project as it stands, with no job."""

import threading
import time
from collections.abc import Collection
from functools import partial

from service.context import Context
from service.items.present import Present
from stilltrue.errors import StilltrueError
from stilltrue.memory import Truth
from stilltrue.pinned import pin_of
from stilltrue.system import usable_cores
from store.memory.checkable import Checkable, memory_to_check
from worker.analysts import pool
from worker.calls import call
from worker.item_checks import check_memory, findings_on, truth_at
from worker.messages import Answer, Request, Resources

_PATIENCE_SECONDS = 20.0

# Requests must not start more analysts than a server's jobs would.
_slots = threading.BoundedSemaphore(usable_cores())


def recheck(context: Context, present: Present, ids: Collection[str]) -> dict[str, Truth]:
    """Records and returns the verdicts of those items and decisions that were last checked against other code."""
    project = present.request.task.project
    digest = project.overlay and project.overlay.digest
    pin = pin_of({"projectId": project.project_id, "revision": project.revision, "workingTreeDigest": digest})
    with context.database.read() as connection:
        due = memory_to_check(connection, context.caller, project.project_id, pin, clean=digest is None, ids=ids)
    return check_memory(context.database, due, pin, present.request, partial(_ask, context))


def check_text(context: Context, present: Present, text: str) -> Truth:
    """Records nothing."""
    draft = Checkable("draft", text)
    return truth_at(present.request, draft, findings_on([draft], present.request, partial(_ask, context))[draft.id])


def _ask(context: Context, request: Request) -> Answer:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    if not _slots.acquire(timeout=_PATIENCE_SECONDS):
        raise StilltrueError("timeout", "Too many checks are under way.", retryable=True)
    try:
        with pool.borrow() as analyst:
            analyst.stop_at(deadline)
            return call(analyst, Resources.of(context.settings, context.caller.workspace_id), request)
    finally:
        _slots.release()
