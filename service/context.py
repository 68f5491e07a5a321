"""What every operation is given: the settings, the database, and who is calling."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store.access import FIRST_OPERATOR
from store.database import Database
from store.owner import Owner
from store.schema import open_database
from worker.catching_up import record_printed

if TYPE_CHECKING:
    from stilltrue.contract import Role

_RANKS = {"reviewer": 0, "member": 1, "operator": 2}


@dataclass(frozen=True)
class Caller(Owner):
    """`local` is true only in the caller's own process, the one place where a filesystem path may be named."""

    role: "Role"
    local: bool = False

    @property
    def is_first_operator(self) -> bool:
        """The machine's own account, and so its native memory, is this caller's."""
        return (self.workspace_id, self.user_id) == (FIRST_OPERATOR.workspace_id, FIRST_OPERATOR.user_id)

    def require(self, role: "Role") -> None:
        """An operator may do what a member may, and a member what a reviewer may."""
        if _RANKS[self.role] < _RANKS[role]:
            raise StilltrueError("forbidden", f"This needs the role {role}; yours is {self.role}.", status=403)


LOCAL_CALLER = Caller(FIRST_OPERATOR.workspace_id, FIRST_OPERATOR.user_id, "operator", local=True)


@dataclass(frozen=True)
class Context:
    """`wake` tells workers that there is a new job. It never blocks or fails: they also look by themselves."""

    settings: Settings
    database: Database
    caller: Caller
    wake: Callable[[], None] = lambda: None


def catch_up(context: Context) -> Context:
    """A check on this machine prints before it is recorded. Call this before reading the store on someone's behalf."""
    record_printed(context.settings, context.database)
    return context


@contextmanager
def local_context(settings: Settings | None = None) -> Iterator[Context]:
    """For the CLI, MCP and hooks, which work as the first operator."""
    settings = settings or Settings.from_environment()
    database = open_database(settings.database_url)
    try:
        yield catch_up(Context(settings, database, LOCAL_CALLER))
    finally:
        database.close()
