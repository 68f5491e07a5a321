"""A real server on a benchmark's home, and jobs run through it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measuring import seconds_of
from service.context import local_context
from service.projects.registry import add_project
from stilltrue import Client
from stilltrue.contract import JobRequest
from stilltrue.settings import Settings
from tests.support.servers import TOKEN, Server


@contextmanager
def serving(home: Path) -> Iterator[Client]:
    with Server(STILLTRUE_HOME=str(home), HOME=str(home)) as server, Client(server.url, TOKEN) as client:
        yield client


def register(home: Path, repository: Path) -> str:
    with local_context(Settings(home=home)) as context:
        return add_project(context, repository).project_id


def seconds_for_job(client: Client, **request) -> float:
    """From submitting it until its artifact is downloaded and verified."""
    return seconds_of(lambda: client.download(client.wait(client.submit(JobRequest(**request)).job_id)))
