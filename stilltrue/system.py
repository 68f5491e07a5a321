"""Calls that differ between platforms. Linux has a direct way; the fallbacks need only POSIX."""

import os
import resource
import selectors
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# `poll` takes the fewest calls, but some builds of Python for macOS lack it.
_Selector: type[selectors.BaseSelector] = getattr(selectors, "PollSelector", selectors.DefaultSelector)
# macOS reports no hard limit, and yet refuses more than this.
_OPEN_FILES = 10_240


def readable(descriptors: Iterable[int], within_seconds: float | None) -> list[int]:
    """Those that have data or have been closed. None waits for as long as it takes."""
    with _Selector() as selector:
        for descriptor in descriptors:
            selector.register(descriptor, selectors.EVENT_READ)
        return [key.fd for key, _ in selector.select(within_seconds)]


def widen_pipe(descriptor: int, size: int) -> None:
    """Let the writer run ahead. Only Linux can, and it refuses once a user's pipes have used up their allowance."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, size)


def allow_many_open_files() -> None:
    """A server holds one for each client, and macOS starts a process with 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def usable_cores() -> int:
    """The cores that this process may run on, which a container's quota may make fewer than the machine's."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, -(-quota // period))
    return cores


def idle_seconds() -> float | None:
    """How long, in all, the cores that this process may run on have had nothing to do. Only Linux tells."""
    if sys.platform != "linux":
        return None
    with suppress(OSError, ValueError, IndexError):
        ours = {f"cpu{core}" for core in os.sched_getaffinity(0)}
        rows = map(str.split, Path("/proc/stat").read_text().splitlines())
        # Some sandboxes show only zeros.
        return sum(int(row[4]) for row in rows if row[0] in ours) / os.sysconf("SC_CLK_TCK") or None
    return None


def limit_memory_growth(extra_bytes: int) -> None:
    """Make allocations fail once this process has grown by `extra_bytes`. macOS enforces no such limit."""
    if sys.platform != "linux":
        return
    with suppress(OSError, ValueError):
        present = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (present + extra_bytes, resource.getrlimit(resource.RLIMIT_AS)[1]))


def die_after(seconds: float) -> None:
    """Have the kernel end this process after `seconds` of its own CPU time, even inside C code. Zero disarms.

    CPU time, unlike the clock, gives the same outcome on a busy machine and across a laptop's sleep.
    """
    signal.setitimer(signal.ITIMER_PROF, seconds)


def kill_group(leader: int) -> None:
    # macOS answers EPERM for a group that holds only zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def close_descriptors_except(kept: int) -> None:
    """For a forked child: a pipe or lock that it went on holding would never be released. Standard streams stay."""
    for descriptor in map(int, os.listdir("/dev/fd")):  # noqa: PTH208 - the names are numbers
        if descriptor > 2 and descriptor != kept:
            with suppress(OSError):
                os.close(descriptor)


def return_freed_memory() -> None:
    """glibc keeps the gaps in its heap, and Python's small objects cannot use them."""
    import ctypes  # few runs get here

    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def peak_memory_bytes() -> int:
    # Linux carries the figure of `getrusage` over from the parent, across exec.
    with suppress(OSError, IndexError):
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
