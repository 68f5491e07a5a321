from dataclasses import replace
from typing import Any

import click

from cli.artifacts import print_gaps
from cli.checking import JobArguments, note_options, project_options
from cli.output import Exit, finish, print_notice, print_text
from reports.dismissals import BASELINE_FILE, render_baseline
from reports.report import plural


@click.command()
@note_options
@project_options
def command(**arguments: Any) -> None:
    """Check, and print a baseline of today's findings, so that only new ones fail.

    Stilltrue changes no file itself: stilltrue baseline > .stilltrue-baseline.json
    """
    result = JobArguments(**arguments).run()

    alarms = replace(result, baseline={}).shared_report.alarms
    print_text(render_baseline(alarms))
    print_gaps(result)
    print_notice(f"As {BASELINE_FILE} at the top of the repository, this sets aside {plural(len(alarms), 'finding')}.")
    if result.is_partial:
        print_notice("Something was skipped, so the baseline may be incomplete. `stilltrue check` says what.")
        finish(Exit.PARTIAL)
