"""Checks that have printed and wait to be recorded, and the last result of each way of checking.

Both are plain files, so that a command can write them without loading SQLAlchemy. The next user of the store records
what waits. The results lie in the cache, and may be deleted at any time.
"""

import os
import shutil
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec import DecodeError, Struct, msgpack

from stilltrue.pinned import JobInput
from stilltrue.settings import Settings
from store.packing import PackedArtifact

_CHECKSUM_BYTES = 4
_MAX_WAITING = 20
_MAX_WAITING_BYTES = 64 << 20
_MAX_RESULTS_BYTES = 64 << 20
_WRITING_SECONDS = 60
_DAY = 86_400

Kept = TypeVar("Kept", bound=Struct)


class Submission(Struct, frozen=True):
    """All that the store needs to accept a job.

    `clones` has each project's remote and git common directory, and `hosts` each snapshot's host and scope. The
    `consented` sources were read under a standing consent. `memory_folders` are to be remembered.
    """

    job: JobInput
    clones: list[tuple[str | None, str]]
    hosts: list[tuple[str | None, str | None]]
    consented: list[str]
    memory_folders: list[str]
    created_at: float


class Computed(Struct, frozen=True):
    """`grounds` names all that the artifact depends on. `counts` has each project's files, cache hits and misses."""

    submission: Submission
    grounds: str
    artifact: PackedArtifact
    counts: list[tuple[int, int, int]]
    finished_at: float


def database_file(settings: Settings) -> Path | None:
    """None unless the store is a SQLite file, by a URL that needs no parser."""
    scheme, _, name = settings.database_url.partition(":///")
    is_plain = scheme == "sqlite" and name not in ("", ":memory:") and not set(name) & {"?", "%"}
    return Path(name).absolute() if is_plain else None


def spool_of(settings: Settings) -> Path | None:
    file = database_file(settings)
    return file and file.with_name(f"{file.name}.spool")


def can_write(spool: Path) -> bool:
    """A sandbox may refuse what the permissions allow, so it is tried."""
    try:
        spool.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        spool.mkdir(mode=0o700, exist_ok=True)
        os.close(os.open(spool / ".lock", os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError:
        return False
    return True


def waiting(spool: Path | None) -> list[Path]:
    """Oldest first."""
    try:
        return [spool / name for name in sorted(os.listdir(spool)) if name[0] != "."] if spool else []  # noqa: PTH208
    except OSError:
        return []


def add(spool: Path, computed: Computed, label: str) -> None:
    _write(spool / f"{time.time_ns():020}-{os.getpid()}-{label}", computed)


def remove_unfinished(spool: Path) -> None:
    """What a command was writing when it was killed."""
    for file in spool.glob(".*.part"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _WRITING_SECONDS:
                file.unlink()


def needs_tidying(settings: Settings, spool: Path) -> bool:
    """Whether so much waits that recording it would hold up a command, or the daily chores are due."""
    with suppress(OSError):  # it is being recorded
        sizes = [file.stat().st_size for file in waiting(spool)]
        return len(sizes) >= _MAX_WAITING or sum(sizes) > _MAX_WAITING_BYTES or are_chores_due(settings)
    return False


def are_chores_due(settings: Settings, *, claim: bool = False) -> bool:
    """Most homes never have a server to do them. To `claim` them starts the next day's wait."""
    stamp = settings.home / "retention.stamp"
    is_due = stamp.exists() and time.time() - stamp.stat().st_mtime > _DAY
    if (claim and is_due) or not stamp.exists():
        stamp.touch()
    return is_due


def read(file: Path, kind: type[Kept]) -> Kept | None:
    """None where it is gone or damaged."""
    try:
        content = memoryview(file.read_bytes())
        if zlib.crc32(content[_CHECKSUM_BYTES:]) == int.from_bytes(content[:_CHECKSUM_BYTES]):
            return msgpack.decode(content[_CHECKSUM_BYTES:], type=kind)
    except (OSError, DecodeError):
        pass
    return None


def result_file(settings: Settings, manner: str) -> Path:
    return _results(settings) / manner


def recall_result(settings: Settings, manner: str, kind: type[Kept]) -> Kept | None:
    return read(result_file(settings, manner), kind)


def remember_result(settings: Settings, manner: str, result: Struct) -> None:
    """It takes the place of the last one of its `manner`. The oldest of the others make room."""
    with suppress(OSError):
        settings.cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        _results(settings).mkdir(mode=0o700, exist_ok=True)
        _write(result_file(settings, manner), result)
        room, oldest = min(_MAX_RESULTS_BYTES, settings.cache_bytes), time.time() - settings.cache_retention_days * _DAY
        files = {file: file.stat() for file in _results(settings).iterdir()}
        for file in sorted(files, key=lambda each: -files[each].st_mtime):
            room -= files[file].st_size
            if room < 0 or files[file].st_mtime < oldest:
                file.unlink()


def forget_results(settings: Settings) -> None:
    """They hold the notes that they were made from."""
    shutil.rmtree(_results(settings), ignore_errors=True)


def _results(settings: Settings) -> Path:
    return settings.cache_dir / "results"


def _write(file: Path, value: Struct) -> None:
    content, aside = msgpack.encode(value), file.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with os.fdopen(os.open(aside, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), "wb") as opened:
            opened.writelines((zlib.crc32(content).to_bytes(_CHECKSUM_BYTES), content))
        aside.replace(file)
    finally:
        aside.unlink(missing_ok=True)
