import click

from cli.options import format_option
from cli.output import print_json, print_table
from service.admin.health import run_probes, unreachable
from stilltrue.recall import Diagnosis
from stilltrue.settings import Settings


@click.command()
@format_option()
def command(output_format: str) -> None:
    """Check that the store is usable. If it is not, exit with 2 and name the probe that failed."""
    probes = run_probes(Settings.from_environment())
    if output_format == "json":
        print_json(Diagnosis(probes=probes))
    else:
        print_table(
            ["PROBE", "RESULT", "DETAIL"], [(each.name, "ok" if each.ok else "FAILED", each.detail) for each in probes]
        )
    if not probes[-1].ok:
        raise unreachable(probes[-1])
