"""Do a chore again and again in the background."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stilltrue.errors import StilltrueError

_log = logging.getLogger(__name__)


@contextmanager
def repeating(name: str, chore: Callable[[], object], *, every: float, first_after: float = 0) -> Iterator[None]:
    """A failure is logged once until the chore works again, and never ends the repetition."""
    stopping = threading.Event()

    def repeat() -> None:
        pause, is_failing = first_after, False
        while not stopping.wait(pause):
            pause = every
            try:
                chore()
                is_failing = False
            except Exception as error:
                if not is_failing and not stopping.is_set():
                    is_expected = isinstance(error, StilltrueError)
                    _log.warning("%s failed: %s", name, error, exc_info=not is_expected, extra={"action": name})
                is_failing = True

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(0.2)  # every chore is safe to cut short
