"""Run one job in the process that submitted it, as the command line does."""

import threading
from collections.abc import Callable
from contextlib import closing, suppress

from sqlalchemy import select

from stilltrue.contract import FINISHED_STATES, MAX_PAGE, Event
from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store.database import Database
from store.jobs import cancel_job, read_events
from store.schema import open_database
from store.spool import are_chores_due
from store.sweep import sweep
from store.tables import jobs
from store.tasks import keep_runner_alive
from worker.chores import forget_the_old
from worker.dispatcher import Dispatcher
from worker.purging import purge_due
from worker.repeating import repeating

_PROGRESS_SECONDS = 0.1


def run_job(
    settings: Settings, database: Database, job_id: str, on_event: Callable[[Event], None] = lambda _: None
) -> None:
    """Returns when the job has ended. It must have been submitted with a `runner` of its own.

    Any exception, KeyboardInterrupt included, cancels the job and is raised again. Analysts stay warm afterwards.
    """
    with database.read() as connection:
        runner = connection.execute(select(jobs.c.runner).where(jobs.c.id == job_id)).scalar_one()
    if runner is None:
        raise ValueError("The job was submitted for any worker to take.")

    def stay_alive() -> None:
        keep_runner_alive(database, runner, lease_seconds=settings.lease_seconds)
        sweep(database)  # there may be no server to take back a lease that ran out

    changed, pause = threading.Event(), settings.lease_seconds / 4
    dispatcher = Dispatcher(settings, database, slots=settings.cores, runner=runner, on_task_end=changed.set)
    try:
        dispatcher.start()
        with repeating("heartbeat", stay_alive, every=pause, first_after=pause):
            _follow(database, job_id, changed, on_event)
    except BaseException:
        with suppress(StilltrueError):  # if this fails, the job is cancelled once it is seen to be abandoned
            cancel_job(database, job_id)
        raise
    finally:
        dispatcher.stop()
    _do_chores(settings, database)


def _follow(database: Database, job_id: str, changed: threading.Event, on_event: Callable[[Event], None]) -> None:
    sequence = 0
    while True:
        changed.wait(_PROGRESS_SECONDS)
        changed.clear()
        with database.read() as connection:
            rows = read_events(connection, job_id, sequence, MAX_PAGE)
        for row in rows:
            sequence = row.sequence
            on_event(Event.model_validate({"sequence": sequence, **row.body}))
            if row.body["state"] in FINISHED_STATES:
                return


def tidy_up() -> None:
    """The life of a process that a check leaves behind, when much waits to be recorded."""
    settings = Settings.from_environment()
    with closing(open_database(settings.database_url)) as database:
        _do_chores(settings, database)


def _do_chores(settings: Settings, database: Database) -> None:
    with suppress(StilltrueError):  # it is tried again next time
        purge_due(settings, database)
    with suppress(OSError, StilltrueError):
        if are_chores_due(settings, claim=True):
            forget_the_old(settings, database)
