"""Native memory at the command line: the options that choose it, and the question that a check asks."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cli.options import Command
from cli.output import print_notice
from reports.safe_text import safe_line
from stilltrue.documents import SHORT_ID, short_path

if TYPE_CHECKING:
    from hosts.discovery import FoundSource

_DOCUMENTS_SHOWN = 8


def host_option(command: Command) -> Command:
    """Passes `hosts`."""
    help_text = "Only this agent's memory, such as claude or codex. May be repeated."
    return click.option("--host", "hosts", metavar="HOST", multiple=True, help=help_text)(command)


def home_option(command: Command) -> Command:
    """Passes `homes`, a folder for each host's name."""
    help_text = "Where this agent keeps its files, if not in the usual place. May be repeated."
    return click.option("--home", "homes", metavar="HOST=PATH", multiple=True, callback=_homes, help=help_text)(command)


def _homes(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> dict[str, Path]:
    homes = {}
    for host, _, path in (value.partition("=") for value in values):
        if not host or not path:
            raise click.BadParameter("write it as HOST=PATH, such as claude=~/work/.claude")
        homes[host] = (Path.home() / path[2:] if path.startswith("~/") else Path(path)).absolute()
        if not homes[host].is_dir():
            raise click.BadParameter(f"{safe_line(path)} is not a folder")
    return homes


def ask_consent(sources: Sequence["FoundSource"], uploading: bool) -> bool:
    print_notice("Your agents keep these notes:")
    for found in sources:
        kind = "personal" if found.source["binding"] == "global" else found.source["scope"]
        heading = f"{found.host.title}, {kind}: {short_path(found.store.root)}"
        print_notice(safe_line(f"  {heading}  (source {found.source['sourceId'][:SHORT_ID]})"))
        titles = [document["metadata"]["title"] for document in found.listing.documents]
        for title in titles[:_DOCUMENTS_SHOWN]:
            print_notice(f"    {safe_line(title)}")
        if len(titles) > _DOCUMENTS_SHOWN:
            print_notice(f"    and {len(titles) - _DOCUMENTS_SHOWN:,} more; `stilltrue memory list` shows them all")
    if uploading:
        return click.confirm("Read them and send them to the server?", default=False, err=True)
    print_notice("A check keeps a copy and never changes them. `stilltrue memory allow SOURCE` stops this question.")
    return click.confirm("Read them for this check?", default=False, err=True)
