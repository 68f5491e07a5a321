"""Wait for git in one thread while another goes on."""

import threading
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Given = TypeVarTuple("Given")


def alongside(work: Callable[[*Given], T], *given: *Given) -> Callable[[], T]:
    """Starts the work, and returns what waits for its result. `concurrent.futures` takes longer to import."""
    results: list[T] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work(*given))
        except Exception as error:
            errors.append(error)

    def wait() -> T:
        thread.join()
        if errors:
            raise errors[0]
        return results[0]

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return wait
