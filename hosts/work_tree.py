"""A checkout's files on disk, as a host meets them."""

import os
from collections.abc import Iterator
from pathlib import Path

from hosts.files import read_file, real_path
from stilltrue.errors import StilltrueError


class WorkTreeFolder:
    """No link is followed out of it."""

    def __init__(self, root: Path) -> None:
        self._root = real_path(root)

    def real(self, path: str) -> str | None:
        if "\0" in path or not (file := real_path(self._root / path)).is_relative_to(self._root):
            return None
        inside = file.relative_to(self._root)
        return inside.as_posix() if ".git" not in inside.parts and os.path.isfile(file) else None  # noqa: PTH113

    def read(self, real_path: str) -> bytes:
        try:
            return read_file(self._root, self._root / real_path)[0]
        except StilltrueError:
            return b""

    def under(self, folder: str) -> Iterator[str]:
        if real_path(self._root / folder).is_relative_to(self._root):
            for parent, _, names in sorted(os.walk(self._root / folder)):
                yield from (Path(parent, name).relative_to(self._root).as_posix() for name in sorted(names))
