"""The analyst's end of the channel: lend each request its services, and report how it went."""

import gc
import math
import os
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from msgspec import Raw, msgpack

from analysis.inputs import Services
from analysis.kept import Shelf
from analysis.languages.extract import extract_facts
from stilltrue.errors import StilltrueError
from stilltrue.system import peak_memory_bytes
from worker.cache import FileCache
from worker.channel import Channel
from worker.child.helper import ForkedHelper
from worker.child.parsers import ParserPool
from worker.child.repositories import Repositories
from worker.child.work import Work
from worker.messages import Answer, Fetching, Progress, Refusal, Request, Resources

_PROGRESS_SECONDS = 0.05
_RETIRE_BYTES = 400 << 20
_WARM_PARSERS = 2
_IDLE_SECONDS = 0.03
_OBJECTS_WORTH_COLLECTING = 50_000

Order = tuple[Resources, Request]


class Server:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._decode: Callable[[bytearray], Order] = msgpack.Decoder(Order).decode
        self._parsers: dict[tuple[float, int], ParserPool] = {}
        self._shelf = Shelf()
        self._shelf_owner = b""
        self._helper: ForkedHelper | None = None
        self._processed_files = 0
        self._reported_at = 0.0

    def serve(self) -> None:
        with suppress(EOFError):
            while True:
                if gc.get_count()[0] > _OBJECTS_WORTH_COLLECTING and not self._channel.is_readable(_IDLE_SECONDS):
                    gc.collect(1)
                self._channel.send(msgpack.encode(self._reply_to(*self._decode(self._channel.receive()))))

    def _reply_to(self, resources: Resources, request: Request) -> Answer | Refusal:
        try:
            return self._answer(resources, request)
        except EOFError:
            raise
        except StilltrueError as error:
            return Refusal(error.code, error.message, error.retryable)
        except MemoryError:
            return Refusal("out_of_memory", "The analysis ran out of memory.", retryable=True)
        except Exception as error:
            trace = "".join(traceback.format_tb(error.__traceback__))
            if isinstance(error, OSError) and error.errno:
                return Refusal("system_error", f"The analysis failed: {os.strerror(error.errno)}.", True, trace)
            return Refusal("internal_error", f"The analysis failed with {type(error).__name__}.", False, trace)

    def _answer(self, resources: Resources, request: Request) -> Answer:
        self._processed_files, self._reported_at = 0, time.monotonic()
        if resources.cache_file != self._shelf_owner:  # like the cache, it is for one workspace
            self._shelf, self._shelf_owner = Shelf(), resources.cache_file
        with ExitStack() as held:
            cache = FileCache(
                Path(os.fsdecode(resources.cache_file)), resources.cache_bytes, may_write=resources.may_write_cache
            )
            parser = held.enter_context(self._parser(resources))
            held.enter_context(closing(cache))
            self._helper = ForkedHelper(cache, parser, self._fall_silent) if resources.has_spare_core else None
            if self._helper:
                held.callback(self._helper.stop)
            services = Services(cache, parser, self._count_files, self._shelf, self._helper)
            repositories = Repositories(resources.access, held, self._fetching)
            value = Raw(msgpack.encode(Work(repositories, services, held, self._channel.receive).run(request)))
        return Answer(value, self._processed_files, cache.hits, cache.misses, peak_memory_bytes() > _RETIRE_BYTES)

    @contextmanager
    def _parser(self, resources: Resources) -> Iterator[ParserPool]:
        limits = seconds, memory_bytes = resources.parse_seconds, resources.parser_bytes
        if limits not in self._parsers:
            self._parsers[limits] = ParserPool(extract_facts, cores=1, seconds=seconds, memory_bytes=memory_bytes)
        parsers = self._parsers[limits]
        parsers.cores = resources.cores
        try:
            yield parsers
        finally:
            parsers.shrink(_WARM_PARSERS)

    @contextmanager
    def _fetching(self, url: str) -> Iterator[None]:
        self._channel.send(msgpack.encode(Fetching(url)))
        try:
            yield
        finally:
            self._channel.send(msgpack.encode(Fetching(None)))
            self._channel.receive()

    def _fall_silent(self) -> None:
        """In a helper: only the analyst speaks to the parent."""
        self._reported_at = math.inf
        self._channel.close()

    def _count_files(self, count: int) -> None:
        self._processed_files += count
        if time.monotonic() - self._reported_at >= _PROGRESS_SECONDS:
            self._reported_at = time.monotonic()
            self._channel.send(msgpack.encode(Progress(self._processed_files)))
            if self._helper:
                self._helper.listen()
