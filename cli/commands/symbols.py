from typing import Any

import click

from cli.artifacts import finish_with, print_report
from cli.checking import JobArguments, project_options
from cli.options import format_option


@click.command()
@format_option()
@project_options
def command(output_format: str, **arguments: Any) -> None:
    """List the definitions in projects, each as an evidence record.

    PROJECT is PATH, which includes uncommitted edits, or PATH@REV.
    """
    result = JobArguments(**arguments).run("symbols")
    print_report(result, output_format)
    finish_with(result)
