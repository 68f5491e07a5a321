"""Put one request to an analyst and wait for its answer."""

from collections.abc import Callable, Iterable

from msgspec import msgpack

from stilltrue.errors import StilltrueError
from worker.analysts import Analyst
from worker.head_start import take_over
from worker.messages import Answer, Fetching, Progress, Reply, Request, Resources

_decode_reply = msgpack.Decoder(Reply).decode


def call(
    analyst: Analyst,
    resources: Resources,
    request: Request,
    attachments: Iterable[bytes] = (),
    on_progress: Callable[[int], None] = lambda _: None,
    on_fetch: Callable[[str | None], None] = lambda _: None,
) -> Answer:
    """To interrupt it, stop the analyst from another thread. Any failure stops the analyst, and so all it started."""
    try:
        if not take_over(analyst, request):
            analyst.channel.send(msgpack.encode((resources, request)))
        for attachment in attachments:
            analyst.channel.send(attachment)
        while isinstance(reply := _decode_reply(analyst.receive()), Progress | Fetching):
            if isinstance(reply, Progress):
                on_progress(reply.processed_files)
                continue
            on_fetch(reply.url)
            if reply.url is None:
                analyst.channel.send(b"go on")
    except BaseException as error:
        analyst.stop()
        if isinstance(error, EOFError):
            raise StilltrueError("analyst_died", "The analysis was killed or crashed.", retryable=True) from None
        raise
    if isinstance(reply, Answer):
        analyst.is_spent = reply.is_spent
        return reply
    analyst.stop()
    if reply.trace:
        import logging

        logging.getLogger(__name__).error("%s\n%s", reply.message, reply.trace, extra={"action": "analysis_crashed"})
    raise StilltrueError(reply.code, reply.message, retryable=reply.retryable)
