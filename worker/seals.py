"""Tell cheaply that a mirror's objects are as git wrote them, and where that is in doubt, have git read them all."""

from contextlib import suppress
from pathlib import Path

import msgspec

from stilltrue.git import run_git

_SEAL = "seal.json"
_Marks = dict[str, tuple[int, int]]


def seal(git_dir: Path) -> None:
    """The caller holds the only right to write."""
    files = (path for path in git_dir.glob("objects/*/*") if path.parent.name != "info")
    marks = {str(path.relative_to(git_dir)): _mark(path) for path in files if not path.name.startswith("tmp_")}
    (git_dir / _SEAL).write_bytes(msgspec.json.encode(marks))


def is_sealed(git_dir: Path) -> bool:
    """Files that have come since are those of a fetch in progress, and do not count."""
    with suppress(OSError, msgspec.DecodeError):
        marks = msgspec.json.decode((git_dir / _SEAL).read_bytes(), type=_Marks)
        return all(_mark(git_dir / name) == mark for name, mark in marks.items())
    return False


def break_seal(git_dir: Path) -> None:
    (git_dir / _SEAL).unlink(missing_ok=True)


def is_sound(git_dir: Path) -> bool:
    return run_git(f"--git-dir={git_dir}", "fsck", "--no-dangling", "--no-progress", check=False).returncode == 0


def _mark(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_ctime_ns
