"""Calls that differ between platforms. Linux has a direct way; the fallbacks need only POSIX."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path


def usable_cores() -> int:
    """The cores that this process may run on, which a container's quota may make fewer than the machine's."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, -(-quota // period))
    return cores


def limit_memory_growth(extra_bytes: int) -> None:
    """Make allocations fail once this process has grown by `extra_bytes`. macOS enforces no such limit."""
    if sys.platform != "linux":
        return
    import resource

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


def peak_memory_bytes() -> int:
    import resource

    # Linux carries the figure of `getrusage` over from the parent, across exec.
    with suppress(OSError, IndexError):
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
