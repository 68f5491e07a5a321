import click

from cli.artifacts import INPUT_FILE, read_artifact
from cli.options import format_option
from cli.output import Exit, finish, print_json, print_text
from reports.diff import compare, render_difference
from stilltrue.errors import StilltrueError


@click.command()
@click.argument("before", type=INPUT_FILE)
@click.argument("after", type=INPUT_FILE)
@format_option()
def command(before: str, after: str, output_format: str) -> None:
    """Show which findings are new, changed or resolved between two artifacts. A new error exits with 1."""
    old, new = read_artifact(before), read_artifact(after)
    for name, artifact in ((before, old), (after, new)):
        if "findings" not in artifact:
            raise StilltrueError("invalid_artifact", f"{name} is not the artifact of a check: it has no findings.")
    difference = compare(old, new)
    if output_format == "json":
        print_json(difference.as_json())
    else:
        print_text(render_difference(difference, old, new))
    finish(Exit.FINDINGS if difference.has_new_errors else Exit.OK)
