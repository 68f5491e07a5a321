"""Artifacts at the command line: read from a file, and shown with the exit status that they call for."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click
import msgspec

from cli.output import Exit, finish, print_error, print_exactly, print_json, print_notice, wants_colour
from reports.coverage import remedies, wide_gaps
from reports.report import Report
from reports.safe_text import safe_json, safe_line
from reports.text import render_text
from stilltrue.artifact import Artifact, NamedProject
from stilltrue.errors import StilltrueError

if TYPE_CHECKING:
    from service.checks.result import CheckResult
REPORT_FORMATS = ("text", "json", "sarif", "markdown", "github")
INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
_MAX_FILE_BYTES = 2 << 30
_MOST_GAPS = 10


def read_input(name: str) -> bytes:
    """`-` is standard input."""
    if name != "-" and Path(name).stat().st_size > _MAX_FILE_BYTES:
        raise StilltrueError("file_too_large", f"{name} is over {_MAX_FILE_BYTES >> 30} GiB.")
    with click.open_file(name, "rb") as file:
        content: bytes = file.read()
    return content


def read_artifact(name: str) -> Artifact:
    return parse_artifact(read_input(name), name)


def parse_artifact(content: bytes, name: str) -> Artifact:
    try:
        artifact = msgspec.json.decode(content.decode("utf-8-sig"), type=Artifact)
        msgspec.convert(artifact["input"].get("projects", []), list[NamedProject])
    except UnicodeDecodeError as error:
        raise StilltrueError("invalid_artifact", f"{name} is not UTF-8. Save the artifact as it is printed.") from error
    except (msgspec.DecodeError, RecursionError) as error:
        advice = "`stilltrue check --format json` prints one."
        raise StilltrueError("invalid_artifact", f"{name} is not an artifact: {error}. {advice}") from error
    return artifact


def print_artifact(content: bytes) -> None:
    """A file or a pipe gets the very bytes that the digest covers."""
    if sys.stdout.isatty():
        click.echo(safe_json(content.decode()))
    else:
        print_exactly(content)


def print_report(result: "CheckResult", output_format: str, *, verbose: bool = False, explain: bool = False) -> None:
    if output_format == "json":
        print_artifact(result.content)
        print_gaps(result)
    elif output_format == "text":
        click.echo(render_text(result.report, colour=wants_colour(), everything=verbose, explain=explain), color=True)
    elif output_format == "sarif":
        from reports.sarif import render_sarif

        print_json(render_sarif(result.report))
        print_gaps(result)
    elif output_format == "github":
        from reports.annotations import render_annotations

        click.echo(render_annotations(result.report))
    else:
        from reports.markdown import render_markdown

        click.echo(render_markdown(result.report))
    for problem in result.unapplied if result.job.kind == "check" else ():
        print_notice(safe_line(f"Dismissals or a baseline may not have been applied. {problem}"))


def print_gaps(result: "CheckResult") -> None:
    """For an output that is meant for a program, and so would not show them to the person who ran it."""
    for note in result.notes.unread:
        print_error(note.code, f"{note.name} was not checked. {note.message}")
    report = Report(result.artifact, [])
    if skipped := wide_gaps(report):
        for line in [*(f"Not checked: {gap.name}: {gap.reason}" for gap in skipped[:_MOST_GAPS]), *remedies(report)]:
            print_notice(safe_line(line))


def finish_with(result: "CheckResult", *, allow_partial: bool = False) -> NoReturn:
    if result.job.kind == "check" and result.report.has_errors:
        finish(Exit.FINDINGS)
    finish(Exit.PARTIAL if result.is_partial and not allow_partial else Exit.OK)
