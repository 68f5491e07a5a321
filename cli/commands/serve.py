import signal
import sys

import click

from cli.output import print_text
from stilltrue.errors import StilltrueError

DEFAULT_PORT = 8765
_MIN_PUBLIC_TOKEN_LENGTH = 16


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 takes any.")
def command(host: str, port: int) -> None:
    """Run the HTTP API and Studio.

    Jobs run in this process, unless STILLTRUE_REDIS_URL hands them to `stilltrue worker`. STILLTRUE_TOKEN is the
    first operator's bearer token; without it, one is made and kept in STILLTRUE_HOME.
    """
    from api.http.server import is_loopback, listen, serve
    from service.admin.access import first_credential, link_for, sign_in_url
    from service.context import local_context
    from stilltrue.system import allow_many_open_files
    from worker.logs import log_as_json

    log_as_json()
    allow_many_open_files()
    # uvicorn raises the signal again once it has shut down, and being asked to stop is no failure.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with listen(host, port) as listener, local_context() as context:
        settings, private = context.settings, is_loopback(listener)
        if not private and settings.token and len(settings.token) < _MIN_PUBLIC_TOKEN_LENGTH:
            message = f"Beyond loopback, STILLTRUE_TOKEN needs at least {_MIN_PUBLIC_TOKEN_LENGTH} characters."
            raise StilltrueError("invalid_setting", message)
        credential = first_credential(context)
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"

        def announce() -> None:
            print_text(f"Stilltrue is serving at {url}")
            # A shared server's output is a log, which more people read than may sign in.
            if private or sys.stdout.isatty():
                print_text(f"Open Studio: {sign_in_url(url, link_for(context.database, credential))}")
            if not settings.token:
                print_text(f"The API token is in {settings.token_file}")

        serve(context, listener, host, announce)
