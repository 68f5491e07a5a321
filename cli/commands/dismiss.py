from typing import Any

import click

from cli.checking import JobArguments, note_options, project_options
from cli.output import print_notice, print_text
from reports.dismissals import dismissal_comment, dismissal_entry, find_alarms
from reports.safe_text import safe_line
from stilltrue.project_settings import SETTINGS_FILE


@click.command()
@click.argument("fingerprint")
@click.option("--reason", help="Why it is still true, for whoever reads the settings.")
@click.option("--inline", is_flag=True, help="Print a comment for the note itself.")
@note_options
@project_options
def command(fingerprint: str, reason: str | None, inline: bool, **arguments: Any) -> None:
    """Mark a finding as still true. It returns if its evidence changes.

    FINGERPRINT is shown in brackets after each finding. Give the projects and notes that the check had. Stilltrue
    changes no file itself: stilltrue dismiss FINGERPRINT >> .stilltrue.toml
    """
    result = JobArguments(**arguments).run()

    report = result.shared_report
    found = find_alarms(report, fingerprint)
    where = f"{report.note_label(found[0])}:{found[0]['claim']['line']}"
    if inline:
        print_text(dismissal_comment(found))
        print_notice(safe_line(f"Put this at the end of {where}, or on a line of its own above a fenced block."))
        return
    print_text("\n".join(dict.fromkeys(dismissal_entry(each, report.path_in_project(each), reason) for each in found)))
    files = dict.fromkeys(report.file_label(each["projectId"], SETTINGS_FILE) for each in found)
    print_notice(safe_line(f"Once in {' and '.join(files)}, this dismisses {found[0]['claim']['text']} at {where}."))
