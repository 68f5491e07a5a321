"""A fleet worker: the dispatcher, woken by arq.

An arq job here only wakes the dispatcher and returns. Tasks are leased in SQL and never run inside one, so arq's
in-progress keys, retries, aborts and signal handling have no say in when work resumes or stops.
"""

import asyncio
import json
import logging
import signal
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

from arq import Worker, func

from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store.database import Database
from store.schema import open_database, stored_revision
from worker import waking
from worker.analysts import prestart
from worker.chores import running_chores
from worker.dispatcher import Dispatcher
from worker.repeating import repeating

_POLL_SECONDS = 0.05
_RECONNECT_SECONDS = 1.0
_HEALTH_SECONDS = 10.0
_START_SECONDS = 60.0

_log = logging.getLogger(__name__)


class _Listener(Worker):
    def __init__(self, redis_url: str, dispatcher: Dispatcher) -> None:
        async def look_for_tasks(ctx: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
            dispatcher.wake()

        self._dispatcher = dispatcher
        super().__init__(
            [func(look_for_tasks, name=waking.FUNCTION)],
            queue_name=waking.QUEUE,
            redis_pool=waking.connect(redis_url),
            job_serializer=waking.encode_message,
            job_deserializer=json.loads,
            handle_signals=False,
            poll_delay=_POLL_SECONDS,
            queue_read_limit=2 * waking.MAX_WAITING,
            max_jobs=1,
            job_timeout=1,
            keep_result=0,
        )

    async def start_jobs(self, job_ids: list[bytes]) -> None:
        """A busy worker leaves wake-ups to idle ones, even while its tasks only fetch."""
        if self._dispatcher.has_room:
            await super().start_jobs(job_ids)


def run_worker(settings: Settings, redis_url: str) -> None:
    """Runs until SIGTERM or SIGINT, then lets tasks finish for `drain_seconds`. A second signal cuts that short."""
    prestart()
    with waking.Waker(redis_url) as waker, closing(_wait_for_database(settings)) as database:
        dispatcher = Dispatcher(settings, database, slots=settings.cores, on_full=waker.wake)
        try:
            with (
                running_chores(settings, database, dispatcher.wake, runs_tasks=True),
                repeating("health", lambda: _report_health(settings, database), every=_HEALTH_SECONDS),
            ):
                asyncio.run(_work(settings, dispatcher, redis_url))
        finally:
            dispatcher.stop()
    _log.info("worker stopped", extra={"action": "worker_stopped"})


def _wait_for_database(settings: Settings) -> Database:
    """After a power cut, workers may well be up before the database is."""
    deadline = time.monotonic() + _START_SECONDS
    while True:
        try:
            return open_database(settings.database_url)
        except StilltrueError as error:
            if not error.retryable or time.monotonic() > deadline:
                raise
            _log.warning(error.message, extra={"action": "database_down"})
        time.sleep(_RECONNECT_SECONDS)


def _report_health(settings: Settings, database: Database) -> None:
    """A worker listens on no port, so a supervisor reads this file's age."""
    with database.read() as connection:
        stored_revision(connection)
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (settings.home / "worker.alive").touch()


async def _work(settings: Settings, dispatcher: Dispatcher, redis_url: str) -> None:
    signals: asyncio.Queue[None] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, None)
    dispatcher.start()
    _log.info("worker started", extra={"action": "worker_started", "slots": settings.cores})
    async with listening(redis_url, dispatcher):
        await signals.get()
        dispatcher.drain(0)
    _log.info("worker draining", extra={"action": "worker_draining"})
    deadline = time.monotonic() + settings.drain_seconds
    while signals.empty() and time.monotonic() < deadline and not await asyncio.to_thread(dispatcher.drain, 0.1):
        pass


@asynccontextmanager
async def listening(redis_url: str, dispatcher: Dispatcher) -> AsyncIterator[None]:
    task = asyncio.create_task(_listen(redis_url, dispatcher))
    try:
        yield
    finally:
        # redis-py sends through `asyncio.wait_for`, which before Python 3.12 may swallow a cancel.
        while task.cancel():
            await asyncio.wait([task], timeout=_POLL_SECONDS)


async def _listen(redis_url: str, dispatcher: Dispatcher) -> None:
    """arq's loop ends when Redis goes away. Tasks go on meanwhile, as the dispatcher also looks by itself."""
    warned_at = float("-inf")
    while True:
        listener = _Listener(redis_url, dispatcher)
        try:
            await listener.async_run()
        except Exception as error:
            if time.monotonic() - warned_at > 60:
                _log.warning("No wake-ups arrive: %s", error, extra={"action": "redis_down"})
                warned_at = time.monotonic()
        finally:
            # `Worker.close` would need Redis to be up.
            for task in listener.tasks.values():
                task.cancel()
            await asyncio.gather(*listener.tasks.values(), return_exceptions=True)
            with suppress(*waking.REDIS_ERRORS):
                await listener.pool.connection_pool.disconnect()
        await asyncio.sleep(_RECONNECT_SECONDS)
