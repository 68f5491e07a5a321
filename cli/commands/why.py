from typing import Any

import click

from cli.options import format_option, on_memory, project_option
from cli.output import print_json, print_notice, print_text
from reports.memory import decision_text
from service.recall.journal import why
from service.recall.scope import compare_with_work_tree, project_to_read
from service.requests import request_of
from service.seam.protocol import Service
from stilltrue.recall import WhyRequest


# A task may begin with a dash, as `--force` does.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("task")
@click.option("--limit", type=int, default=3, show_default=True, help="How many decisions to show.")
@click.option("--scope", type=click.Choice(["script", "agent"]), help="Only decisions of this scope.")
@project_option
@click.option("--all", "everything", is_flag=True, help="Inside a repository, search other projects' memory too.")
@format_option()
@on_memory
def command(
    service: Service, task: str, project_id: str | None, everything: bool, output_format: str, **wanted: Any
) -> None:
    """Show the decisions that best match TASK, as `learn` recorded them, each with its verdict."""
    text = task.encode(errors="replace").decode()
    project_id = project_to_read(service, project_id, everything=everything)
    reasons = service.call(why, lambda api: api.why, request_of(WhyRequest, task=text, project_id=project_id, **wanted))
    compare_with_work_tree(service, project_id, reasons.decisions)
    if output_format == "json":
        print_json(reasons)
    elif reasons.decisions:
        print_text("\n\n".join(map(decision_text, reasons.decisions)))
    else:
        print_notice("No decision matches." + (" For other projects' decisions, add --all." if project_id else ""))
