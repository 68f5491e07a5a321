"""`stilltrue worker`."""

import click

from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from stilltrue.system import allow_many_open_files
from worker.fleet import run_worker
from worker.logs import log_as_json


@click.command()
def command() -> None:
    """Run a fleet worker, until SIGTERM or Ctrl-C.

    It takes tasks from STILLTRUE_DATABASE_URL, is woken through STILLTRUE_REDIS_URL, and keeps its mirrors and its
    cache in STILLTRUE_HOME. It runs one task for each core; set STILLTRUE_CORES to use fewer.
    """
    settings = Settings.from_environment()
    if settings.redis_url is None:
        message = (
            "Set STILLTRUE_DATABASE_URL and STILLTRUE_REDIS_URL. Without them, `stilltrue serve` runs jobs itself."
        )
        raise StilltrueError("invalid_setting", message)

    log_as_json()
    allow_many_open_files()
    run_worker(settings, settings.redis_url)
