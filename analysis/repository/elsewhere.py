"""Find names and paths on other branches."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from analysis.repository.branches import Branch, Branches
from analysis.repository.edits import edit_key, stream_touched
from analysis.repository.files import File, Files
from analysis.repository.ledger import Ledger
from analysis.repository.roles import Role, is_borrowed, role_of
from analysis.repository.scan import Scan


class Elsewhere:
    """Looks `everywhere`, or only on the newest branches."""

    def __init__(
        self, everywhere: bool, branches: Branches, files: Files, expected: set[bytes], ledger: Ledger
    ) -> None:
        self._everywhere = everywhere
        self._source = branches
        self._files = files
        self._expected = expected
        self._ledger = ledger

    def files_with(self, name: str) -> list[tuple[str, File]]:
        """Each with its branch, the newest first."""
        found = sorted(entry for key in self._scan.keys_with(name) for entry in self._edits[key])
        return [(self._branches[rank].name, file) for rank, file in found]

    def with_path(self, path: str) -> tuple[str, str] | None:
        at = self._listing.find(f"/{path}/")
        if at < 0 or "\0" in path:
            return None
        found = self._listing[self._listing.rfind("\0", 0, at) + 2 : self._listing.index("\0", at) - 1]
        return self._newest_with[found], found

    @property
    def _branches(self) -> list[Branch]:
        return self._source.all if self._everywhere else self._source.newest

    @cached_property
    def _newest_with(self) -> dict[str, str]:
        """By path, in the order of the branches."""
        names: dict[str, str] = {}
        for branch in self._branches:
            for path in branch.edits:
                names.setdefault(path, branch.name)
        return names

    @cached_property
    def _listing(self) -> str:
        return "".join(f"/{path}/\0" for path in self._newest_with)

    @cached_property
    def _edits(self) -> dict[str, list[tuple[int, File]]]:
        """Each edit backwards, so that what it dropped is what the branch added. Those of one file come together."""
        by_path = defaultdict(list)
        for rank, branch in enumerate(self._branches):
            for path, edit in branch.edits.items():
                if len(edit.new) > 1 and role_of(path) in (Role.SOURCE, Role.CONFIG) and not is_borrowed(path):
                    by_path[path].append((rank, edit))
        by_key = defaultdict(list)
        for path, edits in by_path.items():
            for rank, edit in edits:
                by_key[edit_key(edit.new, edit.old)].append((rank, File(path, edit.new)))
        return by_key

    def _added(self, keys: Collection[str]) -> Iterator[tuple[str, bytes]]:
        return ((key, text.dropped) for key, text in stream_touched(self._files, keys))

    @cached_property
    def _scan(self) -> Scan:
        entry = "on all branches" if self._everywhere else "on the newest branches"
        return Scan(entry, self._edits, self._added, self._expected, self._ledger)
