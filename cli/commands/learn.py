from typing import Any

import click

from cli.memory_store import MemoryStore, project_option
from cli.options import format_option, server_option
from cli.output import print_json, print_text
from service.recall.journal import learn
from service.requests import request_of
from stilltrue.recall import NewDecision


@click.command()
@click.option("--question", required=True, help="What had to be decided.")
@click.option("--chosen", required=True, help="What was decided.")
@click.option("--reasoning", required=True, help="Why.")
@click.option("--alternative", "alternatives", multiple=True, help="An option that was not taken. May be repeated.")
@click.option("--confidence", type=float, help="From 0 to 1.")
@click.option(
    "--scope", type=click.Choice(["script", "agent"]), default="script", show_default=True, help="Who decided."
)
@click.option("--idempotency-key", metavar="KEY", help="With the same key, a repeated call records nothing new.")
@project_option
@format_option()
@server_option
def command(
    idempotency_key: str | None, project: str | None, output_format: str, server: str | None, **fields: Any
) -> None:
    """Record a decision, for `why` and `recall` to find."""
    store = MemoryStore(server)
    decision = store.run(
        learn, request_of(NewDecision, project_id=store.project_id(project), **fields), idempotency_key
    )
    if output_format == "json":
        print_json(decision)
    else:
        print_text(f"Recorded {decision.decision_id}.")
