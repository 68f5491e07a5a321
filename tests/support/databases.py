"""A test that takes `database_url`, `database` or `context` runs on SQLite and on PostgreSQL."""

import pytest

from tests.support.processes import Postgres


@pytest.fixture(scope="session")
def postgres():
    """Shared by the tests of one process. A test that stops a server makes its own: `with Postgres() as server`."""
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_template(postgres):
    """The name of a database that Stilltrue has just created its tables in."""
    from store.schema import open_database

    url = postgres.create_database()
    open_database(url).close()
    return url.rpartition("/")[2]


@pytest.fixture
def postgres_url(postgres, request):
    """Empty, unless the test's `context` would create the tables straight away."""
    is_opened = "context" in request.fixturenames
    url = postgres.create_database(request.getfixturevalue("postgres_template") if is_opened else "template1")
    yield url
    postgres.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, home, monkeypatch):
    """An empty database, which processes that the test starts use too."""
    if request.param == "sqlite":
        from stilltrue.settings import Settings

        return Settings.from_environment().database_url
    url = request.getfixturevalue("postgres_url")
    monkeypatch.setenv("STILLTRUE_DATABASE_URL", url)
    return url


@pytest.fixture
def sqlite_context(home):
    """For tests whose subject is not the store."""
    from service.context import local_context

    with local_context() as context:
        yield context


@pytest.fixture
def context(database_url):
    from service.context import local_context

    with local_context() as context:
        yield context


@pytest.fixture
def database(context):
    return context.database


def context_of(context, user, role="member", workspace="default"):
    """The same store, as another user reaches it over HTTP."""
    from dataclasses import replace

    from service.context import Caller
    from store import access

    with context.database.write() as connection:
        owner = access.set_role(connection, access.add_workspace(connection, workspace), user, role)
    return replace(context, caller=Caller(owner.workspace_id, owner.user_id, role))
