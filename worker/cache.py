"""The analysis cache: one SQLite file per workspace, which may be deleted or damaged at any time."""

import hashlib
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from store.glance import reading_uri

_DAY = 86_400
_KEYS_PER_QUERY = 900
_UNWRITTEN_BYTES = 4 << 20
# Most bytes are in a few large entries, which pages of this size write in half the time.
_SET_UP = """
PRAGMA page_size = 32768;
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used_day INTEGER, checksum INTEGER, value BLOB);
"""


def cache_file(cache_dir: Path, workspace_id: str) -> Path:
    """Workspaces share no file, so that one can neither poison another's facts nor time what another has analysed."""
    return cache_dir / f"{hashlib.sha256(workspace_id.encode()).hexdigest()[:32]}.db"


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))


def _today() -> int:
    return int(time.time() // _DAY)


class FileCache:
    """Implements `analysis.inputs.Cache`. Trouble with the file is a miss, never an error or a wrong value.

    In a forked helper, `pass_on` takes what would be written.
    """

    def __init__(self, path: Path, max_bytes: int, *, may_write: bool = True) -> None:
        self.pass_on: Callable[[Mapping[str, bytes]], None] | None = None
        self._may_write = may_write
        self.hits = self.misses = 0
        self._path = path
        self._max_bytes = max_bytes
        self._connection: sqlite3.Connection | None = None
        self._unwritten: dict[str, bytes] = {}
        self._unwritten_bytes = 0

    def get_many(self, keys: Collection[str]) -> dict[str, bytes]:
        found = {key: self._unwritten[key] for key in keys if key in self._unwritten}
        wanted, today, aged = [key for key in keys if key not in found], _today(), []
        with self._forgiving():
            for start in range(0, len(wanted), _KEYS_PER_QUERY):
                batch = wanted[start : start + _KEYS_PER_QUERY]
                query = (
                    f"SELECT key, used_day, checksum, value FROM entries WHERE key IN ({','.join('?' * len(batch))})"
                )
                for key, used_day, checksum, value in self._open().execute(query, batch):
                    if isinstance(key, str) and isinstance(value, bytes) and checksum == _checksum(key, value):
                        found[key] = value
                        if used_day != today:
                            aged.append((today, key))
            # Use is recorded by the day, so nearly every read writes nothing.
            if aged and self._may_write:
                with self._open() as connection:
                    connection.executemany("UPDATE entries SET used_day = ? WHERE key = ?", aged)
        self.hits += len(found)
        self.misses += len(keys) - len(found)
        return found

    def put_many(self, entries: Mapping[str, bytes]) -> None:
        """They are written once there are many, or on closing: each transaction has its price."""
        if not entries or not self._may_write:
            return
        if self.pass_on:
            self.pass_on(entries)
            return
        with self._forgiving():
            self._open()  # now, so that a cache that is wiped meanwhile is not made anew with them
        self._unwritten |= entries
        self._unwritten_bytes += sum(map(len, entries.values()))
        if self._unwritten_bytes > _UNWRITTEN_BYTES:
            self.flush()

    def flush(self) -> None:
        entries, self._unwritten, self._unwritten_bytes = self._unwritten, {}, 0
        if not entries:
            return
        today = _today()
        rows = ((key, today, _checksum(key, value), value) for key, value in entries.items())
        with self._forgiving(), self._open() as connection:
            connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
            while self._used_bytes() > self._max_bytes and self._drop_oldest_quarter():
                pass

    def forget_unused(self, days: float) -> None:
        with self._forgiving():
            with self._open() as connection:
                connection.execute("DELETE FROM entries WHERE used_day < ?", (_today() - days,))
            connection.executescript("PRAGMA incremental_vacuum")

    def close(self) -> None:
        self.flush()
        self.disconnect()

    def disconnect(self) -> None:
        if self._connection is not None:
            with suppress(sqlite3.Error):
                self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self._connection is None and not self._may_write:
            self._connection = sqlite3.connect(reading_uri(self._path), uri=True, timeout=2)
        elif self._connection is None:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = sqlite3.connect(self._path, timeout=2)
            self._connection.executescript(_SET_UP)
        return self._connection

    def _used_bytes(self) -> int:
        query = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"  # noqa: E501
        return int(self._open().execute(query).fetchone()[0])

    def _drop_oldest_quarter(self) -> int:
        oldest = "SELECT rowid FROM entries ORDER BY used_day, rowid LIMIT (SELECT count(*) / 4 + 1 FROM entries)"
        return self._open().execute(f"DELETE FROM entries WHERE rowid IN ({oldest})").rowcount

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self.disconnect()
            is_busy = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
            if self._may_write and not is_busy:
                _remove(self._path)


def _remove(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            Path(f"{path}{suffix}").unlink()


def trim_caches(cache_dir: Path, max_bytes: int, retention_days: float) -> None:
    """Forget what went unused, then drop the least recently written files until all workspaces fit in `max_bytes`."""
    sizes: dict[Path, tuple[float, int]] = {}
    for path in cache_dir.glob("*.db"):
        with suppress(OSError):
            written_at = path.stat().st_mtime
            cache = FileCache(path, max_bytes)
            cache.forget_unused(retention_days)
            cache.close()
            sizes[path] = written_at, path.stat().st_size
    total = sum(size for _, size in sizes.values())
    for path in sorted(sizes, key=sizes.__getitem__)[:-1]:
        if total > max_bytes:
            _remove(path)
            total -= sizes[path][1]


def wipe_cache(cache_dir: Path) -> None:
    """Analysts open the cache for one request at a time, so none goes on reading a removed file."""
    shutil.rmtree(cache_dir, ignore_errors=True)
