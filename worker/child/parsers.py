"""Parse files in forked children, so that a grammar that hangs or crashes costs one file and nothing more."""

import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import takewhile
from typing import NoReturn

from msgspec import msgpack

from analysis.facts import FileFacts, PackedFacts
from analysis.inputs import ParseOrder
from stilltrue.system import close_descriptors_except, die_after, limit_memory_growth, peak_memory_bytes, readable
from worker.channel import Channel

Extract = Callable[[str, bytes, bool], FileFacts]

# Large enough to hide the round trip, small enough that the children finish together.
_BATCH_BYTES = 128 << 10
# A child keeps the memory of its worst file, so one that grew this much is replaced.
_RETIRE_BYTES = 256 << 20
_SMALL_BYTES = 64 << 10
_BYTES_PER_CHILD = 768 << 10

_decode_batch = msgpack.Decoder(list[ParseOrder]).decode
_decode_answer = msgpack.Decoder(tuple[bytes, str, bool]).decode


class _ParserChild:
    def __init__(self, extract: Extract, seconds: float, memory_bytes: int, expected: Sequence[str] = ()) -> None:
        self.channel, far_end = Channel.pair()
        self.pending: deque[int] = deque()
        self._pid = os.fork()
        if not self._pid:
            _serve(far_end, extract, seconds, memory_bytes, expected)
        far_end.close()

    def reap(self) -> str:
        """Why the file that it was reading has no facts."""
        self.channel.close()
        os.kill(self._pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return "parser_deadline" if code == -signal.SIGPROF else "parser_crashed"


def _serve(channel: Channel, extract: Extract, seconds: float, memory_bytes: int, expected: Sequence[str]) -> NoReturn:
    try:
        gc.freeze()  # inherited objects must not be finalised here: their descriptors are closed
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        close_descriptors_except(channel.fileno())
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        limit_memory_growth(memory_bytes)
        retire_at = peak_memory_bytes() + _RETIRE_BYTES
        for language in takewhile(lambda _: not channel.is_readable(0), expected):
            extract(language, b"", False)
        while True:
            batch = _decode_batch(channel.receive())
            may_have_grown = any(len(content) > _SMALL_BYTES for _, content, _ in batch)
            for number, order in enumerate(batch, 1):
                die_after(seconds)
                try:
                    facts, fault = msgpack.encode(extract(*order)), ""
                except MemoryError:
                    facts, fault = b"", "parser_memory"
                except Exception:
                    facts, fault = b"", "parser_crashed"
                die_after(0)
                is_spent = number == len(batch) and may_have_grown and peak_memory_bytes() > retire_at
                channel.send(msgpack.encode((facts, fault, is_spent)))
    finally:
        os._exit(1)


class ParserPool:
    """Implements `analysis.inputs.Parser`. Forks, so it belongs in a process with one thread."""

    def __init__(self, extract: Extract, *, cores: int, seconds: float, memory_bytes: int) -> None:
        self.cores = cores
        self._start_child = partial(_ParserChild, extract, seconds, memory_bytes)
        self._children: list[_ParserChild] = []
        self._parsed_bytes = 0

    def expect(self, languages: Sequence[str]) -> None:
        """Compiling a language's query takes as long as parsing twenty files, and another core can do it."""
        if languages and self.cores > 1 and not self._children:
            with suppress(OSError):  # the first parse tries again, and reports it
                self._children.append(self._start_child(languages))

    def parse_many(self, sources: Sequence[ParseOrder]) -> list[PackedFacts | str]:
        answers: list[PackedFacts | str] = [""] * len(sources)
        # Largest first, so that no child is left alone with a long file at the end.
        waiting = deque(sorted(range(len(sources)), key=lambda index: -len(sources[index][1])))
        by_descriptor = {child.channel.fileno(): child for child in self._children}
        for descriptor in readable(by_descriptor, 0) if sources else ():
            self._replace(by_descriptor[descriptor], waiting)  # it died between calls, through no fault of these files
        # Another child must be forked and must compile its own queries, which a few files do not repay.
        total = sum(len(content) for _, content, _ in sources)
        self._parsed_bytes += total
        cores = min(self.cores, 1 + self._parsed_bytes // _BYTES_PER_CHILD)
        share = min(_BATCH_BYTES, total // cores)
        try:
            while waiting or any(child.pending for child in self._children):
                while waiting and (child := self._idle_child(cores)):
                    self._feed(child, waiting, sources, share)
                for child in self._children_with_news():
                    self._collect(child, waiting, answers)
        except BaseException:
            self.shrink(0)
            raise
        return answers

    @contextmanager
    def apart(self) -> Iterator[None]:
        """For a forked copy, which gets one child of its own."""
        inherited, self._children, self.cores = self._children, [], 1
        try:
            yield
        finally:
            self.shrink(0)
            self._children = inherited

    def shrink(self, kept: int) -> None:
        while len(self._children) > kept:
            self._children.pop().reap()

    def _idle_child(self, cores: int) -> _ParserChild | None:
        """The oldest first: it has already loaded its grammars."""
        for child in self._children[:cores]:
            if not child.pending:
                return child
        if len(self._children) >= cores:
            return None
        self._children.append(self._start_child())
        return self._children[-1]

    def _feed(self, child: _ParserChild, waiting: deque[int], sources: Sequence[ParseOrder], share: int) -> None:
        size = 0
        while waiting and size <= share:
            child.pending.append(waiting.popleft())
            size += len(sources[child.pending[-1]][1]) + 256
        with suppress(EOFError):  # collecting its answer reports the death
            child.channel.send(msgpack.encode([sources[index] for index in child.pending]))

    def _children_with_news(self) -> list[_ParserChild]:
        busy = {child.channel.fileno(): child for child in self._children if child.pending}
        return [busy[descriptor] for descriptor in (readable(busy, None) if len(busy) > 1 else busy)]

    def _collect(self, child: _ParserChild, waiting: deque[int], answers: list[PackedFacts | str]) -> None:
        index = child.pending.popleft()
        try:
            facts, fault, is_spent = _decode_answer(child.channel.receive())
        except EOFError:
            answers[index] = self._replace(child, waiting)
        else:
            answers[index] = fault or PackedFacts(facts)
            if is_spent:
                self._replace(child, waiting)

    def _replace(self, child: _ParserChild, waiting: deque[int]) -> str:
        """Its successor is forked when there is work for it."""
        self._children.remove(child)
        waiting.extendleft(reversed(child.pending))
        return child.reap()
