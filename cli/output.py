"""What commands print. Results go to standard output; progress, warnings and errors to standard error."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NoReturn

import click

from reports.safe_text import safe_block, safe_json, safe_line


class Exit(IntEnum):
    OK = 0
    FINDINGS = 1
    COULD_NOT_RUN = 2
    PARTIAL = 3
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def finish(status: int) -> NoReturn:
    raise click.exceptions.Exit(status)


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def print_text(text: str = "") -> None:
    click.echo(safe_block(text))


def print_json(value: Any, *, indent: int | None = 2) -> None:
    """`value` may hold wire models at any depth."""
    document = json.dumps(value, indent=indent, ensure_ascii=False, default=lambda model: model.to_wire())
    click.echo(safe_json(document))


def print_result(output_format: str, value: Any, text: str) -> None:
    if output_format == "json":
        print_json(value)
    else:
        print_text(text)


def print_exactly(content: bytes) -> None:
    """For a patch or an export, whose bytes matter to a file or a pipe. A terminal is shown a harmless copy."""
    if sys.stdout.isatty():
        print_text(content.decode(errors="replace").removesuffix("\n"))
    else:
        click.echo(content, nl=False)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = [list(headings), *([safe_line("-" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_notice(message: str) -> None:
    click.echo(safe_block(message), err=True)


def print_error(code: str, message: str) -> None:
    click.echo(f"stilltrue: {safe_line(message)} [{safe_line(code)}]", err=True)
