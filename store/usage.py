"""What takes the database's space."""

from typing import Any

from sqlalchemy import Column, Connection, func, select

from store.tables import artifact_chunks, artifacts, contents, jobs, overlays, snapshots


def database_bytes(connection: Connection) -> int:
    if connection.dialect.name == "sqlite":
        query = "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
    else:
        query = "SELECT pg_database_size(current_database())"
    return int(connection.exec_driver_sql(query).scalar_one())


def read_usage(connection: Connection) -> dict[str, tuple[int, int]]:
    """How many there are of each, and their bytes as stored. A job's are those of its input and its artifact."""

    def bytes_in(column: Column[Any], *kinds: str) -> int:
        query = select(func.sum(func.length(column)))
        return int(connection.scalar(query.where(contents.c.kind.in_(kinds)) if kinds else query) or 0)

    in_chunks = sum(map(bytes_in, (artifact_chunks.c.content, artifacts.c.outline, artifacts.c.finding_index)))
    sizes = {
        jobs: bytes_in(contents.c.body, "input", "artifact") + in_chunks,
        snapshots: bytes_in(contents.c.body, "note"),
        overlays: bytes_in(contents.c.body, "overlay", "file"),
    }
    return {
        table.name: (connection.execute(select(func.count()).select_from(table)).scalar_one(), size)
        for table, size in sizes.items()
    }
