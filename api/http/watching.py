"""Wait for jobs to move on. However many readers wait, one query at a time serves them all."""

import asyncio
import time
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from stilltrue.errors import StilltrueError
from store.database import Database
from store.jobs import unfinished_sequences

# Most checks end within a second and should be seen to at once. Longer work should not share its cores with polling.
_EAGER_SECONDS = 1.5
_EAGER_POLL_SECONDS = 0.025
_POLL_SECONDS = 0.15


class Watcher:
    def __init__(self, database: Database) -> None:
        self.closed = False
        self._database = database
        self._waiting: dict[asyncio.Event, tuple[str, int]] = {}
        self._watched_since: dict[str, float] = {}
        self._polling: asyncio.Task[None] | None = None
        self._hurried = asyncio.Event()

    async def wait(self, job_id: str, after: int, seconds: float) -> None:
        """Returns once the job has a later event or has ended, the time is up, or the server is stopping."""
        if self.closed:
            return
        moved = asyncio.Event()
        self._waiting[moved] = (job_id, after)
        if self._polling is None or self._polling.done():
            self._hurried = asyncio.Event()  # an event belongs to one loop
            self._polling = asyncio.create_task(self._poll())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(moved.wait(), seconds)
        finally:
            del self._waiting[moved]

    def hurry(self) -> None:
        """Look now: a task of this process has just ended. Any thread may call this."""
        if self._polling and not self._polling.done():
            with suppress(RuntimeError):  # the loop has closed
                self._polling.get_loop().call_soon_threadsafe(self._hurried.set)

    def close(self) -> None:
        """Open streams would otherwise keep the server from stopping."""
        self.closed = True
        for moved in self._waiting:
            moved.set()

    async def _poll(self) -> None:
        while waiting := dict(self._waiting):
            self._hurried.clear()
            sequences = await run_in_threadpool(self._read, {job_id for job_id, _ in waiting.values()})
            for moved, (job_id, after) in waiting.items():
                if job_id not in sequences or sequences[job_id] > after:
                    moved.set()
            now = time.monotonic()
            self._watched_since = {job_id: self._watched_since.get(job_id, now) for job_id in sequences}
            is_eager = not sequences or now - max(self._watched_since.values()) < _EAGER_SECONDS
            with suppress(TimeoutError):
                await asyncio.wait_for(self._hurried.wait(), _EAGER_POLL_SECONDS if is_eager else _POLL_SECONDS)

    def _read(self, job_ids: set[str]) -> dict[str, int]:
        try:
            with self._database.read() as connection:
                return unfinished_sequences(connection, job_ids)
        except StilltrueError:
            return {}  # wakes every reader, to meet the error itself
