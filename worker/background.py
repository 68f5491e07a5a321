"""What runs behind a server: the tasks themselves or, in a fleet, only the waking of workers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stilltrue.settings import Settings
from store.database import Database
from worker.analysts import pool, prestart
from worker.chores import running_chores
from worker.dispatcher import Dispatcher


@contextmanager
def background_work(
    settings: Settings, database: Database, on_task_end: Callable[[], None] = lambda: None
) -> Iterator[Callable[[], None]]:
    """Yields what to call once a job is submitted. Tasks that are running at the end are handed back, to resume."""
    if settings.redis_url is not None:
        from worker.waking import Waker

        with Waker(settings.redis_url) as waker, running_chores(settings, database, waker.wake, runs_tasks=False):
            yield waker.wake
        return
    prestart()
    # Two at least, so that on one core a quick check need not wait for a long one.
    dispatcher = Dispatcher(settings, database, slots=max(settings.cores, 2), on_task_end=on_task_end)
    dispatcher.start()
    try:
        with running_chores(settings, database, dispatcher.wake, runs_tasks=True):
            yield dispatcher.wake
    finally:
        dispatcher.stop()
        pool.close_idle()
