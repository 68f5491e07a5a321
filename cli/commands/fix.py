import shlex
from typing import Any

import click

from cli.artifacts import print_unread
from cli.checking import JobArguments, change_options, note_options, project_options
from cli.output import print_exactly, print_notice
from reports.report import plural
from reports.safe_text import safe_line


@click.command()
@note_options
@change_options
@project_options
def command(**arguments: Any) -> None:
    """Check, and print a patch for the moves, renames, lines and values that leave no doubt.

    Stilltrue changes no file itself. Read the patch, then: stilltrue fix | git apply

    From a subfolder, git needs to be told where the top is: stilltrue fix | git -C TOP apply
    """
    result = JobArguments(**arguments).run()
    fix, report = result.fix(), result.report
    print_exactly(fix.patch)
    print_unread(result)
    for each in fix.left_out:
        claim = each.finding["claim"]
        print_notice(
            safe_line(f"Left out {report.note_label(each.finding)}:{claim['line']} {claim['text']}: {each.reason}.")
        )
    if fix.patch:
        apply = shlex.join(fix.command)
        print_notice(
            safe_line(f"The patch fixes {plural(len(fix.fixed), 'finding')}. To apply it, pipe it to: {apply}")
        )
    else:
        print_notice("There is nothing that a patch can fix.")
    if fix.postponed:
        count = plural(len(fix.postponed), "finding")
        print_notice(f"Once it is applied, run this again for a second patch: {count} in your agents' own memory.")
    if by_hand := len(report.alarms) + len(report.baselined) - len(fix.fixed) - len(fix.postponed):
        print_notice(f"That leaves {plural(by_hand, 'finding')} to put right by hand.")
