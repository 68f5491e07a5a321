"""Bring a database to the schema that this program expects. Alembic is slow to import, so only upgrades load it."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, PrimaryKeyConstraint, String, Table, inspect, select

from stilltrue.errors import StilltrueError
from store.access import add_first_operator
from store.database import Database
from store.memory.tables import items

MIGRATIONS = Path(__file__).parent.parent / "migrations"

_ADVISORY_LOCK = 0x5354494C4C
_alembic_version = Table(
    "alembic_version",
    MetaData(),
    Column("version_num", String(32), nullable=False),
    PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


def known_revisions() -> list[str]:
    """Oldest first. Each migration's file name begins with its revision."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def full_metadata() -> MetaData:
    """Every module that declares tables must be imported by this one."""
    return items.metadata


def open_database(url: str) -> Database:
    """Creates or upgrades the schema where needed, and refuses one that is newer than this program."""
    database = Database(url)
    try:
        ensure_schema(database)
    except BaseException:
        database.close()
        raise
    return database


def ensure_schema(database: Database) -> None:
    head = known_revisions()[-1]
    with database.read() as connection:
        if stored_revision(connection) == head:
            return
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
        stored = stored_revision(connection)
        if stored is None:
            _create(connection, head)
        elif stored != head:
            upgrade(connection, head)
    if stored != head:
        with suppress(StilltrueError):  # on a full disk the database still works, and `storage free` does this later
            database.rewrite()


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_alembic_version.name):
        return None
    stored: str | None = connection.scalar(select(_alembic_version.c.version_num))
    if stored is not None and stored not in known_revisions():
        message = f"The database has schema {stored}, which is newer than this Stilltrue knows. Upgrade Stilltrue."
        raise StilltrueError("schema_too_new", message, status=503)
    return stored


def upgrade(connection: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def _create(connection: Connection, head: str) -> None:
    if inspect(connection).get_table_names():
        message = "The database holds another program's tables. Give Stilltrue an empty database of its own."
        raise StilltrueError("foreign_database", message, status=503)
    full_metadata().create_all(connection, checkfirst=False)
    _alembic_version.create(connection)
    connection.execute(_alembic_version.insert().values(version_num=head))
    add_first_operator(connection)
