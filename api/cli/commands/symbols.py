from typing import Any

import click

from api.cli.artifacts import finish_with, print_report
from api.cli.checking import JobArguments, project_options
from api.cli.options import format_option


@click.command()
@format_option()
@project_options
def command(output_format: str, **arguments: Any) -> None:
    """List the definitions in projects, each as an evidence record.

    PROJECT is PATH, which includes uncommitted edits, or PATH@REV.
    """
    outcome = JobArguments(**arguments).run("symbols")
    print_report(outcome, output_format)
    finish_with(outcome)
