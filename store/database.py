"""Transactions on SQLite or PostgreSQL, through one code path."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Row, Table, create_engine, event, exc, make_url

from stilltrue.errors import StilltrueError

AnyRow = Row[*tuple[Any, ...]]

BUSY_SECONDS = 30
POOL_SIZE = 10
# The first with RETURNING and DROP COLUMN.
OLDEST_SQLITE = (3, 35)
_LOG_BYTES_KEPT = 4 << 20


class Database:
    """Open one for each process, with `open_database`, and share it between threads."""

    def __init__(self, url: str) -> None:
        self.url = _parse_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(self.url) if self.is_sqlite else _postgresql_engine(self.url)
        # SQLite's own busy handler sleeps and polls, which makes writers in one process wait far longer.
        self._write_lock: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Never waits for a writer. Each statement sees what was committed when it began."""
        with self._connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Commits unless the block raises. Do not nest: pass the connection on."""
        with self._write_lock, self._connect() as connection:
            # The drivers are in autocommit mode, which spares every read a BEGIN and a ROLLBACK.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            try:
                yield connection
                connection.commit()
            except BaseException:
                connection.rollback()
                raise

    def scrub(self) -> None:
        """After an erasure: leave no copy of the deleted rows in SQLite's write-ahead log."""
        if self.is_sqlite:
            with self._write_lock, self._connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def rewrite(self, tables: Iterable[Table] = ()) -> None:
        """Writes SQLite's file, or these tables of PostgreSQL, anew, without the space and the bytes of deleted rows.

        From then on SQLite's file shrinks by itself with every deletion.
        """
        with self._write_lock, self._connect() as connection:
            if self.is_sqlite:
                for statement in ("PRAGMA auto_vacuum=FULL", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
                    connection.exec_driver_sql(statement).close()
                return
            # A rewrite waits for every reader of its table, and all new ones wait for it, so it gives up soon.
            connection.exec_driver_sql("SET lock_timeout = '5s'")
            try:
                for table in tables:
                    connection.exec_driver_sql(f'VACUUM (FULL, ANALYZE) "{table.name}"')
            finally:
                connection.exec_driver_sql("RESET lock_timeout")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.IntegrityError, exc.ProgrammingError, exc.DataError):
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", "every connection is in use")).partition("\n")[0]
            raise _unavailable(self.url, cause) from error


def now(connection: Connection) -> float:
    """Machines that share a database compare leases on its clock, not on their own."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())").scalar_one())


def insert_on_conflict(connection: Connection, table: Table) -> Any:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`, which both dialects spell alike."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def upsert(
    connection: Connection, table: Table, values: Mapping[str, Any], *, key: Sequence[str], update: Sequence[str] = ()
) -> None:
    """Insert a row, or set the `update` columns of the one that has its `key`."""
    statement = insert_on_conflict(connection, table).values(values)
    if update:
        changes = {name: statement.excluded[name] for name in update}
        connection.execute(statement.on_conflict_do_update(index_elements=key, set_=changes))
    else:
        connection.execute(statement.on_conflict_do_nothing(index_elements=key))


def _unavailable(url: URL, cause: str) -> StilltrueError:
    place = url.set(query={}).render_as_string(hide_password=True)
    return StilltrueError(
        "database_unavailable", f"The database at {place} cannot be used: {cause}", status=503, retryable=True
    )


def _parse_url(text: str) -> URL:
    refusal = StilltrueError("invalid_setting", "The database URL must be sqlite:///FILE or postgresql://HOST/NAME.")
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        raise refusal from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise refusal


def _create_engine(url: URL, **options: Any) -> Engine:
    # Parameters are hidden because they can hold a note's text, and errors reach logs.
    return create_engine(
        url, pool_size=POOL_SIZE, max_overflow=POOL_SIZE, pool_use_lifo=True, hide_parameters=True, **options
    )


def _postgresql_engine(url: URL) -> Engine:
    engine = _create_engine(url, connect_args={"autocommit": True, "connect_timeout": 5, "tcp_user_timeout": 15_000})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        # A process that is frozen in the middle of a transaction must not keep a job's row locked.
        connection.execute("SET idle_in_transaction_session_timeout = '10s'")

    return engine


def _sqlite_engine(url: URL) -> Engine:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StilltrueError(
            "sqlite_too_old",
            f"This Python uses SQLite {sqlite3.sqlite_version}, and Stilltrue needs 3.35 or later. Install it under a "
            "Python with a newer one (`uv tool install --managed-python`), or use PostgreSQL.",
            status=503,
        )
    path = Path(str(url.database))
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any descriptor of a file drops the process's locks on it, so one that exists is left alone.
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))
    except OSError as error:
        raise _unavailable(url, error.strerror or str(error)) from error
    engine = _create_engine(url, connect_args={"isolation_level": None, "timeout": BUSY_SECONDS})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        _enter_wal_mode(connection)
        connection.executescript(
            "PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON; PRAGMA synchronous=NORMAL;"
            f"PRAGMA journal_size_limit={_LOG_BYTES_KEPT}"
        )

    return engine


def _enter_wal_mode(connection: sqlite3.Connection) -> None:
    """When several processes switch a new file at once, SQLite reports it busy without waiting."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL").close()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
        else:
            return
