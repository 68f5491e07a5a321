"""Show that long work is going on. Quick work shows nothing."""

import sys
import threading
import time
from itertools import cycle
from typing import TYPE_CHECKING, Self

import click

from cli.output import print_notice
from reports.report import plural

if TYPE_CHECKING:
    from stilltrue.contract import Event

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 10.0
_CLEAR_LINE = "\r\x1b[K"


def describe(event: "Event") -> str:
    progress = event.progress
    projects = f"{progress.completed_projects:,} of {plural(progress.total_projects, 'project')}"
    return f"{event.state}: {projects}, {plural(progress.processed_files, 'file')}"


class ProgressLine:
    """One line that redraws itself on a terminal; elsewhere, a line now and then.

    It starts with the first step, so that it never runs over a question to the user.
    """

    def __init__(self) -> None:
        self._status = ""
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._draw if sys.stderr.isatty() else self._log, daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._done.set()
        if self._status:
            self._thread.join()
        if kind is KeyboardInterrupt:
            print_notice("Cancelled.")

    def __call__(self, step: "Event | str") -> None:
        first, self._status = not self._status, step if isinstance(step, str) else describe(step)
        if first:
            self._thread.start()

    def _draw(self) -> None:
        started = time.monotonic()
        if self._done.wait(_QUIET_SECONDS):
            return
        for frame in cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"):
            click.echo(f"{_CLEAR_LINE}{frame} {self._status}, {time.monotonic() - started:.0f} s", err=True, nl=False)
            if self._done.wait(_REDRAW_SECONDS):
                break
        click.echo(_CLEAR_LINE, err=True, nl=False)

    def _log(self) -> None:
        while not self._done.wait(_LOG_SECONDS):
            print_notice(self._status)
