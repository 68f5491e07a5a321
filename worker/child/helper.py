"""A fork of the analyst that takes a share of one task to another core."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing, suppress
from typing import NoReturn

from msgspec import msgpack

from stilltrue.system import idle_seconds
from worker.cache import FileCache
from worker.channel import Channel
from worker.child.parsers import ParserPool

_decode = msgpack.Decoder(bytes | dict[str, bytes]).decode
# A helper costs about as much as this to start and stop.
_WATCH_SECONDS = 0.05
_IDLE_SHARE = 0.5


class ForkedHelper:
    """Implements `analysis.inputs.Helper`. If it fails in any way it only stops: the analyst does all that is left."""

    def __init__(self, cache: FileCache, parsers: ParserPool, in_copy: Callable[[], None]) -> None:
        self._cache = cache
        self._parsers = parsers
        self._in_copy = in_copy
        self._running: tuple[int, Channel] | None = None
        self._heard: list[bytes] = []
        self._last_look = time.monotonic(), idle_seconds()

    @property
    def is_running(self) -> bool:
        return bool(self._running or self._heard)

    def has_a_core(self) -> bool:
        (then, idle_before), now = self._last_look, time.monotonic()
        if now - then < _WATCH_SECONDS:
            return False
        self._last_look = now, (idle := idle_seconds())
        return idle is None or idle_before is None or idle - idle_before >= _IDLE_SHARE * (now - then)

    def start(self, work: Generator[bytes, None, None]) -> None:
        self.stop()
        self._cache.disconnect()  # SQLite allows no connection across a fork
        with suppress(OSError):
            channel, far_end = Channel.pair()
            with closing(far_end):
                if not (pid := os.fork()):
                    channel.close()
                    self._serve(work, far_end)
            self._running = pid, channel

    def listen(self) -> None:
        """To be called often, or the copy would wait to be heard."""
        try:
            while self._running and self._running[1].is_readable(0):
                if isinstance(message := _decode(self._running[1].receive()), bytes):
                    self._heard.append(message)
                else:
                    self._cache.put_many(message)
        except EOFError:
            self.stop()
        if self._running:
            self._cache.flush()  # or it would parse the same files again

    def collect(self) -> list[bytes]:
        self.listen()
        heard, self._heard = self._heard, []
        return heard

    def stop(self) -> None:
        if self._running:
            (pid, channel), self._running = self._running, None
            os.kill(pid, signal.SIGTERM)
            channel.close()
            os.waitpid(pid, 0)

    def _serve(self, work: Generator[bytes, None, None], channel: Channel) -> NoReturn:
        def send(message: bytes | Mapping[str, bytes]) -> None:
            channel.send(msgpack.encode(message))

        try:
            gc.freeze()  # collecting would copy every page
            self._in_copy()
            self._cache.pass_on = send
            # Python prints and drops an exit that lands in a fork hook or a finaliser. The next send then ends this.
            sys.unraisablehook = lambda _: None
            with suppress(BaseException), self._parsers.apart(), closing(work):
                signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # it ends its own git and parser first
                for message in work:
                    send(message)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)  # nothing may come between here and the exit
        finally:
            os._exit(0)
