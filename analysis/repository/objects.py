"""Read objects from a git directory."""

import subprocess
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from stilltrue.git import git_command, git_environment, run_git
from stilltrue.system import widen_pipe

MAX_BLOB_BYTES = 16 << 20
# Asking for these one by one is quicker than starting another process.
_FEW_OBJECTS = 24


def decode_path(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


class GitObjects:
    """An object that is absent, or larger than `MAX_BLOB_BYTES`, reads as None and is noted in `unreadable`."""

    def __init__(self, git_dir: Path) -> None:
        self.git_dir = git_dir
        self.unreadable: dict[str, str] = {}
        self._processes = ExitStack()

    def close(self) -> None:
        self._processes.close()

    def run(self, *arguments: str, stdin: bytes = b"", check: bool = True) -> subprocess.CompletedProcess[bytes]:
        return run_git(f"--git-dir={self.git_dir}", *arguments, stdin=stdin, check=check)

    @cached_property
    def shallow_boundary(self) -> bytes:
        listing = self._common_dir / "shallow"
        return listing.read_bytes() if listing.exists() else b""

    def read(self, object_id: str) -> bytes | None:
        if not self._may_ask_for(object_id):
            return None
        requests, replies = cast(IO[bytes], self._reader.stdin), cast(IO[bytes], self._reader.stdout)
        requests.write(f"{object_id}\n".encode())
        requests.flush()
        return self._reply(object_id, replies)

    def read_many(self, object_ids: Collection[str]) -> Iterator[bytes | None]:
        """Stream them in order, while git unpacks ahead on another core."""
        if len(object_ids) <= _FEW_OBJECTS:
            yield from map(self.read, object_ids)
            return
        wanted = dict.fromkeys(filter(self._may_ask_for, object_ids))
        with tempfile.TemporaryFile() as requests:
            requests.write("".join(f"{object_id}\n" for object_id in wanted).encode())
            requests.seek(0)
            with self._start_reader(requests, "--buffer") as process:
                widen_pipe(cast(IO[bytes], process.stdout).fileno(), 1 << 20)
                for object_id in object_ids:
                    yield self._reply(object_id, cast(IO[bytes], process.stdout)) if object_id in wanted else None

    def sizes(self, object_ids: Collection[str]) -> dict[str, int]:
        wanted = [object_id for object_id in object_ids if self._may_ask_for(object_id)]
        if not wanted:
            return {}
        listing = self.run("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin="\n".join(wanted).encode())
        rows = listing.stdout.splitlines()
        return {object_id: int(row) for object_id, row in zip(wanted, rows, strict=True) if row.isdigit()}

    def _reply(self, object_id: str, replies: IO[bytes]) -> bytes | None:
        header = replies.readline().split()
        if len(header) != 3:
            self.unreadable[object_id] = "missing_object"
            return None
        size = int(header[2])
        if size > MAX_BLOB_BYTES:
            for done in range(0, size + 1, MAX_BLOB_BYTES):
                replies.read(min(MAX_BLOB_BYTES, size + 1 - done))
            self.unreadable[object_id] = "too_large"
            return None
        content = replies.read(size)
        replies.read(1)
        return content

    def _start_reader(self, stdin: IO[bytes] | int, *options: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            git_command(f"--git-dir={self.git_dir}", "cat-file", "--batch", *options),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=git_environment(),
            bufsize=1 << 16,
        )

    @cached_property
    def _reader(self) -> subprocess.Popen[bytes]:
        process = self._processes.enter_context(self._start_reader(subprocess.PIPE))
        # A parser forked meanwhile holds the pipe open, so closing our end would not end git.
        self._processes.callback(process.kill)
        return process

    def _may_ask_for(self, object_id: str) -> bool:
        if self._present is not None and object_id not in self._present:
            self.unreadable[object_id] = "missing_object"
        return object_id not in self.unreadable

    @cached_property
    def _present(self) -> frozenset[str] | None:
        """What a partial clone holds. Asked for anything else, git would try to fetch it, and then exit."""
        if not any((self._common_dir / "objects" / "pack").glob("*.promisor")):
            return None
        listing = self.run("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
        return frozenset(listing.stdout.decode().split())

    @cached_property
    def _common_dir(self) -> Path:
        pointer = self.git_dir / "commondir"
        return self.git_dir / pointer.read_text().strip() if pointer.exists() else self.git_dir
