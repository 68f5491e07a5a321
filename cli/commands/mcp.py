from contextlib import ExitStack

import click

from api.mcp.server import make_server


@click.command()
def command() -> None:
    """Serve check, fix, dismiss, recall, why, learn and propose, by the Model Context Protocol over stdio."""
    with ExitStack() as resources:
        make_server(resources).run("stdio")
