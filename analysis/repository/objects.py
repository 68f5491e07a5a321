"""Read objects from a git directory, which may lack some or hold damaged ones."""

import hashlib
import os
import signal
import subprocess
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from analysis.repository.store_state import object_folders, shallow_boundary
from stilltrue.errors import StilltrueError
from stilltrue.git import git_command, git_environment, run_git
from stilltrue.system import widen_pipe

MAX_BLOB_BYTES = 16 << 20
MISSING = "missing_object"
DAMAGED = "damaged_object"
TOO_LARGE = "too_large"

# Git trusts these indexes over the objects themselves, so a stale or damaged one would change its answers.
_OPTIONS = ("-c", "core.commitGraph=false", "-c", "core.multiPackIndex=false")
# Two such batches of requests fit the smallest pipe, so that writing them never waits for git.
_BATCH = 120
# Git exits at each object that it cannot unpack. After this many, the rest is not tried.
_MAX_RESTARTS = 200


def decode_path(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


def algorithm_of(object_id: str) -> str:
    return "sha1" if len(object_id) == 40 else "sha256"


def object_id_of(kind: bytes, content: bytes, algorithm: str) -> str:
    digest = hashlib.new(algorithm, b"%b %d\0" % (kind, len(content)))
    digest.update(content)
    return digest.hexdigest()


def _refuse_if_ended_from_outside(status: int) -> None:
    if status in (-signal.SIGKILL, -signal.SIGTERM):
        raise StilltrueError("git_failed", "git was ended while it read the repository.", retryable=True)


class _Reader:
    """One `git cat-file`, which answers in the order in which it was asked."""

    def __init__(self, git_dir: Path) -> None:
        self.is_alive = True
        self._process = subprocess.Popen(
            git_command(f"--git-dir={git_dir}", *_OPTIONS, "cat-file", "--batch"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=git_environment(),
            bufsize=1 << 16,
        )
        self._requests = cast(IO[bytes], self._process.stdin).fileno()
        self._replies = cast(IO[bytes], self._process.stdout)
        widen_pipe(self._replies.fileno(), 1 << 20)

    def ask(self, object_ids: Sequence[str]) -> None:
        with suppress(BrokenPipeError):  # the reply that is cut short reports it
            os.write(self._requests, "".join([f"{object_id}\n" for object_id in object_ids]).encode())

    def reply(self, object_id: str) -> bytes | str:
        """The content, or why there is none."""
        header = self._replies.readline().split()
        if len(header) == 2:
            return MISSING
        if len(header) != 3:
            return self._died()
        size = int(header[2])
        if size > MAX_BLOB_BYTES:
            while size > 0 and (part := self._replies.read(min(MAX_BLOB_BYTES, size))):
                size -= len(part)
            return TOO_LARGE if self._replies.read(1) else self._died()
        content = self._replies.read(size)
        if not self._replies.read(1):
            return self._died()
        return content if object_id_of(header[1], content, algorithm_of(object_id)) == object_id else DAMAGED

    def _died(self) -> str:
        self.is_alive = False
        _refuse_if_ended_from_outside(self._process.wait())
        return DAMAGED

    def close(self) -> None:
        # A parser forked meanwhile may hold the pipe open, so closing our end would not end git.
        with self._process:
            self._process.kill()


class GitObjects:
    """An object that is absent, damaged or larger than `MAX_BLOB_BYTES` reads as None and is noted in `unreadable`."""

    def __init__(self, git_dir: Path) -> None:
        self.git_dir = git_dir
        self.unreadable: dict[str, str] = {}
        self.damaged: set[str] = set()
        """What the repository should be able to give and cannot. A partial clone is not at fault for what it lacks."""
        self._idle: list[_Reader] = []
        self._readers: set[_Reader] = set()
        self._restarts = 0

    def close(self) -> None:
        self._idle.clear()
        while self._readers:
            self._readers.pop().close()

    @contextmanager
    def apart(self) -> Iterator[None]:
        """For a forked copy, which must neither use nor end the git processes of the original."""
        inherited = self._idle, self._readers
        self._idle, self._readers = [], set()
        try:
            yield
        finally:
            self.close()
            self._idle, self._readers = inherited

    def run(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        done = run_git(f"--git-dir={self.git_dir}", *_OPTIONS, *arguments, stdin=stdin, check=False)
        _refuse_if_ended_from_outside(done.returncode)
        return done

    @cached_property
    def shallow_boundary(self) -> bytes:
        return shallow_boundary(self.git_dir)

    @cached_property
    def is_partial(self) -> bool:
        """Whether it, or a repository that it borrows from, was cloned with a filter."""
        return any(any(folder.glob("pack/*.promisor")) for folder in object_folders(self.git_dir))

    def note_unreadable(self, object_id: str, reason: str) -> None:
        self.unreadable[object_id] = reason
        if reason == DAMAGED or (reason == MISSING and not self.is_partial):
            self.damaged.add(object_id)

    def read(self, object_id: str) -> bytes | None:
        (content,) = self.read_many([object_id])
        return content

    def read_many(self, object_ids: Collection[str]) -> Iterator[bytes | None]:
        """Stream them in order, while git unpacks ahead on another core."""
        may_ask = [self._may_ask_for(object_id) for object_id in object_ids]
        replies = self._replies([object_id for object_id, asks in zip(object_ids, may_ask, strict=True) if asks])
        for object_id, asks in zip(object_ids, may_ask, strict=True):
            reply = next(replies) if asks else self.unreadable[object_id]
            if isinstance(reply, str):
                self.note_unreadable(object_id, reply)
            yield None if isinstance(reply, str) else reply

    def _replies(self, wanted: list[str]) -> Iterator[bytes | str]:
        reader, asked = None, 0
        try:
            for done, object_id in enumerate(wanted):
                if self._restarts > _MAX_RESTARTS:
                    yield DAMAGED
                    continue
                if reader is None:
                    reader, asked = self._idle.pop() if self._idle else _Reader(self.git_dir), done
                    self._readers.add(reader)
                if asked < min(len(wanted), done + _BATCH):
                    reader.ask(wanted[asked : asked + _BATCH])
                    asked += _BATCH
                reply = reader.reply(object_id)
                if not reader.is_alive:
                    self._restarts += 1
                    self._end(reader)
                    reader = None
                elif done + 1 == len(wanted):
                    self._idle.append(reader)
                    reader = None
                yield reply
        finally:
            if reader:  # its replies are no longer wanted
                self._end(reader)

    def _end(self, reader: _Reader) -> None:
        if reader in self._readers:
            self._readers.remove(reader)
            reader.close()

    def sizes(self, object_ids: Collection[str]) -> dict[str, int]:
        """Those that are absent or damaged are left out."""
        wanted, sizes = list(filter(self._may_ask_for, object_ids)), {}
        while wanted and self._restarts <= _MAX_RESTARTS:
            listing = self.run("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin="\n".join(wanted).encode())
            rows = listing.stdout.splitlines()
            for object_id, row in zip(wanted, rows, strict=False):
                if row.isdigit():
                    sizes[object_id] = int(row)
                else:
                    self.note_unreadable(object_id, MISSING)
            if wanted := wanted[len(rows) :]:
                self._restarts += 1
                self.note_unreadable(wanted.pop(0), DAMAGED)
        for object_id in wanted:
            self.note_unreadable(object_id, DAMAGED)
        return sizes

    def holds(self, object_id: str) -> bool:
        """False only where asking git for it would make git try to fetch it, and then exit."""
        return self._present is None or object_id in self._present

    def _may_ask_for(self, object_id: str) -> bool:
        if not self.holds(object_id):
            self.note_unreadable(object_id, MISSING)
        return object_id not in self.unreadable

    @cached_property
    def _present(self) -> frozenset[str] | None:
        promisors = r"^extensions\.partialclone$|^remote\..*\.(promisor|partialclonefilter)$"
        if not self.is_partial or not self.run("config", "--get-regexp", promisors).stdout:
            return None
        listing = self.run("cat-file", "--batch-all-objects", "--unordered", "--buffer", "--batch-check=%(objectname)")
        return frozenset(listing.stdout.decode().split())
