"""Run the application under uvicorn."""

import ipaddress
import socket
from collections.abc import Callable

import uvicorn

from api.http.app import create_app
from service.context import Context
from stilltrue.errors import StilltrueError

_GRACE_SECONDS = 5


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any that is free."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        raise StilltrueError("cannot_listen", f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    # Connections inherit it. Without it, a response that is written in two parts waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def serve(context: Context, listener: socket.socket, host: str, on_ready: Callable[[], None]) -> None:
    """Returns after SIGINT or SIGTERM."""
    names = [host] if is_loopback(listener) else [host, socket.gethostname()]
    app = create_app(context.settings, context.database, work=True, hosts=names)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                on_ready()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.server.watcher.close()
            await super().shutdown(sockets)

    # There is no access log, because a URL can hold a sign-in code or what a user searched for.
    config = uvicorn.Config(
        app,
        lifespan="on",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        # A proxy's address is not known, and all that its headers decide is whether cookies are marked Secure.
        forwarded_allow_ips="*",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    Server(config).run([listener])
