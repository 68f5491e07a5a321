"""A test that takes `database_url`, `database` or `context` runs on SQLite and on PostgreSQL."""

import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from service.context import Caller, local_context
from stilltrue.settings import Settings
from store import access
from store.schema import open_database
from tests.support.processes import Postgres
from tests.support.recycling import RecycledDatabase


@pytest.fixture(scope="session")
def postgres():
    """Shared by the tests of one process. A test that stops a server makes its own: `with Postgres() as server`."""
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_template(postgres):
    """The name of a database that Stilltrue has just created its tables in."""
    url = postgres.create_database()
    open_database(url).close()
    return url.rpartition("/")[2]


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    """A file that Stilltrue has just created its tables in."""
    file = tmp_path_factory.mktemp("template") / "store"
    open_database(f"sqlite:///{file}").close()
    return file


@pytest.fixture(scope="session")
def recycled_database(postgres, postgres_template):
    with closing(RecycledDatabase(postgres, postgres_template)) as database:
        yield database


@pytest.fixture
def unused_database():
    """With this, `context` has a database that no earlier test has written to."""


@pytest.fixture
def postgres_url(postgres, request):
    """Empty, unless the test's `context` would create the tables straight away."""
    is_opened = "context" in request.fixturenames
    if is_opened and "unused_database" not in request.fixturenames:
        with request.getfixturevalue("recycled_database").lend() as url:
            yield url
    else:
        url = postgres.create_database(request.getfixturevalue("postgres_template") if is_opened else "template1")
        yield url
        postgres.drop_database(url)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, home, monkeypatch):
    """An empty database, which processes that the test starts use too."""
    if request.param == "sqlite":
        return Settings.from_environment().database_url
    url = request.getfixturevalue("postgres_url")
    monkeypatch.setenv("STILLTRUE_DATABASE_URL", url)
    return url


def _opened(sqlite_template):
    url = Settings.from_environment().database_url
    if url.startswith("sqlite") and not (file := Path(url.removeprefix("sqlite:///"))).exists():
        file.parent.mkdir(mode=0o700, exist_ok=True)
        shutil.copy(sqlite_template, file)
    return local_context()


@pytest.fixture
def sqlite_context(home, sqlite_template):
    """For tests whose subject is not the store."""
    with _opened(sqlite_template) as context:
        yield context


@pytest.fixture
def context(database_url, sqlite_template):
    with _opened(sqlite_template) as context:
        yield context


@pytest.fixture
def database(context):
    return context.database


def context_of(context, user, role="member", workspace="default"):
    """The same store, as another user reaches it over HTTP."""
    with context.database.write() as connection:
        owner = access.set_role(connection, access.add_workspace(connection, workspace), user, role)
    return replace(context, caller=Caller(owner.workspace_id, owner.user_id, role))
