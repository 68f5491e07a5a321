"""Whether the store on this machine can be used, and if not, which probe fails."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from sqlalchemy import exc, select

from service.context import Context, local_context
from stilltrue.errors import StilltrueError
from stilltrue.recall import Probe
from stilltrue.settings import Settings
from store.access import FIRST_OPERATOR
from store.database import Database
from store.memory.passages import passage, search_passages
from store.memory.tables import passages
from store.schema import ensure_schema, full_metadata
from worker.purging import purge_due

_REMOTE_PROBES = {"server_unreachable": "server", "unexpected_response": "server", "database_unavailable": "connect"}
_STORE_FAULTS = ("database_unavailable", "sqlite_too_old", "schema_too_new", "foreign_database", "invalid_setting")


@contextmanager
def usable_memory() -> Iterator[Context]:
    """The local context, after any deletion that is due: most homes have no server to see to those."""
    settings = Settings.from_environment()
    with naming_failed_probe(settings), local_context(settings) as context:
        with suppress(StilltrueError):  # it is tried again next time
            purge_due(settings, context.database)
        yield context


@contextmanager
def naming_failed_probe(settings: Settings) -> Iterator[None]:
    """The probes run only once a call has failed, so a healthy store never pays for them."""
    try:
        yield
    except (StilltrueError, exc.ProgrammingError) as error:
        if isinstance(error, StilltrueError) and error.code not in _STORE_FAULTS:
            raise
        last = run_probes(settings)[-1]
        raise unreachable(Probe(name="call", ok=False, detail=_cause(error)) if last.ok else last) from error


@contextmanager
def naming_failed_server() -> Iterator[None]:
    try:
        yield
    except StilltrueError as error:
        if error.code in _REMOTE_PROBES:
            raise unreachable(Probe(name=_REMOTE_PROBES[error.code], ok=False, detail=error.message)) from error
        raise


def unreachable(failed: Probe) -> StilltrueError:
    message = f"Memory is unreachable: the {failed.name} probe failed. {failed.detail}"
    return StilltrueError("memory_unreachable", message, status=503, retryable=True)


def run_probes(settings: Settings) -> list[Probe]:
    """In order, up to the first that fails. They leave no row behind."""
    probes = []
    with ExitStack() as stack:
        name = "home"
        try:
            settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=settings.home).close()
            probes.append(Probe(name=name, ok=True, detail=f"{settings.home} can be written."))
            name = "connect"
            database = stack.enter_context(closing(Database(settings.database_url)))
            for name, probe in _DATABASE_PROBES.items():
                probes.append(Probe(name=name, ok=True, detail=probe(database)))
        except (StilltrueError, OSError, exc.DBAPIError) as error:
            probes.append(Probe(name=name, ok=False, detail=_cause(error)))
    return probes


def _cause(error: Exception) -> str:
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _connect(database: Database) -> str:
    with database.read() as connection:
        version = ".".join(map(str, connection.dialect.server_version_info or ()))
    return f"{'SQLite' if database.is_sqlite else 'PostgreSQL'} {version} answers."


def _schema(database: Database) -> str:
    ensure_schema(database)
    return "It is the one that this version expects."


def _read(database: Database) -> str:
    with database.read() as connection:
        for table in full_metadata().sorted_tables:
            connection.execute(select(table).limit(1)).close()
    return "Every table can be read."


def _search(database: Database) -> str:
    with database.read() as connection:
        search_passages(connection, FIRST_OPERATOR, "probe", 1)
    return "The full-text index answers."


def _write(database: Database) -> str:
    with database.write() as connection:
        connection.execute(passages.insert(), passage(FIRST_OPERATOR, "item", "probe", "probe"))
        connection.rollback()
    return "A row can be written."


def _integrity(database: Database) -> str:
    if not database.is_sqlite:
        return "PostgreSQL looks after its own files."
    with database.read() as connection:
        if (verdict := connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()) != "ok":
            raise StilltrueError("database_unavailable", f"The file is damaged: {' '.join(verdict.split())}")
    return "The file is sound."


_DATABASE_PROBES: dict[str, Callable[[Database], str]] = {
    "connect": _connect,
    "schema": _schema,
    "read": _read,
    "search": _search,
    "write": _write,
    "integrity": _integrity,
}
