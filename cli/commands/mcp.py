import click

from api.mcp.server import make_server
from service.admin.health import usable_memory


@click.command()
def command() -> None:
    """Serve check, recall, why, learn and propose to an agent, by the Model Context Protocol over stdio."""
    with usable_memory() as context:
        make_server(context).run("stdio")
