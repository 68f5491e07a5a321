from typing import Any

import click

from cli.checking import JobArguments, note_options, project_options
from cli.output import print_notice, print_text
from reports.dismissals import dismissal_comment, dismissal_entry, find_alarms, find_cause, find_word
from reports.report import plural
from reports.safe_text import safe_line
from stilltrue.project_settings import SETTINGS_FILE


@click.command()
@click.argument("name", metavar="FINGERPRINT")
@click.option("--cause", is_flag=True, help="Every finding with the same cause. A commit's id may be given instead.")
@click.option("--word", is_flag=True, help="Take the argument for a name or a path, and dismiss every finding on it.")
@click.option("--reason", help="Why it is still true, for whoever reads the settings.")
@click.option("--inline", is_flag=True, help="Print a comment for the note itself.")
@note_options
@project_options
def command(name: str, cause: bool, word: bool, reason: str | None, inline: bool, **arguments: Any) -> None:
    """Mark a finding as still true. It returns if its evidence changes.

    FINGERPRINT is shown in brackets after each finding. Give the projects and notes that the check had. This
    changes no file itself: stilltrue dismiss FINGERPRINT >> .stilltrue.toml
    """
    if cause + word + inline > 1:
        raise click.UsageError("Give only one of --cause, --word and --inline.")
    report = JobArguments(**arguments).run().shared_report
    found = (find_cause if cause else find_word if word else find_alarms)(report, name)
    where = report.where(found[0])
    if inline:
        print_text(dismissal_comment(found))
        print_notice(safe_line(f"Put this at the end of {where}, or on a line of its own above a fenced block."))
        return
    print_text("\n".join(dict.fromkeys(dismissal_entry(each, report.path_in_project(each), reason) for each in found)))
    files = dict.fromkeys(report.file_label(each["projectId"], SETTINGS_FILE) for each in found)
    others = len({each["id"] for each in found}) - 1
    what = f"{found[0]['claim']['text']} at {where}" + (f", and {plural(others, 'other finding')}" if others else "")
    print_notice(safe_line(f"Once in {' and '.join(files)}, this dismisses {what}."))
