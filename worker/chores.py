"""What servers and workers do besides tasks. Any number of processes may do these at once."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from stilltrue.settings import Settings
from store.database import Database
from store.retention import apply_retention
from store.sweep import sweep
from worker.access import Access
from worker.analysts import pool
from worker.cache import trim_caches
from worker.mirrors import Mirrors
from worker.purging import purge_due
from worker.refresh import Refresher
from worker.repeating import repeating

_SWEEP_SECONDS = 1.0
_PURGE_SECONDS = 30.0
_SHRINK_SECONDS = 600.0
_RETENTION_SECONDS = 3600.0
# So that a slow remote holds up only a share of the others.
_REFRESH_THREADS = 4

_log = logging.getLogger(__name__)


@contextmanager
def running_chores(
    settings: Settings, database: Database, wake: Callable[[], None], *, runs_tasks: bool
) -> Iterator[None]:
    """Only a process that `runs_tasks` has mirrors to fill."""

    def sweep_and_wake() -> None:
        if sweep(database):
            wake()

    with ExitStack() as stack:
        stack.enter_context(repeating("sweep", sweep_and_wake, every=_SWEEP_SECONDS))
        stack.enter_context(
            repeating("retention", lambda: forget_the_old(settings, database), every=_RETENTION_SECONDS, first_after=5)
        )
        stack.enter_context(repeating("purge", lambda: purge_due(settings, database), every=_PURGE_SECONDS))
        stack.enter_context(repeating("shrink", lambda: pool.close_idle(kept=1), every=_SHRINK_SECONDS))
        if runs_tasks:
            refresher = stack.enter_context(closing(Refresher(settings, database, wake)))
            stack.enter_context(repeating("prefetch", refresher.prefetch, every=min(settings.refresh_seconds, 1)))
            for _ in range(_REFRESH_THREADS):
                stack.enter_context(repeating("refresh", refresher.refresh, every=min(settings.refresh_seconds, 2)))
        yield


def forget_the_old(settings: Settings, database: Database) -> None:
    trim_caches(settings.cache_dir, settings.cache_bytes, settings.cache_retention_days)
    Mirrors(Access.of(settings)).trim(settings.cache_retention_days)
    if settings.job_retention_days and (count := apply_retention(database, settings.job_retention_days)):
        _log.info("old jobs deleted", extra={"action": "retention", "jobs": count})
