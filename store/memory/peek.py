"""A look into the store for a check that has not loaded it, and would rather not."""

import sqlite3
from contextlib import closing
from pathlib import Path

_QUESTION = """
    SELECT EXISTS (SELECT 1 FROM items WHERE project_id IS NOT NULL AND state != 'deleted')
        OR EXISTS (SELECT 1 FROM decisions WHERE json_extract(body, '$.projectId') IS NOT NULL)"""


def has_memory_to_check(database_url: str) -> bool:
    """Whether any item or decision is about a project. True in doubt, and wherever the answer is not a file away."""
    scheme, _, name = database_url.partition(":///")
    if scheme != "sqlite" or "?" in name:
        return True
    if not (file := Path(name).absolute()).exists():
        return False
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True)) as connection:
            return bool(connection.execute(_QUESTION).fetchone()[0])
    except sqlite3.Error:
        return True
