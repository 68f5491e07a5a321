"""Time commands in turns, and print each ratio beside its target."""

import ctypes
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

STILLTRUE = Path(sys.executable).with_name("stilltrue")
MAX_PEAK_MB = 500
_TIMEOUT_SECONDS = 900
_PR_SET_CHILD_SUBREAPER = 36

_clock = time.perf_counter


class CommandFailed(Exception):
    """Its time would mean nothing."""


class Figure(NamedTuple):
    """`peak_mb` is the most that any one process held."""

    seconds: float
    peak_mb: float = 0

    def __str__(self):
        return f"{self.seconds:7.3f} s" + (f" {self.peak_mb:4.0f} MB" if self.peak_mb else " " * 8)


def total(figures) -> Figure:
    figures = list(figures)
    return Figure(sum(each.seconds for each in figures), max(each.peak_mb for each in figures))


def environment(home) -> dict[str, str]:
    """No setting of this machine's, no agent's memory, and bytecode cached as it is for users."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "STILLTRUE_HOME": str(home), "LC_ALL": "C.UTF-8"}


def count_cpu_time() -> None:
    """For a busy machine, on Linux: a command's time becomes the CPU time of all the processes that it starts."""
    global _clock
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)  # those that outlive their parent become our children
    _clock = _cpu_time_of_descendants


def _cpu_time_of_descendants() -> float:
    with suppress(ChildProcessError):
        while os.wait():
            pass
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command, home=None, cwd=None, statuses=(0, 1, 3), output=subprocess.DEVNULL, given=b"") -> float:
    """The seconds that a command takes. Without a `home` it gets an empty one."""
    with tempfile.TemporaryDirectory() as empty:
        options = {"env": environment(home or empty), "cwd": cwd or empty, "timeout": _TIMEOUT_SECONDS}
        started = _clock()
        done = subprocess.run(command, input=given, stdout=output, stderr=subprocess.PIPE, **options)
        seconds = _clock() - started
    if done.returncode not in statuses or b"Traceback" in done.stderr:
        raise CommandFailed(f"{command[:3]} ended with {done.returncode}: {done.stderr.decode()[-600:]}")
    return seconds


def seconds_of(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


@contextmanager
def _watching_memory() -> Iterator[list[float]]:
    """Samples every descendant. `getrusage` would miss those that are killed as a group, and count our own size."""
    peaks, ended = [0.0], threading.Event()

    def watch():
        while True:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    peaks.append(process.memory_info().rss / 1e6)
            if ended.wait(0.2):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        ended.set()
        watcher.join()


def in_turns(runs: int, *sides: Callable[[], float]) -> list[Figure]:
    """Each side's median. They take turns, to meet the same load. Only the first turn pays for watching memory."""
    times, peaks = [[] for _ in sides], []
    for side, taken in zip(sides, times, strict=True):
        with _watching_memory() as samples:
            taken.append(side())
        peaks.append(max(samples))
    for _ in range(runs - 1):
        for side, taken in zip(sides, times, strict=True):
            taken.append(side())
    return [Figure(statistics.median(taken), peak) for taken, peak in zip(times, peaks, strict=True)]


def report(label: str, ours: Figure, other: Figure, *, faster: float = 0, within: float = 0) -> None:
    """The target is to be so many times `faster` than the other, or `within` so many times it."""
    ratio = ours.seconds / other.seconds
    if within:
        outcome = f"{ratio:5.2f}x as long (target: {within:g}x) {_mark(ratio <= within, ours)}"
    else:
        outcome = f"{1 / ratio:5.2f}x as fast" + (
            f" (target: {faster:g}x) {_mark(1 / ratio >= faster, ours)}" * bool(faster)
        )
    print(f"  {label[:52]:<52} {ours} against {other} {outcome}", flush=True)


def _mark(is_met: bool, ours: Figure) -> str:
    return ("met" if is_met else "MISSED") + f", OVER {MAX_PEAK_MB} MB" * (ours.peak_mb > MAX_PEAK_MB)
