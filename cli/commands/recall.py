from typing import Any

import click

from cli.options import format_option, on_memory, project_option
from cli.output import print_json, print_notice, print_text
from reports.memory import hit_text
from service.recall.ranking import recall
from service.recall.scope import compare_with_work_tree, project_to_read
from service.requests import request_of
from service.seam.protocol import Service
from stilltrue.recall import RecallRequest


# A query may begin with a dash, as `--force` does.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query")
@click.option("--limit", type=int, default=20, show_default=True, help="How many hits to show.")
@project_option
@click.option("--all", "everything", is_flag=True, help="Inside a repository, search other projects' memory too.")
@click.option("--source", help="Only item, decision, committed, snapshot, or the snapshots of one host.")
@format_option()
@on_memory
def command(
    service: Service, query: str, project_id: str | None, everything: bool, output_format: str, **wanted: Any
) -> None:
    """Search items, decisions and the notes that you have had checked. Each hit shows its latest verdict."""
    text = query.encode(errors="replace").decode()
    project_id = project_to_read(service, project_id, everything=everything)
    request = request_of(RecallRequest, query=text, project_id=project_id, **wanted)
    recalled = service.call(recall, lambda api: api.recall, request)
    compare_with_work_tree(service, project_id, recalled.hits)
    if output_format == "json":
        print_json(recalled)
    elif recalled.hits:
        print_text("\n\n".join(map(hit_text, recalled.hits)))
    else:
        print_notice("Nothing matches." + (" For other projects' memory, add --all." if project_id else ""))
