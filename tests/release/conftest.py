import gzip
import json
import time
from pathlib import Path

import pytest
from sqlalchemy import text

from store.database import Database
from tests.release.history import RECORDED, build_shop


@pytest.fixture
def shop(tmp_path, monkeypatch):
    repo = build_shop(tmp_path / "shop")
    monkeypatch.chdir(repo.path)
    return repo


@pytest.fixture
def record(database_url, shop, monkeypatch):
    """Puts the release's store in place, not yet upgraded, and returns what the release said about it."""
    monkeypatch.setenv("STILLTRUE_JOB_RETENTION_DAYS", "0")
    is_sqlite = database_url.startswith("sqlite")
    if is_sqlite:
        file = Path(database_url.removeprefix("sqlite:///"))
        file.parent.mkdir()
        file.write_bytes(_unpacked("sqlite.db"))
    else:
        _restore(database_url, _unpacked("postgresql.sql").decode())
    _bring_here(database_url, shop)
    return json.loads(_unpacked("sqlite.json" if is_sqlite else "postgresql.json"))


def _unpacked(name):
    return gzip.decompress((RECORDED / f"{name}.gz").read_bytes())


def _restore(url, dump):
    import psycopg

    with psycopg.connect(url) as connection:
        connection.execute("\n".join(line for line in dump.split("\n") if not line.startswith("\\")))  # psql's own


def _bring_here(url, shop):
    """As if the release had run in this test's folder, and had deleted its item a moment ago."""
    values = {"folder": str(shop.path), "git_dir": str(shop.git_dir), "tomorrow": time.time() + 86_400}
    database = Database(url)
    with database.write() as connection:
        for statement in (
            "UPDATE memory_folders SET path = :folder",
            "UPDATE project_aliases SET alias = :git_dir WHERE kind = 'directory'",
            "UPDATE tasks SET git_dir = :git_dir WHERE git_dir IS NOT NULL",
            "UPDATE items SET purge_at = :tomorrow WHERE purge_at IS NOT NULL",
        ):
            connection.execute(text(statement), values)
    database.close()
