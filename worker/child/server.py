"""The analyst's end of the channel: lend each request its services, and report how it went."""

import os
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from msgspec import Raw, msgpack

from analysis.inputs import Services
from analysis.languages.extract import extract_facts
from stilltrue.errors import StilltrueError
from stilltrue.system import peak_memory_bytes
from worker.cache import FileCache
from worker.channel import Channel
from worker.child.parsers import ParserPool
from worker.child.work import Work
from worker.messages import Answer, Progress, Refusal, Request, Resources

_PROGRESS_SECONDS = 0.1
_RETIRE_BYTES = 400 << 20
_WARM_PARSERS = 2


class Server:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._decode = msgpack.Decoder(tuple[Resources, Request]).decode
        self._parsers: dict[tuple[float, int], ParserPool] = {}
        self._processed_files = 0
        self._reported_at = 0.0

    def serve(self) -> None:
        with suppress(EOFError):
            while True:
                self._channel.send(msgpack.encode(self._reply_to(self._channel.receive())))

    def _reply_to(self, message: bytearray) -> Answer | Refusal:
        try:
            resources, request = self._decode(message)
            message.clear()
            return self._answer(resources, request)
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
        with ExitStack() as held:
            cache = FileCache(Path(os.fsdecode(resources.cache_file)), resources.cache_bytes)
            parser = held.enter_context(self._parser(resources))
            services = Services(held.enter_context(closing(cache)), parser, self._count_files)
            value = Raw(msgpack.encode(Work(resources, services, held, self._channel.receive).run(request)))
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

    def _count_files(self, count: int) -> None:
        self._processed_files += count
        if time.monotonic() - self._reported_at >= _PROGRESS_SECONDS:
            self._reported_at = time.monotonic()
            self._channel.send(msgpack.encode(Progress(self._processed_files)))
