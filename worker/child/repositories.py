"""Where one request reads each project: in its own git directory, or in a mirror."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from stilltrue.errors import StilltrueError
from stilltrue.pinned import Origin
from worker.access import Access

if TYPE_CHECKING:
    from worker.mirrors import Mirrors

WhileFetching = Callable[[str], AbstractContextManager[object]]


@dataclass
class Repositories:
    """`held` keeps the mirrors in use from being removed."""

    access: Access
    held: ExitStack
    while_fetching: WhileFetching
    _mirrored: dict[tuple[str, str], Path] = field(default_factory=dict)

    def with_history(self, origin: Origin, revision: str, branch_tips: Sequence[str] = ()) -> Path:
        if isinstance(place := _locate(origin), Path):
            return place
        if (place, revision) not in self._mirrored:
            mirror = self.mirrors().hold(place, [revision], branch_tips)
            self._mirrored[place, revision] = self.held.enter_context(mirror)
        return self._mirrored[place, revision]

    def with_files(self, held: ExitStack, origin: Origin, revision: str, deadline: float) -> Path:
        """For work that reads no history."""
        if isinstance(place := _locate(origin), Path):
            return place
        return held.enter_context(self.mirrors(max(deadline - time.monotonic(), 0)).hold_files(place, revision))

    def doubt(self, origin: Origin) -> bool:
        """Has its mirror examined before the next use. False for a user's repository, which is not ours to mend."""
        if isinstance(place := _locate(origin), Path):
            return False
        self._mirrored.clear()
        self.mirrors().doubt(place)
        return True

    def mirrors(self, seconds: float = float("inf")) -> "Mirrors":
        from worker.mirrors import Mirrors

        return Mirrors(self.access, seconds, while_fetching=self.while_fetching)


def _locate(origin: Origin) -> Path | str:
    """Its git directory on this machine, or else its URL."""
    if origin.folder and (git_dir := Path(origin.folder)).exists():
        return git_dir
    if origin.url is None:
        raise StilltrueError("repository_unavailable", "The project's repository is not where it was registered.")
    return origin.url
