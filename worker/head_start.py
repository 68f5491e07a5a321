"""Let analysts work on a job's tasks before the store has the job. Whoever then asks for the same gets the answer."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from msgspec import msgpack

from worker.analysts import Analyst, pool
from worker.messages import Analyse, Answer, Refusal, Reply, Request, Resources

_decode_reply = msgpack.Decoder(Reply).decode


@contextmanager
def begun(resources: Resources, requests: Sequence[Analyse]) -> Iterator[list[Analyst]]:
    """Each request must be of another project. Work that nobody has come for by the end is stopped."""
    analysts = []
    try:
        for request in requests:
            with pool.borrow(request.task.project.project_id) as analyst, suppress(EOFError):
                analysts.append(analyst)
                if not take_over(analyst, request):
                    analyst.channel.send(msgpack.encode((resources, request)))
                analyst.begun = request
        yield analysts
    finally:
        pool.close_unclaimed(analysts)


def all_answer(analysts: Sequence[Analyst], seconds: float) -> bool:
    """Whether each has a result within that time."""
    deadline = time.monotonic() + seconds
    try:
        return all(analyst.begun and isinstance(_outcome(analyst, deadline), Answer) for analyst in analysts)
    except EOFError:
        return False


def take_over(analyst: Analyst, request: Request) -> bool:
    """Whether its next replies are to this very request. Those to another are waited for and dropped."""
    earlier, analyst.begun = analyst.begun, None
    if earlier is not None and earlier != request:
        _outcome(analyst, None)
        analyst.last_word = None
    return earlier == request


def _outcome(analyst: Analyst, deadline: float | None) -> Answer | Refusal | None:
    while analyst.last_word or analyst.channel.is_readable(deadline and max(deadline - time.monotonic(), 0)):
        message = analyst.receive()
        if isinstance(reply := _decode_reply(message), Answer | Refusal):
            analyst.last_word = message
            return reply
        if deadline and time.monotonic() > deadline:
            break
    return None
