"""A real server on a benchmark's home, and jobs run through it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stilltrue import Client
from tests.support.servers import TOKEN, Server


@contextmanager
def serving(home: Path) -> Iterator[Client]:
    with Server(STILLTRUE_HOME=str(home), HOME=str(home)) as server, Client(server.url, TOKEN) as client:
        yield client
