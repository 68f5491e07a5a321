"""Lease tasks while there is a free slot, and run each in a thread of its own."""

import logging
import threading
from collections.abc import Callable

from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store.database import Database
from store.tasks import claim
from worker.runner import Attempt
from worker.slots import Slot, Slots

# Retries become ready, and other processes submit, without any wake-up reaching this one. Nor does a fetch send one:
# idle workers get the time to take the tasks that are left.
_POLL_SECONDS = 0.5
_HAND_BACK_SECONDS = 5.0

_log = logging.getLogger(__name__)


class Dispatcher:
    """With a `runner`, only the jobs that were submitted under that name are run.

    `on_full` is called when the last slot is taken, since there may be more tasks for other workers.
    """

    def __init__(
        self,
        settings: Settings,
        database: Database,
        *,
        slots: int,
        runner: str | None = None,
        on_full: Callable[[], None] = lambda: None,
        on_task_end: Callable[[], None] = lambda: None,
    ) -> None:
        self._settings = settings
        self._database = database
        self._slots = Slots(slots)
        self._runner = runner
        self._on_full = on_full
        self._on_task_end = on_task_end
        self._running: set[Attempt] = set()
        self._changed = threading.Condition()
        self._woken = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._dispatch, name="dispatcher", daemon=True)

    @property
    def has_room(self) -> bool:
        """Whether another task could run to its end without waiting for a slot."""
        return self._slots.has_unclaimed and not self._stopping

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def drain(self, seconds: float) -> bool:
        """Take no more tasks, and wait for the running ones. Says whether they all ended."""
        self._stopping = True
        self.wake()
        if self._thread.is_alive():
            self._thread.join(_HAND_BACK_SECONDS)
        with self._changed:
            return self._changed.wait_for(lambda: not self._running, seconds)

    def stop(self) -> None:
        """Kill the running tasks and hand them back."""
        self.drain(0)
        with self._changed:
            running = list(self._running)
        for attempt in running:
            attempt.hand_back()
        self.drain(_HAND_BACK_SECONDS)

    def _dispatch(self) -> None:
        is_troubled = False
        while not self._stopping:
            self._woken.clear()
            try:
                self._fill_slots()
                is_troubled = False
            except Exception as error:
                if not is_troubled:
                    is_expected = isinstance(error, StilltrueError)
                    _log.warning(
                        "No task can be leased: %s", error, exc_info=not is_expected, extra={"action": "claim"}
                    )
                is_troubled = True
            self._woken.wait(_POLL_SECONDS)

    def _fill_slots(self) -> None:
        while self._slots.has_free and not self._stopping:
            lease = claim(
                self._database, lease_seconds=self._settings.lease_seconds, runner=self._runner, busy=self._slots.busy()
            )
            if lease is None:
                return
            slot = self._slots.take(lease.owner.workspace_id)
            attempt = Attempt(self._settings, self._database, lease, slot)
            with self._changed:
                self._running.add(attempt)
            threading.Thread(target=self._run, args=(attempt, slot), name="task", daemon=True).start()
            if not self.has_room:
                self._on_full()

    def _run(self, attempt: Attempt, slot: Slot) -> None:
        try:
            attempt.run()
        finally:
            slot.leave()
            with self._changed:
                self._running.remove(attempt)
                self._changed.notify_all()
            self.wake()
            self._on_task_end()
