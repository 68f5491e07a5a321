"""Projects, the aliases that they are known by, and the recorded tips of their remotes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, select, tuple_, update
from typing_extensions import TypedDict

from stilltrue.errors import StilltrueError
from store.database import AnyRow, Database, now, upsert
from store.identities import LOCAL_PREFIX, local_identity, project_id_of
from store.memory.derived import forget_committed_notes
from store.owner import Owner
from store.paging import read_page
from store.tables import project_aliases, projects

_SMALL_COLUMNS = [column for column in projects.c if column.name != "tips"]


class Tips(TypedDict):
    """Commits by name. `head` is the commit of the remote's default branch."""

    head: str | None
    branches: dict[str, str]
    tags: dict[str, str]


class DueProject(NamedTuple):
    workspace_id: str
    project_id: str
    url: str


def register_project(connection: Connection, owner: Owner, *, remote: str | None, directory: str | None = None) -> str:
    """Returns the id, which is a hash, so that a fresh home gives the same one. Registering twice changes nothing."""
    moment = now(connection)
    identity = remote or local_identity(str(directory))
    name = identity.rpartition("/")[2].removesuffix(".git")
    project_id = find_project_id(connection, owner.workspace_id, remote=remote, directory=directory)
    if project_id is None:
        project_id = project_id_of(identity)
        row = {"id": project_id, "repository_identity": identity, "name": name, "refresh_at": 0, "created_at": moment}
        upsert(connection, projects, row | owner.columns, key=["workspace_id", "id"])
    elif remote:
        # A repository that has been pushed for the first time stays the project that it was.
        was_local = projects.c.repository_identity.startswith(LOCAL_PREFIX)
        this = (projects.c.workspace_id == owner.workspace_id, projects.c.id == project_id)
        connection.execute(update(projects).where(*this, was_local).values(repository_identity=remote, name=name))
    for kind, alias in (("remote", remote), ("directory", directory)):
        if alias:
            row = {"kind": kind, "alias": alias, "project_id": project_id, "seen_at": moment}
            key = ["workspace_id", "kind", "alias"]
            upsert(connection, project_aliases, row | owner.columns, key=key, update=["project_id", "seen_at"])
    return project_id


def find_project_id(
    connection: Connection, workspace_id: str, *, remote: str | None, directory: str | None = None
) -> str | None:
    """The remote decides. A directory counts only for a project without one: another clone may have taken its place."""
    query = select(projects.c.id).join(project_aliases).where(projects.c.workspace_id == workspace_id)
    by_remote = query.where(project_aliases.c.kind == "remote", project_aliases.c.alias == remote)
    by_directory = query.where(project_aliases.c.kind == "directory", project_aliases.c.alias == directory)
    found: str | None = connection.scalar(by_remote) if remote else None
    return found or connection.scalar(by_directory.where(projects.c.repository_identity.startswith(LOCAL_PREFIX)))


def update_project(connection: Connection, workspace_id: str, project_id: str, **changes: Any) -> None:
    this = (projects.c.workspace_id == workspace_id, projects.c.id == project_id)
    connection.execute(update(projects).where(*this).values(changes))


def remove_project(connection: Connection, workspace_id: str, project_id: str) -> None:
    get_projects(connection, workspace_id, [project_id])
    connection.execute(delete(projects).where(projects.c.workspace_id == workspace_id, projects.c.id == project_id))
    forget_committed_notes(connection, workspace_id, project_id)


def get_projects(connection: Connection, workspace_id: str, project_ids: Collection[str]) -> dict[str, AnyRow]:
    query = select(projects).where(projects.c.workspace_id == workspace_id, projects.c.id.in_(project_ids))
    found = {row.id: row for row in connection.execute(query)}
    for project_id in project_ids:
        if project_id not in found:
            raise StilltrueError("unknown_project", f"There is no project {project_id[:80]!r}.", status=404)
    return found


def list_projects(
    connection: Connection, workspace_id: str, *, text: str | None, identity: str | None, cursor: str | None, limit: int
) -> tuple[Sequence[AnyRow], str | None]:
    query = select(*_SMALL_COLUMNS).where(projects.c.workspace_id == workspace_id)
    if text:
        query = query.where(func.lower(projects.c.repository_identity).contains(text.lower(), autoescape=True))
    if identity:
        query = query.where(projects.c.repository_identity == identity)
    return read_page(connection, query, [projects.c.name, projects.c.id], cursor, limit)


def directories_of(
    connection: Connection, workspace_id: str, project_ids: Collection[str] | None = None
) -> defaultdict[str, list[str]]:
    """Each project's git common directories, the one last used first."""
    aliases = project_aliases.c
    query = select(aliases.project_id, aliases.alias).where(
        aliases.workspace_id == workspace_id, aliases.kind == "directory"
    )
    if project_ids is not None:
        query = query.where(aliases.project_id.in_(project_ids))
    directories: defaultdict[str, list[str]] = defaultdict(list)
    for project_id, directory in connection.execute(query.order_by(aliases.seen_at.desc())):
        directories[project_id].append(directory)
    return directories


def claim_due_refresh(database: Database, interval_seconds: float, limit: int = 8) -> list[DueProject]:
    """Remotes whose tips the caller should now read. No other caller gets them until the interval has passed."""
    key = (projects.c.workspace_id, projects.c.id)
    with database.read() as connection:
        moment = now(connection)
        due = select(*key).where(projects.c.url.is_not(None), projects.c.refresh_at <= moment)
        if connection.execute(due.limit(1)).first() is None:
            return []
    oldest = due.order_by(projects.c.refresh_at).limit(limit).with_for_update(skip_locked=True)
    claimed = update(projects).where(tuple_(*key).in_(oldest)).values(refresh_at=moment + interval_seconds)
    with database.write() as connection:
        return [DueProject(*row) for row in connection.execute(claimed.returning(*key, projects.c.url))]
