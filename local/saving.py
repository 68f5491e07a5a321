"""Write one of the user's files, for a command that was asked to."""

import os
import shutil
import tempfile
from pathlib import Path

from stilltrue.errors import StilltrueError


def content_of(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def save(file: Path, before: bytes | None, after: bytes | None, mode: int = 0o644) -> None:
    """All of it or nothing, and only if the file is still as it was read. None stands for no file.

    A link stays a link, and a file keeps its permissions; `mode` is for a new one.
    """
    real = Path(os.path.realpath(file))
    try:
        if content_of(real) != before:
            raise StilltrueError("file_changed", f"{file} changed in the meantime, so it was not written.")
        if before is not None and not (os.access(real, os.W_OK) and real.stat().st_mode & 0o200):
            raise StilltrueError("read_only", f"{file} is read-only.")
        if after is None:
            real.unlink()
            return
        real.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".stilltrue-", dir=real.parent) as aside:
            new = Path(aside, real.name)
            new.touch(mode)
            new.write_bytes(after)
            if before is not None:
                shutil.copymode(real, new)
            new.replace(real)
    except OSError as error:
        raise StilltrueError("not_written", f"{file} cannot be written: {error.strerror}.") from error
