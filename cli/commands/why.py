import click

from cli.memory_store import MemoryStore, project_option
from cli.options import format_option, server_option
from cli.output import print_json, print_notice, print_text
from reports.memory import decision_text
from service.recall.journal import why
from service.requests import request_of
from stilltrue.recall import WhyRequest


# A task may begin with a dash, as `--force` does.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("task")
@click.option("--limit", type=int, default=3, show_default=True, help="How many decisions to show.")
@click.option("--scope", type=click.Choice(["script", "agent"]), help="Only decisions of this scope.")
@project_option
@format_option()
@server_option
def command(
    task: str, limit: int, scope: str | None, project: str | None, output_format: str, server: str | None
) -> None:
    """Show the decisions that best match TASK, as `learn` recorded them."""
    store = MemoryStore(server)
    text = task.encode(errors="replace").decode()
    reasons = store.run(
        why, request_of(WhyRequest, task=text, limit=limit, scope=scope, project_id=store.project_id(project))
    )
    if output_format == "json":
        print_json(reasons)
    elif reasons.decisions:
        print_text("\n\n".join(map(decision_text, reasons.decisions)))
    else:
        print_notice("No decision matches.")
