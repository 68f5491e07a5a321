"""`stilltrue memory`: the notes that agents keep on this machine."""

import sys
from collections import Counter
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click
import msgspec

from cli.memory_consent import home_option, host_option
from cli.options import format_option
from cli.output import print_exactly, print_json, print_notice, print_result, print_table, print_text
from local.sources import Selection
from reports.report import plural
from reports.safe_text import safe_line
from service.context import Context, local_context
from service.notes.browsing import list_documents, list_sources, read_document, search_documents
from service.notes.consents import allow_sources, bind_source, revoke_consents
from stilltrue.documents import DEFAULT_MATCHES, MAX_MATCHES, SHORT_ID, Scope, Source, short_path

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _on_this_machine(run: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that every subcommand has, and passes the `context` and the `selection` that they make."""

    @click.option(
        "--project",
        "folders",
        type=_FOLDER,
        metavar="PATH",
        multiple=True,
        help="Only this project's memory, and personal memory. May be repeated.",
    )
    @host_option
    @home_option
    @format_option()
    @wraps(run)
    def with_context(folders: tuple[Path, ...], hosts: tuple[str, ...], homes: dict[str, Path], **given: Any) -> None:
        with local_context() as context:
            run(context, Selection(hosts, folders, homes=homes), **given)

    return with_context


def _consent_options(run: Callable[..., None]) -> Callable[..., None]:
    memories = click.option("--include-memories", is_flag=True, help="Consent to use native memory.")
    content = click.option("--include-memory-content", is_flag=True, help="Consent to read what the documents say.")
    return memories(content(run))


@click.group()
def command() -> None:
    """List, search and read the memory that agents keep.

    Listing opens no document, and nothing here changes one.
    """


@command.command()
@_on_this_machine
def sources(context: Context, selection: Selection, output_format: str) -> None:
    """Show where each agent keeps memory."""
    listing = list_sources(context, selection)
    if output_format == "json":
        print_json(listing)
        return
    if present := [source for source in listing["sources"] if "root" in source]:
        print_table(("SOURCE", "HOST", "SCOPE", "DOCS", "CONSENT", "ABOUT", "FOLDER"), map(_source_row, present))
        print_text()
    for source in listing["sources"]:
        if (coverage := source["coverage"])["state"] != "available":
            name = source["sourceId"][:SHORT_ID] if "root" in source or source["allowed"] else source["host"]
            print_text(f"{name}: {coverage['state']}. {coverage['detail']}")
    if any(source["binding"] == "orphaned" for source in present):
        print_text("\nAn orphan's project folder is gone. To check it again: stilltrue memory bind SOURCE PROJECT")


def _source_row(source: Source) -> tuple[object, ...]:
    about = {"global": "personal"}.get(source["binding"], source["binding"])
    if source["binding"] == "project":
        about = short_path(source["workspace"]["identity"])
    consent = "allowed" if source["allowed"] else "ask"
    folder = short_path(source["root"]["displayPath"])
    return (
        source["sourceId"][:SHORT_ID],
        source["host"],
        source["scope"],
        source["documentCount"],
        consent,
        about,
        folder,
    )


@command.command("list")
@_on_this_machine
def list_(context: Context, selection: Selection, output_format: str) -> None:
    """List documents, without opening any."""
    inventory = list_documents(context, selection)
    if output_format == "json":
        # At 10,000 documents, `print_json` would take several times as long as finding them.
        encoded = msgspec.json.encode(inventory)
        print_exactly((msgspec.json.format(encoded) if sys.stdout.isatty() else encoded) + b"\n")
        return
    if not inventory["documents"]:
        print_text("No memory documents were found. `stilltrue memory sources` shows each agent's state.")
    else:
        rows = (
            (
                document["id"][:SHORT_ID],
                document["provenance"]["host"],
                document["scope"],
                document["metadata"]["byteSize"],
                document["metadata"]["updatedAt"][:10],
                short_path(document["nativeIdentity"]["path"]),
            )
            for document in inventory["documents"]
        )
        print_table(("ID", "HOST", "SCOPE", "BYTES", "UPDATED", "PATH"), rows)
    for source in inventory["sources"]:
        if "root" in source and (detail := source["coverage"].get("detail")):
            print_notice(safe_line(f"{short_path(source['root']['displayPath'])}: {detail}"))


@command.command()
@click.argument("document_id", metavar="ID")
@click.option("--scope", required=True, type=click.Choice(get_args(Scope)), help="The document's scope, as listed.")
@_consent_options
@_on_this_machine
def read(context: Context, selection: Selection, output_format: str, **request: Any) -> None:
    """Print one document. Needs its scope and both consent flags."""
    document = read_document(context, selection=selection, **request)
    if output_format == "json":
        print_json(document)
        return
    print_exactly(document["content"].encode())
    for warning in document["warnings"]:
        print_notice(safe_line(warning))


@command.command()
@click.argument("query")
@click.option("--regex", is_flag=True, help="Take QUERY as an RE2 regular expression.")
@click.option("--case-sensitive", is_flag=True, help="Tell capitals from small letters.")
@click.option("--limit", type=click.IntRange(1, MAX_MATCHES), default=DEFAULT_MATCHES, help="Most lines to show.")
@_consent_options
@_on_this_machine
def search(context: Context, selection: Selection, output_format: str, **request: Any) -> None:
    """Print the lines that hold QUERY.

    Without both consent flags, only the sources that you have allowed are searched.
    """
    result = search_documents(context, selection=selection, **request)
    if output_format == "json":
        print_json(result)
        return
    for match in result["matches"]:
        print_text(safe_line(f"{short_path(match['path'])}:{match['line']}: {match['text'].expandtabs(4)}"))
    if not result["matches"]:
        print_notice("No line matches.")
    if result["truncated"]:
        print_notice("There are more matches. Raise --limit to see them.")
    for message, count in Counter(skipped["message"] for skipped in result["skipped"]).items():
        print_notice(safe_line(f"Skipped {plural(count, 'document')}: {message}"))


@command.command()
@click.argument("names", metavar="SOURCE...", nargs=-1, required=True)
@_on_this_machine
def allow(context: Context, selection: Selection, output_format: str, names: tuple[str, ...]) -> None:
    """Let checks and searches read a source without asking.

    SOURCE is an id, or an agent's name, such as claude, for all the sources that it has now.
    """
    allowed = [source for name in names for source in allow_sources(context, name, selection)]
    _report(allowed, "Allowed", output_format)


@command.command()
@click.argument("names", metavar="SOURCE...", nargs=-1, required=True)
@_on_this_machine
def revoke(context: Context, selection: Selection, output_format: str, names: tuple[str, ...]) -> None:
    """Withdraw consent for a source and the snapshots taken from it.

    SOURCE is an id, or an agent's name for all of its sources.
    """
    revoked = [source_id for name in names for source_id in revoke_consents(context, name, selection)]
    print_result(
        output_format,
        {"version": 1, "revoked": revoked},
        "\n".join(f"Revoked {source_id[:SHORT_ID]}" for source_id in revoked) or "Nothing was allowed.",
    )


@command.command()
@click.argument("source_id", metavar="SOURCE")
@click.argument("folder", metavar="PROJECT", type=_FOLDER, default=".")
@_on_this_machine
def bind(context: Context, selection: Selection, output_format: str, source_id: str, folder: Path) -> None:
    """Bind a source that has no project to PROJECT, by default the current one."""
    from service.projects.registry import add_project

    source = bind_source(context, source_id, add_project(context, folder).project_id, selection)
    _report([source], f"Bound to {short_path(source['workspace']['identity'])}:", output_format)


@command.command()
@click.argument("source_id", metavar="SOURCE")
@_on_this_machine
def unbind(context: Context, selection: Selection, output_format: str, source_id: str) -> None:
    """Undo `bind`."""
    _report([bind_source(context, source_id, None, selection)], "Unbound", output_format)


def _report(changed: list[Source], done: str, output_format: str) -> None:
    if output_format == "json":
        print_json({"version": 1, "sources": changed})
        return
    for source in changed:
        print_text(safe_line(f"{done} {source['sourceId'][:SHORT_ID]} {short_path(source['root']['displayPath'])}"))
