import click

from cli.options import format_option, on_memory, project_option
from cli.output import print_json, print_notice, print_text
from reports.memory import hit_text
from service.recall.ranking import recall
from service.requests import request_of
from service.seam.protocol import Service
from stilltrue.recall import RecallRequest


# A query may begin with a dash, as `--force` does.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query")
@click.option("--limit", type=int, default=20, show_default=True, help="How many hits to show.")
@project_option
@click.option("--source", help="Only item, decision, committed, snapshot, or the snapshots of one host.")
@format_option()
@on_memory
def command(
    service: Service, query: str, limit: int, project_id: str | None, source: str | None, output_format: str
) -> None:
    """Search items, decisions and the notes that you have had checked. Each hit shows its latest verdict."""
    text = query.encode(errors="replace").decode()
    request = request_of(RecallRequest, query=text, limit=limit, project_id=project_id, source=source)
    recalled = service.call(recall, lambda api: api.recall, request)
    if output_format == "json":
        print_json(recalled)
    elif recalled.hits:
        print_text("\n\n".join(map(hit_text, recalled.hits)))
    else:
        print_notice("Nothing matches.")
