"""What a check on this machine must know of the store before it prints, read without loading SQLAlchemy."""

import sqlite3
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from store.identities import FIRST_USER, FIRST_WORKSPACE, LOCAL_PREFIX, local_identity, project_id_of

_VERSIONS = Path(__file__).parent.parent / "migrations" / "versions"
_OWN = f"workspace_id = '{FIRST_WORKSPACE}' AND owner_id = '{FIRST_USER}'"
_ALIASES = f"""
    SELECT kind, alias, id, repository_identity FROM project_aliases AS aliases
    JOIN projects ON id = project_id AND projects.workspace_id = aliases.workspace_id
    WHERE aliases.workspace_id = '{FIRST_WORKSPACE}' ORDER BY seen_at DESC"""
_WITH_MEMORY = """
    SELECT project_id FROM items WHERE state != 'deleted'
    UNION SELECT json_extract(body, '$.projectId') FROM decisions"""
_DUE = "SELECT 1 FROM erasures WHERE erase_at <= ?1 UNION ALL SELECT 1 FROM items WHERE purge_at <= ?1 LIMIT 1"


@dataclass(frozen=True)
class Glance:
    """All is the first operator's. `aliases` gives the id and identity that a remote or a directory stands for.

    `with_memory` has the projects that items or decisions are about, and `versions` each grant's document and digest.
    """

    aliases: dict[tuple[str, str], tuple[str, str]] = field(default_factory=dict)
    allowed: list[str] = field(default_factory=list)
    bindings: dict[str, str] = field(default_factory=dict)
    memory_folders: list[str] = field(default_factory=list)
    dismissed: list[str] = field(default_factory=list)
    with_memory: list[str] = field(default_factory=list)
    versions: list[tuple[str, str]] = field(default_factory=list)
    is_deletion_due: bool = False

    def project_of(self, remote: str | None, directory: str) -> tuple[str, str]:
        """The id and identity that registering the clone gives."""
        if known := self.aliases.get(("remote", remote or "")):
            return known
        project_id, identity = self.aliases.get(("directory", directory), ("", ""))
        if identity.startswith(LOCAL_PREFIX):
            return project_id, remote or identity
        identity = remote or local_identity(directory)
        return project_id_of(identity), identity

    def git_dirs(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for (kind, alias), (project_id, _) in self.aliases.items():
            if kind == "directory":
                found[project_id].append(alias)
        return found


def reading_uri(file: Path) -> str:
    """Even a reader of SQLite writes beside the file, unless it is told that nobody else does."""
    return f"{file.as_uri()}?{'mode=ro' if Path(f'{file}-wal').exists() else 'immutable=1'}"


def glance(file: Path, *, may_write: bool) -> Glance | None:
    """None where the file must be opened in full, to upgrade it or to say what is wrong with it."""
    try:
        if not file.exists():
            return Glance()
        uri = f"{file.as_uri()}?mode=rw" if may_write else reading_uri(file)
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            return _read(connection)
    except (sqlite3.Error, OSError):
        return None


def _read(connection: sqlite3.Connection) -> Glance | None:
    def column(query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in connection.execute(query, parameters)]

    if not any(any(_VERSIONS.glob(f"{each}_*.py")) for each in column("SELECT version_num FROM alembic_version")):
        return None
    return Glance(
        {(kind, alias): (project_id, identity) for kind, alias, project_id, identity in connection.execute(_ALIASES)},
        column(f"SELECT source_id FROM consents WHERE {_OWN}"),
        dict(connection.execute(f"SELECT source_id, project_id FROM source_bindings WHERE {_OWN}")),
        column(f"SELECT path FROM memory_folders WHERE {_OWN}"),
        column(f"SELECT key FROM reviews WHERE {_OWN} AND outcome = 'dismissed'"),
        column(_WITH_MEMORY),
        connection.execute(f"SELECT document_id, digest FROM grants WHERE {_OWN}").fetchall(),
        bool(column(_DUE, time.time())),
    )
