from dataclasses import replace
from typing import Any

import click

from api.cli.artifacts import print_unread
from api.cli.checking import JobArguments, note_options, project_options
from api.cli.output import Exit, finish, print_notice, print_text
from api.reports.report import plural


@click.command()
@note_options
@project_options
def command(**arguments: Any) -> None:
    """Check, and print a baseline of today's findings, so that only new ones fail.

    Stilltrue changes no file itself: stilltrue baseline > .stilltrue-baseline.json
    """
    outcome = JobArguments(**arguments).run()

    from api.reports.dismissals import BASELINE_FILE, render_baseline

    alarms = replace(outcome, baseline={}).shared_report.alarms
    print_text(render_baseline(alarms))
    print_unread(outcome)
    print_notice(f"As {BASELINE_FILE} at the top of the repository, this sets aside {plural(len(alarms), 'finding')}.")
    if outcome.is_partial:
        print_notice("Something was skipped, so the baseline may be incomplete. `stilltrue check` says what.")
        finish(Exit.PARTIAL)
