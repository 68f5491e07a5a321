"""A token bucket for each user, kept in this process."""

import math
import threading
import time

from api.http.problems import TooManyRequests


class RateLimit:
    """A minute's allowance may be spent at once, and comes back evenly. An allowance of 0 is no limit."""

    def __init__(self, per_minute: int) -> None:
        self._size = per_minute
        self._per_second = per_minute / 60
        self._buckets: dict[str, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def admit(self, user_id: str) -> None:
        if not self._size:
            return
        with self._lock:
            now = time.monotonic()
            left, then = self._buckets.get(user_id, (self._size, now))
            left = min(self._size, left + (now - then) * self._per_second)
            if left < 1:
                raise TooManyRequests(math.ceil((1 - left) / self._per_second))
            self._buckets[user_id] = (left - 1, now)
