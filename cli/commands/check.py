from typing import Any

import click

from cli.artifacts import INPUT_FILE, REPORT_FORMATS, finish_with, print_report
from cli.checking import JobArguments, change_options, evidence_option, note_options, project_options
from cli.options import format_option
from cli.output import print_notice, print_text
from reports.report import plural

_STALE_MEMORY_SHOWN = 20


@click.command()
@note_options
@format_option(*REPORT_FORMATS)
@click.option("--verbose", "-v", is_flag=True, help="Also show the claims that hold, are unchecked or were set aside.")
@click.option("--explain", is_flag=True, help="Show how each verdict was reached, and the doubtful findings too.")
@click.option("--baseline", type=INPUT_FILE, metavar="FILE", help="Set aside what this baseline or artifact has.")
@click.option("--allow-partial", is_flag=True, help="Exit with 0, not 3, when a note or history was not read.")
@evidence_option
@change_options
@project_options
def command(output_format: str, verbose: bool, explain: bool, allow_partial: bool, **arguments: Any) -> None:
    """Check notes against the code that they describe.

    PROJECT is PATH, which includes uncommitted edits, or PATH@REV. The default is the current folder's repository,
    with the notes that it holds: CLAUDE.md, AGENTS.md and the like.

    \b
    Exit status:
      0  no error
      1  a finding of severity error
      2  bad usage, or nothing could run
      3  no error, but a note, history or a project could not be read
    """
    if explain and output_format not in ("text", "json"):
        raise click.UsageError("--explain is for the text report. The JSON artifact always holds the explanations.")
    shows_every_claim = output_format == "json" or verbose or explain
    result = JobArguments(**arguments, is_narrow=bool(arguments["since"]) and not shows_every_claim).run()
    print_report(result, output_format, verbose=verbose, explain=explain)
    if output_format == "text" and (lines := result.stale_memory_lines(_STALE_MEMORY_SHOWN)):
        print_text("\n".join(["", *lines]))
    if output_format == "text" and (fixable := result.writable_fixes):
        print_notice(f"With the same projects and notes, `stilltrue fix --write` repairs {plural(fixable, 'finding')}.")
    finish_with(result, allow_partial=allow_partial)
