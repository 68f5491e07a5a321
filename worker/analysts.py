"""Analysts: the long-lived child processes in which all analysis runs, seen from their parent.

Each leads a process group that holds its parsers and its git processes, so one signal ends all of its work. This
module imports little but the standard library, so that a command can start an analyst before it loads anything else.
"""

import atexit
import os
import struct
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from stilltrue.system import kill_group, usable_cores
from worker.channel import Channel

_BOOT = "import sys; sys.path[:] = sys.argv[3:]; from worker.child.main import main; main(*map(int, sys.argv[1:3]))"
# glibc would hand each syntax tree's memory back to the kernel and fault it in again, which is a sixth of a parse.
_ALLOCATOR = {
    "MALLOC_TOP_PAD_": str(4 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(4 << 20),
}


class Analyst:
    """`subject` is the project that it worked on last, and so knows best.

    `begun` is a request that it was sent before its job existed, and `last_word` the reply that ended that work.
    """

    def __init__(self) -> None:
        self.subject: str | None = None
        self.begun: object = None
        self.last_word: bytearray | None = None
        self.channel, far_end = Channel.pair()
        watched, self._lifeline = os.pipe()
        self._lock = threading.Lock()
        self._stopped = False
        self.is_spent = False
        # Untrusted repositories are parsed there, so it gets none of our secrets.
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("STILLTRUE_", "PG"))}
        try:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-PS",
                    "-c",
                    _BOOT,
                    str(far_end.fileno()),
                    str(watched),
                    *map(os.path.abspath, sys.path),
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=(far_end.fileno(), watched),
                start_new_session=True,
                cwd="/",
                env=_ALLOCATOR | environment,
            )
        finally:
            far_end.close()
            os.close(watched)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_ready(self) -> bool:
        """An idle analyst says nothing, so anything to read means that it died."""
        return not self._stopped and not self.is_spent and bool(self.begun or not self.channel.is_readable(0))

    def receive(self) -> bytearray:
        kept, self.last_word = self.last_word, None
        return kept or self.channel.receive()

    def stop_at(self, moment: float | None) -> None:
        """Have the group end itself at this `time.monotonic()`, even if this process is stuck or stopped by then."""
        with self._lock, suppress(BrokenPipeError):
            if not self._stopped:
                os.write(self._lifeline, struct.pack("d", moment or 0))

    def stop(self) -> None:
        """Kill the whole group. Any thread may call this; whoever waits on the channel gets EOFError."""
        with self._lock:
            if self._stopped:
                return
            self._stopped = True
            # The leader is reaped only after this, so its id cannot have passed to another process.
            kill_group(self.pid)
            os.close(self._lifeline)
        self._process.wait()

    def close(self) -> None:
        self.stop()
        self.channel.close()


class AnalystPool:
    """Keeps analysts warm between tasks. One that knows the project is lent first, then one that knows none."""

    def __init__(self) -> None:
        self.lent: set[Analyst] = set()
        self._idle: list[Analyst] = []
        self._lock = threading.Lock()

    def prestart(self, count: int) -> None:
        with self._lock:
            self._idle[:0] = [Analyst() for _ in range(len(self._idle), count)]

    @contextmanager
    def borrow(self, subject: str | None = None) -> Iterator[Analyst]:
        """An analyst that is stopped while lent is not lent again."""
        analyst = self._take(subject)
        analyst.subject = subject or analyst.subject
        self.lent.add(analyst)
        try:
            yield analyst
        finally:
            self.lent.remove(analyst)
            if analyst.is_ready:
                analyst.stop_at(None)
                with self._lock:
                    self._idle.append(analyst)
            else:
                analyst.close()

    def _take(self, subject: str | None) -> Analyst:
        with self._lock:
            if subject:
                self._idle.sort(
                    key=lambda analyst: (analyst.subject == subject, bool(analyst.begun), not analyst.subject)
                )
            for analyst in [each for each in reversed(self._idle) if not each.begun or each.subject == subject]:
                self._idle.remove(analyst)
                if analyst.is_ready:
                    return analyst
                analyst.close()
        return Analyst()

    def close_unclaimed(self, analysts: Iterable[Analyst]) -> None:
        """Ends the work that they have begun and that no job came for."""
        with self._lock:
            for analyst in analysts:
                if analyst.begun and analyst in self._idle:
                    self._idle.remove(analyst)
                    analyst.close()

    def close_idle(self, kept: int = 0) -> None:
        with self._lock:
            while len(self._idle) > kept:
                self._idle.pop(0).close()


pool = AnalystPool()
atexit.register(pool.close_idle)


def prestart(projects: int = 1) -> None:
    """Let analysts load the analysis on other cores while the caller is still starting."""
    pool.prestart(max(1, min(projects, usable_cores())))
