"""Wake idle workers through arq. A message says only "look at the database", so losing one costs a moment."""

import asyncio
import json
import logging
import threading
from typing import Self

from arq import ArqRedis
from redis import Redis, RedisError
from redis.asyncio import ConnectionPool

from stilltrue.errors import StilltrueError

QUEUE = "stilltrue:wake-ups"
FUNCTION = "look_for_tasks"
# Busy workers read no messages, so without a bound the queue would grow for as long as the load lasts.
MAX_WAITING = 100
REDIS_ERRORS = (RedisError, OSError)

_TIMEOUTS = {"socket_timeout": 2, "socket_connect_timeout": 2}

_log = logging.getLogger(__name__)


def encode_message(message: object) -> bytes:
    """JSON in place of arq's pickle, which would let whoever can write to Redis run code in every worker."""
    return json.dumps(message).encode()


def connect(url: str) -> ArqRedis:
    """Opens no connection yet."""
    try:
        connections = ConnectionPool.from_url(url, **_TIMEOUTS)
    except ValueError:
        raise StilltrueError("invalid_setting", "STILLTRUE_REDIS_URL must look like redis://HOST:PORT/0.") from None
    return ArqRedis(connections, job_serializer=encode_message, job_deserializer=json.loads, default_queue_name=QUEUE)


def redis_is_up(url: str) -> bool:
    try:
        with Redis.from_url(url, **_TIMEOUTS) as redis:
            return bool(redis.ping())
    except REDIS_ERRORS:
        return False


class Waker:
    """Sends from a thread of its own, so that `wake` neither waits nor fails while Redis is down."""

    def __init__(self, url: str) -> None:
        self._redis = connect(url)
        self._wanted = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._send_when_wanted, name="waker", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._wanted.set()
        self._thread.join(1)

    def wake(self) -> None:
        """Calls that come close together send one message: a worker that fills its last slot wakes the next."""
        self._wanted.set()

    def _send_when_wanted(self) -> None:
        is_down = False
        with asyncio.Runner() as runner:
            while self._wanted.wait() and not self._stopping:
                self._wanted.clear()
                try:
                    runner.run(self._send())
                    is_down = False
                except REDIS_ERRORS as error:
                    if not is_down:
                        _log.warning("Workers cannot be woken: %s", error, extra={"action": "redis_down"})
                    is_down = True
            runner.run(self._redis.connection_pool.disconnect())

    async def _send(self) -> None:
        if await self._redis.zcard(QUEUE) < MAX_WAITING:
            await self._redis.enqueue_job(FUNCTION)
