"""Run one leased task to its end. The embedded dispatcher and the fleet's workers share this."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from stilltrue.errors import StilltrueError
from stilltrue.pinned import pin_of
from stilltrue.settings import Settings
from store import tasks
from store.database import Database
from store.inputs import load_input, load_results
from store.packing import PackedArtifact
from store.tasks import Lease
from worker.analysts import Analyst, pool
from worker.calls import call
from worker.item_checks import check_items
from worker.messages import Answer, Merge, Request, Resources
from worker.requests import analyse_request
from worker.slots import Slot

CANCEL_POLL_SECONDS = 0.075
_PROGRESS_SECONDS = 0.5
# Projects may use up all of `timeoutMs`; what they found is still published.
_MERGE_SECONDS = 120.0

_log = logging.getLogger(__name__)


class Attempt:
    """One thread calls `run`, which waits on an analyst. A second keeps the lease, or kills the analyst."""

    def __init__(self, settings: Settings, database: Database, lease: Lease, slot: Slot) -> None:
        self._slot = slot
        self._settings = settings
        self._database = database
        self._lease = lease
        self._started_at = time.monotonic()
        self._deadline = self._started_at + max(lease.seconds_left, _MERGE_SECONDS if lease.merges else 0)
        self._processed_files = 0
        self._ended = threading.Event()
        # Guards the next two: an analyst that went back to the pool must not be killed on this task's account.
        self._lock = threading.Lock()
        self._analyst: Analyst | None = None
        self._interruption: StilltrueError | None = None

    def run(self) -> None:
        self._note("task_started")
        threading.Thread(target=self._keep_lease, name="lease", daemon=True).start()
        try:
            accepted = self._merge() if self._lease.merges else self._analyse()
            self._note("task_finished" if accepted else "task_dropped")
        except StilltrueError as error:
            self._give_up(self._interruption or error)
        except Exception as error:
            _log.exception(
                "A task failed unexpectedly.", extra={"action": "task_crashed", "job_id": self._lease.job_id}
            )
            self._give_up(StilltrueError("internal_error", f"The worker failed with {type(error).__name__}."))
        finally:
            self._ended.set()

    def hand_back(self) -> None:
        """Stop now, and let another worker start the task again."""
        self._interrupt(StilltrueError("worker_stopping", "The worker is shutting down.", retryable=True))

    def _analyse(self) -> bool:
        if self._lease.seconds_left <= 0:
            raise _timed_out()
        job = load_input(self._database, self._lease.job_id, self._lease.position)
        request = analyse_request(job, self._lease.position)
        answer = self._call(request)
        if request.task.kind == "check":
            check_items(
                self._database, self._lease, pin_of(job.input["projects"][self._lease.position]), request, self._call
            )
        return tasks.finish_task(
            self._database,
            self._lease,
            answer.decode(bytes),
            processed_files=answer.processed_files,
            cache_hits=answer.cache_hits,
            cache_misses=answer.cache_misses,
        )

    def _merge(self) -> bool:
        job = load_input(self._database, self._lease.job_id)
        results = load_results(self._database, self._lease.job_id)
        request = Merge(
            job,
            [None if isinstance(result, bytes) else result for result in results],
            fetch_seconds=(self._deadline - time.monotonic()) / 2,
            will_retry=self._lease.attempt < tasks.MAX_ATTEMPTS - 1,
        )

        def attachments() -> Iterator[bytes]:
            while results:  # each is let go once it is sent
                if isinstance(result := results.pop(0), bytes):
                    yield result

        return tasks.publish(self._database, self._lease, self._call(request, attachments()).decode(PackedArtifact))

    def _call(self, request: Request, attachments: Iterable[bytes] = ()) -> Answer:
        with pool.borrow(self._lease.project_id) as analyst:
            with self._lock:
                if self._interruption:
                    raise self._interruption
                self._analyst = analyst
                analyst.stop_at(time.monotonic() + self._settings.lease_seconds)
            try:
                resources = Resources.of(self._settings, self._lease.owner.workspace_id).shared_by(len(pool.lent))
                return call(analyst, resources, request, attachments, self._count_files, self._on_fetch)
            finally:
                with self._lock:
                    self._analyst = None

    def _on_fetch(self, url: str | None) -> None:
        if url:
            self._slot.step_aside(url)
        else:
            self._slot.come_back(lambda: self._interruption)

    def _count_files(self, processed_files: int) -> None:
        self._processed_files = processed_files

    def _interrupt(self, reason: StilltrueError) -> None:
        with self._lock:
            self._interruption = self._interruption or reason
            if self._analyst:
                self._analyst.stop()

    def _give_up(self, error: StilltrueError) -> None:
        """Where the database cannot be told, the lease runs out and the sweeper queues the task again."""
        if error.code == "lease_lost":
            self._note("task_dropped")
            return
        self._note("task_failed", code=error.code, detail=error.message)
        with suppress(StilltrueError):
            if error.code in ("worker_stopping", "database_unavailable"):  # no fault of the task's
                tasks.release(self._database, self._lease)
            else:
                tasks.fail_task(self._database, self._lease, error)

    def _keep_lease(self) -> None:
        seconds = self._settings.lease_seconds
        renewed_at = reported_at = self._started_at
        reported_files = 0
        while not self._ended.wait(min(CANCEL_POLL_SECONDS, max(self._deadline - time.monotonic(), 0.005))):
            moment = time.monotonic()
            if moment >= self._deadline:
                self._interrupt(_timed_out())
            try:
                if moment - renewed_at >= seconds / 4:
                    if is_held := tasks.heartbeat(self._database, self._lease, lease_seconds=seconds):
                        renewed_at = moment
                        self._stop_analyst_at(moment + seconds)
                elif self._processed_files > reported_files and moment - reported_at >= _PROGRESS_SECONDS:
                    reported_files, reported_at = self._processed_files, moment
                    is_held = tasks.report_progress(self._database, self._lease, reported_files)
                else:
                    is_held = tasks.is_held(self._database, self._lease)
            except StilltrueError:
                is_held = time.monotonic() - renewed_at < seconds
            if not is_held:
                self._interrupt(StilltrueError("lease_lost", "The task was cancelled or taken over."))
                return

    def _stop_analyst_at(self, moment: float) -> None:
        with self._lock:
            if self._analyst:
                self._analyst.stop_at(moment)

    def _note(self, action: str, **details: str) -> None:
        lease, seconds = self._lease, round(time.monotonic() - self._started_at, 3)
        fields = {"job_id": lease.job_id, "project_id": lease.project_id, "attempt": lease.attempt, "seconds": seconds}
        _log.info(action.replace("_", " "), extra={"action": action, **fields, **details})


def _timed_out() -> StilltrueError:
    return StilltrueError("timeout", "The job's timeoutMs ran out.")
