"""What every request must pass before any route sees it."""

import ipaddress
from collections.abc import Collection
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.http.problems import problem
from stilltrue.errors import StilltrueError

MAX_BODY_BYTES = 16 << 20
LARGER_BODIES = dict.fromkeys(("/v1/overlays", "/v1/items/import", "/v1/items/import/preview"), 64 << 20)

_SAFE_DEFAULTS = ((b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store"))


class Guard:
    """A web page can make a browser call a local server: from its own origin, or by pointing its own name at it."""

    def __init__(self, app: ASGIApp, allowed_hosts: Collection[str]) -> None:
        self._app = app
        self._allowed_hosts = frozenset({"localhost", *filter(None, map(_host_name, allowed_hosts))})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit, received = LARGER_BODIES.get(scope["path"], MAX_BODY_BYTES), 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit)
            return message

        async def send_with_defaults(message: Message) -> None:
            if message["type"] == "http.response.start":
                named = {name for name, _ in message["headers"]}
                message["headers"] = [*message["headers"], *(each for each in _SAFE_DEFAULTS if each[0] not in named)]
            await send(message)

        refusal = self._refusal(scope, limit)
        respond = self._app if refusal is None else problem(refusal)
        return await respond(scope, receive_within_limit, send_with_defaults)

    def _refusal(self, scope: Scope, limit: int) -> StilltrueError | None:
        headers = Headers(scope=scope)
        host, origin, length = headers.get("host", ""), headers.get("origin"), headers.get("content-length", "")
        if not _is_allowed(host, self._allowed_hosts):
            message = "The server does not answer to that name. Its operator can add it to STILLTRUE_ALLOWED_HOSTS."
            return StilltrueError("host_not_allowed", message, status=403)
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return StilltrueError("origin_not_allowed", "Pages of another origin may not call this server.", status=403)
        if length.isdecimal() and (len(length) > 18 or int(length) > limit):
            return _too_large(limit)
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            return StilltrueError("invalid_request", "The URL holds a NUL character.")
        return None


@lru_cache(maxsize=256)
def _is_allowed(host: str, allowed: frozenset[str]) -> bool:
    """An address is always allowed, since only a name can be pointed somewhere else."""
    name = _host_name(host)
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name in allowed
    return True


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _too_large(limit: int) -> StilltrueError:
    return StilltrueError("body_too_large", f"The body is larger than {limit >> 20} MiB.", status=413)
