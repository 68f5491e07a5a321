"""Open files and folders so that no link is followed, nothing blocks, and nothing is swapped in on the way.

Each name is opened relative to its parent's descriptor, so what was checked is what gets read.
"""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from stilltrue.documents import short_path
from stilltrue.errors import StilltrueError
from stilltrue.notes import MAX_NOTE_BYTES

MAX_PATH_LENGTH = 4096  # no system opens a longer one, and resolving it would take the square of its length

_FOLDER = os.O_RDONLY | os.O_DIRECTORY
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_REFUSALS = {
    "symbolic_link": (422, "is a symbolic link, or lies behind one"),
    "not_regular_file": (422, "is not a regular file"),
    "document_too_large": (413, "is larger than 1 MiB"),
    "document_changed": (409, "changed while it was being read"),
    "document_unreadable": (422, "cannot be opened"),
    "not_utf8": (422, "is not UTF-8 text"),
    "too_many_projects": (413, "declares a project more than 10,000 times"),
    "unknown_document": (404, "is no longer there"),
}


class SymbolicLinkError(OSError):
    pass


def refusal(code: str, path: Path, cause: str | None = None) -> StilltrueError:
    status, problem = _REFUSALS[code]
    message = f"{printable(short_path(path))} {problem}{f': {cause}' if cause else ''}."
    return StilltrueError(code, message, status=status, retryable=code == "document_changed")


def _open_child(parent: int, name: str, flags: int) -> int:
    try:
        return os.open(name, flags | os.O_NOFOLLOW, dir_fd=parent)
    except OSError:
        # Systems differ in which error a refused link gives.
        if stat.S_ISLNK(os.lstat(name, dir_fd=parent).st_mode):
            raise SymbolicLinkError from None
        raise


@contextmanager
def open_folder(anchor: Path | int, below: Sequence[str] = ()) -> Iterator[int]:
    """Links are followed in `anchor`, a path or an open folder, and in none of the names `below` it."""
    folder = os.dup(anchor) if isinstance(anchor, int) else os.open(anchor, _FOLDER)
    try:
        for name in below:
            parent, folder = folder, _open_child(folder, name, _FOLDER)
            os.close(parent)
        yield folder
    finally:
        os.close(folder)


def read_file(anchor: Path, path: Path) -> tuple[bytes, os.stat_result]:
    """The whole of a regular file below `anchor`, as it stood at one moment."""
    *folders, name = path.relative_to(anchor).parts
    try:
        with open_folder(anchor, folders) as folder:
            _require_small_file(os.lstat(name, dir_fd=folder), path)  # merely opening a device can act on it
            with os.fdopen(_open_child(folder, name, _FILE), "rb") as file:
                before = os.fstat(file.fileno())
                _require_small_file(before, path)
                content = file.read(before.st_size + 1)
                if len(content) != before.st_size or _version(before) != _version(os.lstat(name, dir_fd=folder)):
                    raise refusal("document_changed", path)
                return content, before
    except SymbolicLinkError:
        raise refusal("symbolic_link", path) from None
    except (FileNotFoundError, NotADirectoryError):
        raise refusal("unknown_document", path) from None
    except OSError as error:
        raise refusal("document_unreadable", path, error.strerror) from None


def read_settings_file(path: Path) -> str | None:
    """A small text file that is not memory and may be a link; None if it is not there."""
    if not os.path.lexists(path):
        return None
    target = real_path(path)
    if not target.name:
        raise refusal("not_regular_file", path)
    try:
        return read_file(target.parent, target)[0].decode("utf-8-sig")
    except UnicodeDecodeError:
        raise refusal("not_utf8", path) from None


def printable(name: object) -> str:
    """A file name that JSON can carry, even if its bytes are not UTF-8."""
    return str(name).encode(errors="replace").decode()


def real_path(path: Path) -> Path:
    """Unlike `Path.resolve`, this raises nothing for a loop of links."""
    return Path(os.path.realpath(path))


def may_exist(path: Path) -> bool:
    """True also where permissions hide the answer, so that an unreadable source is reported and not passed over."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def is_folder(path: Path | str) -> bool:
    """Unlike `Path.is_dir`, this raises nothing for a path that is forbidden or too long."""
    return os.path.isdir(path)  # noqa: PTH112


def _require_small_file(status: os.stat_result, path: Path) -> None:
    if stat.S_ISLNK(status.st_mode):
        raise SymbolicLinkError
    if not stat.S_ISREG(status.st_mode):
        raise refusal("not_regular_file", path)
    if status.st_size > MAX_NOTE_BYTES:
        raise refusal("document_too_large", path)


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
