import sqlite3
import subprocess
import sys

import pytest
from sqlalchemy import inspect

from service.admin.health import run_probes
from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store import schema
from store.database import Database
from store.schema import open_database


def describe(database):
    """Everything that the database itself says about its schema."""
    with database.read() as connection:
        inspector = inspect(connection)
        questions = ("pk_constraint", "foreign_keys", "indexes", "unique_constraints", "check_constraints")
        described = {}
        for table in inspector.get_table_names():
            described[table, "columns"] = sorted(map(repr, inspector.get_columns(table)))
            for question in questions:
                answer = getattr(inspector, f"get_{question}")(table)
                described[table, question] = (
                    sorted(map(without_addresses, answer)) if isinstance(answer, list) else answer
                )
        if database.is_sqlite:
            others = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' OR sql LIKE 'CREATE VIRTUAL%'"
        else:
            others = "SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public'"
        described["others"] = {name: sql.split() for name, sql in connection.exec_driver_sql(others)}
        return described | {"revision": schema.stored_revision(connection)}


def without_addresses(answer):
    options = {name: str(value) for name, value in answer.get("dialect_options", {}).items()}
    return repr(answer | {"dialect_options": options})


@pytest.fixture
def second_url(database_url, request, tmp_path):
    if database_url.startswith("sqlite"):
        return f"sqlite:///{tmp_path / 'second.db'}"
    return request.getfixturevalue("postgres").create_database()


@pytest.mark.parametrize("start", schema.known_revisions())
def test_a_new_database_equals_one_that_was_migrated(database, second_url, start):
    old = Database(second_url)
    with old.write() as connection:
        schema.upgrade(connection, start)
    old.close()
    migrated = open_database(second_url)
    assert describe(migrated) == describe(database)
    migrated.close()


def test_a_newer_schema_is_refused(database, database_url):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StilltrueError) as refusal:
        open_database(database_url)
    assert refusal.value.code == "schema_too_new"


def test_another_programs_database_is_left_alone(database_url):
    other = Database(database_url)
    with other.write() as connection:
        connection.exec_driver_sql("CREATE TABLE accounts (id integer)")
    with pytest.raises(StilltrueError) as refusal:
        open_database(database_url)
    assert refusal.value.code == "foreign_database"
    with other.read() as connection:
        assert inspect(connection).get_table_names() == ["accounts"]
    other.close()


def test_a_write_that_raises_leaves_nothing(database):
    with pytest.raises(KeyError), database.write() as connection:
        connection.exec_driver_sql("INSERT INTO workspaces (id, name, created_at) VALUES ('w', 'w', 0)")
        raise KeyError
    with database.read() as connection:
        assert connection.exec_driver_sql("SELECT id FROM workspaces").all() == [("default",)]


@pytest.mark.long
def test_processes_that_open_a_new_database_at_once_all_succeed_without_alembic(database_url):
    script = (
        "import sys; from store.schema import open_database; print(flush=True); input();"
        "open_database(sys.argv[1]); assert 'alembic' not in sys.modules"
    )
    command = [sys.executable, "-c", script, database_url]
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    for process in processes:
        process.communicate(timeout=60)
    assert [process.returncode for process in processes] == [0, 0, 0]


def test_a_file_that_is_no_database_is_named_and_kept(tmp_path):
    path = tmp_path / "stilltrue.db"
    path.write_text("not a database " * 100)
    with pytest.raises(StilltrueError, match=r"stilltrue\.db.*not a database") as refusal:
        open_database(f"sqlite:///{path}")
    assert refusal.value.code == "database_unavailable"
    assert path.read_text() == "not a database " * 100


def test_a_sqlite_that_is_too_old_is_named_by_commands_and_by_the_doctor(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    settings = Settings.from_environment()
    with pytest.raises(StilltrueError, match=r"SQLite 3\.34\.1.*3\.35 or later") as refusal:
        open_database(settings.database_url)
    failed = run_probes(settings)[-1]
    assert (failed.name, failed.ok, failed.detail) == ("connect", False, refusal.value.message)


def test_a_refusal_does_not_repeat_the_password(postgres):
    with pytest.raises(StilltrueError) as refusal:
        open_database(postgres.url("absent").replace("stilltrue@", "stilltrue:hunter2@"))
    assert refusal.value.code == "database_unavailable"
    assert "hunter2" not in refusal.value.message


def test_only_its_owner_can_read_the_sqlite_file(sqlite_context):
    files = list(sqlite_context.settings.home.glob("stilltrue.db*"))
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}
