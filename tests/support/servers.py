"""A throwaway Redis, a real `stilltrue serve`, and the same application in the test's own process."""

import os
from contextlib import ExitStack

import pytest

from tests.support import forks
from tests.support.cli import COMMAND
from tests.support.processes import Daemon, Redis

TOKEN = "the-first-operators-token"


class Server(Daemon):
    """`stilltrue serve` on the test's home and database. `settings` are more environment variables."""

    token = TOKEN

    def __init__(self, **settings):
        super().__init__()
        self.settings = {"STILLTRUE_TOKEN": TOKEN} | settings
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        return (self.folder / "log").read_text()

    def command(self):
        """For a test that starts a second one itself."""
        return [*COMMAND, "serve", "--port", str(self.port)]

    def start_process(self, log):
        environment = os.environ | {name: str(value) for name, value in self.settings.items()}
        return forks.start(["serve", "--port", str(self.port)], log, cwd=self.folder, env=environment)

    def answers(self):
        import httpx

        try:
            return self.is_listening() and httpx.get(f"{self.url}/healthz", verify=False).is_success
        except httpx.TransportError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def http(self, token=TOKEN):
        import httpx

        return httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {token}"}, timeout=60, verify=False)


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture
def start_server(home):
    """`start_server(STILLTRUE_...="...")`. Name `database_url` first to run on both databases."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Server(**settings))


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def http_as():
    """`http_as(context)` is an HTTP client with a token for that context's caller. No worker runs behind it."""
    from fastapi.testclient import TestClient

    from api.http.app import create_app
    from store.tokens import issue_token

    apps = {}

    def connect(context):
        key = (id(context.settings), id(context.database))
        if key not in apps:
            apps[key] = create_app(context.settings, context.database)
        with context.database.write() as connection:
            secret = issue_token(connection, context.caller, "bearer").secret
        headers = {"Authorization": f"Bearer {secret}"}
        return stack.enter_context(TestClient(apps[key], base_url="http://127.0.0.1", headers=headers))

    with ExitStack() as stack:
        yield connect
