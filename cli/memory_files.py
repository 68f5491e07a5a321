"""The `item` commands that turn items into files, and files into items."""

import os
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, get_args

import click

from cli.options import format_option, on_memory
from cli.output import print_exactly, print_json, print_notice, print_text
from reports.memory import indented, truth_lines
from service.items import transfer
from service.items.bundles import summary_of
from service.items.editing import get_item
from service.items.export import export_items
from service.recall.scope import project_to_write
from service.requests import request_of
from service.seam.protocol import Service
from stilltrue.errors import StilltrueError
from stilltrue.memory import MAX_IMPORT_LENGTH, ImportPlan, ImportRequest, PromotionRequest, Resolution

_shared = click.option("--shared", is_flag=True, help="The workspace's shared items, not your own.")


@click.command()
@_shared
@on_memory
def export(service: Service, shared: bool) -> None:
    """Print your items as Markdown, with a section per category."""
    exported = service.call(partial(export_items, shared=shared), lambda api: partial(api.export_items, shared=shared))
    print_exactly(exported.encode())
    print_notice(summary_of(exported))


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--preview", is_flag=True, help="Show what would happen, and change nothing.")
@click.option("--replace", "mode", flag_value="replace", help="Also delete the items that FILE does not have.")
@click.option("--on-conflict", type=click.Choice(get_args(Resolution)), help="The choice for every conflict.")
@click.option(
    "--resolve",
    type=(int, click.Choice(get_args(Resolution))),
    multiple=True,
    metavar="LINE CHOICE",
    help="The choice for the conflict on one line. May be repeated.",
)
@_shared
@format_option()
@on_memory
def import_file(
    service: Service, file: BinaryIO, preview: bool, resolve: list[tuple[int, str]], output_format: str, **fields: Any
) -> None:
    """Merge the items of a Markdown FILE into yours: all of them, or none."""
    request = request_of(ImportRequest, content=_text_of(file), resolutions=dict(resolve), **fields)
    here = transfer.preview_import if preview else transfer.import_items
    plan = service.call(here, lambda api: api.preview_import if preview else api.import_items, request)
    if output_format == "json":
        print_json(plan)
    else:
        _print_plan(plan)
    if plan.problems:
        first = plan.problems[0]
        raise StilltrueError("invalid_import", f"{file.name}, line {first.line}: {first.message}")


@click.command()
@click.argument("item")
@click.option("--as", "form", type=click.Choice(["adr", "wiki", "agents"]), required=True, help="What to make of it.")
@click.option("--title")
@click.option("--path", help="The file to make or add to, relative to the current folder.")
@format_option("patch", "file", "json")
@on_memory
def promote(service: Service, item: str, output_format: str, **fields: Any) -> None:
    """Print ITEM as an ADR, a wiki page or a section of AGENTS.md. Apply the patch with `git apply`."""
    from service.items.promotion import promote_item, promotion_path

    kept = service.call(get_item, lambda api: api.get_item, item)
    path = Path(promotion_path(kept, request_of(PromotionRequest, **fields)))
    fields |= {"is_new": not path.is_file(), "project_id": project_to_write(service, None)}
    if path.is_file():
        # git patches the file that a link leads to, not the link.
        fields["path"] = os.path.relpath(path.resolve())
        with path.open("rb") as file:
            fields["existing"] = _text_of(file)
    promotion = service.call(promote_item, lambda api: api.promote_item, item, request_of(PromotionRequest, **fields))
    if output_format == "json":
        print_json(promotion)
    else:
        print_exactly((promotion.patch if output_format == "patch" else promotion.content).encode())
        print_notice(f"This is for {promotion.path}. Nothing was written. {truth_lines(promotion.truth)[0]}")


def _text_of(file: BinaryIO) -> str:
    """A byte-order mark stays, since a patch must match it; an import passes over it."""
    content = file.read(MAX_IMPORT_LENGTH + 1)
    if len(content) > MAX_IMPORT_LENGTH:
        raise StilltrueError("file_too_large", f"{file.name} is larger than {MAX_IMPORT_LENGTH >> 20} MiB.")
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise StilltrueError("not_utf8", f"{file.name} is not UTF-8 text. Save it as UTF-8.") from None


def _print_plan(plan: ImportPlan) -> None:
    for problem in plan.problems:
        print_text(f"line {problem.line}: {problem.message}")
    for entry in [] if plan.applied else plan.entries:
        choice = f" ({entry.resolution or 'no choice yet'})" if entry.status == "conflict" else ""
        print_text(
            f"line {entry.line}: {entry.status}{choice}, {entry.category}, {entry.owner}\n{indented(entry.text)}"
        )
        if entry.status == "conflict":
            print_text(f"  now {entry.existing_id}:\n{indented(indented(entry.existing_text or ''))}")
    counts = (
        f"{plan.added:,} added, {plan.overwritten:,} overwritten, {plan.skipped:,} skipped, {plan.removed:,} deleted"
    )
    print_text(f"Imported: {counts}." if plan.applied else f"Would be: {counts}, {plan.unresolved:,} to choose for.")


COMMANDS = [export, import_file, promote]
