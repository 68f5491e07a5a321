"""Put one request to an analyst and wait for its answer."""

import logging
from collections.abc import Callable, Iterable

from msgspec import msgpack

from stilltrue.errors import StilltrueError
from worker.analysts import Analyst
from worker.messages import Answer, Progress, Reply, Request, Resources

_log = logging.getLogger(__name__)
_decode_reply = msgpack.Decoder(Reply).decode


def call(
    analyst: Analyst,
    resources: Resources,
    request: Request,
    attachments: Iterable[bytes] = (),
    on_progress: Callable[[int], None] = lambda _: None,
) -> Answer:
    """To interrupt it, stop the analyst from another thread. Any failure stops the analyst, and so all it started."""
    try:
        analyst.channel.send(msgpack.encode((resources, request)))
        for attachment in attachments:
            analyst.channel.send(attachment)
        while isinstance(reply := _decode_reply(analyst.channel.receive()), Progress):
            on_progress(reply.processed_files)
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
        _log.error("%s\n%s", reply.message, reply.trace, extra={"action": "analysis_crashed"})
    raise StilltrueError(reply.code, reply.message, retryable=reply.retryable)
