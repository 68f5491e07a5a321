import shlex
from typing import Any

import click

from cli.checking import JobArguments, change_options, note_options, project_options
from cli.options import open_service
from cli.output import print_exactly, print_notice
from local.sites import from_here
from reports.coverage import remedies, wide_gaps
from reports.report import Report, plural
from reports.safe_text import safe_line
from service.checks.fixing import Patch, accepted_corrections, fixed_in, make_patch, plan_fix, write_notes


@click.command()
@click.option("--write", is_flag=True, help="Change the notes in the work tree. Any others still get a patch.")
@note_options
@change_options
@project_options
def command(write: bool, **arguments: Any) -> None:
    """Check, and put right the moves, renames, lines and values that leave no doubt.

    Without --write it only prints a patch. Read it, then: stilltrue fix | git apply

    From a subfolder, git needs to be told where the top is: stilltrue fix | git -C TOP apply
    """
    result = JobArguments(**arguments).run()
    report, told = result.report, len(result.notes.notices)
    fix = plan_fix(result, accepted_corrections(result, lambda: open_service(arguments["server"])))
    written = write_notes(result, fix) if write else []
    patch = make_patch(result, fix.notes)
    print_exactly(patch.content)
    lines = [f"Fixed {plural(len(each.rewrite.fixed), 'finding')} in {from_here(each.file)}." for each in written]
    lines += ["The index is as it was: `git add` them to commit the fix."] if written and result.staged else []
    for each in fix.left_out:
        lines.append(f"Left out {report.where(each.finding)} {each.finding['claim']['text']}: {each.reason}.")
    lines += (
        _about_patch(patch, write) if patch.content else [] if written else ["There is nothing that a patch can fix."]
    )
    if by_hand := len(report.alarms) + len(report.baselined) - len(fixed_in([*written, *fix.notes])):
        lines.append(f"That leaves {plural(by_hand, 'finding')} to put right by hand.")
    for line in lines + _about_gaps(report) + result.notes.notices[told:]:
        print_notice(safe_line(line))


def _about_patch(patch: Patch, write: bool) -> list[str]:
    lines = ["An agent's own memory, and a note outside the work tree, are never written."] if write else []
    fixed = plural(len(fixed_in(patch.notes)), "finding")
    lines.append(f"The patch fixes {fixed}. To apply it, pipe it to: {shlex.join(patch.command)}")
    if patch.postponed:
        count = plural(len(fixed_in(patch.postponed)), "finding")
        lines.append(f"Once it is applied, run this again for a second patch: {count} in your agents' own memory.")
    return lines


def _about_gaps(report: Report) -> list[str]:
    lines = [f"Not checked, so not fixed: {gap.name}: {gap.reason}" for gap in wide_gaps(report)]
    return lines + remedies(report) if lines else []
