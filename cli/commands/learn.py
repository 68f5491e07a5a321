from typing import Any

import click

from cli.options import format_option, on_memory, project_option
from cli.output import print_result
from service.recall.journal import learn
from service.recall.scope import project_to_write
from service.requests import request_of
from service.seam.protocol import Service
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
@click.option(
    "--all", "everything", is_flag=True, help="Inside a repository, tie it to no project, so that all find it."
)
@format_option()
@on_memory
def command(service: Service, idempotency_key: str | None, everything: bool, output_format: str, **fields: Any) -> None:
    """Record a decision, for `why` and `recall` to find."""
    fields["project_id"] = project_to_write(service, fields["project_id"], everything=everything)
    decision = service.call(learn, lambda api: api.learn, request_of(NewDecision, **fields), idempotency_key)
    print_result(output_format, decision, f"Recorded {decision.decision_id}.")
