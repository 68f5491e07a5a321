import textwrap
from collections.abc import Iterable
from typing import Any

import click

from cli import memory_files
from cli.memory_store import MemoryStore, project_option
from cli.options import Command, format_option, server_option
from cli.output import print_json, print_notice, print_table, print_text
from reports.memory import indented, stale_claim_lines, verdict_text
from reports.report import SHORT_COMMIT
from service.admin import erasure
from service.items import editing
from service.items.search import search_items
from service.requests import request_of
from stilltrue.memory import (
    CATEGORIES,
    DeleteAll,
    Deletion,
    Item,
    ItemDetail,
    ItemEdit,
    ItemListing,
    ItemSearch,
    NewItem,
    Proposal,
)

_TIME = "%Y-%m-%d %H:%M UTC"
_category = click.option("--category", type=click.Choice(CATEGORIES))
_owner = click.option("--owner", type=click.Choice(["personal", "project", "shared"]))
_reason = click.option("--reason", help="Why; kept in the history.")


def _usual(subcommand: Command) -> Command:
    return format_option()(server_option(subcommand))


def _new(subcommand: Command) -> Command:
    model = click.option("--model", help="The model that wrote it.")
    conversation = click.option("--conversation-id", help="The conversation that it came from.")
    return click.argument("text")(_category(project_option(model(conversation(_usual(subcommand))))))


@click.group(commands=memory_files.COMMANDS)
def command() -> None:
    """Manage reviewed memory."""


@command.command()
@_new
@_owner
@click.option("--added-by", type=click.Choice(["user", "ai"]))
def add(project: str | None, output_format: str, server: str | None, **fields: Any) -> None:
    """Keep TEXT. With --project, every check of that project re-checks it."""
    store = MemoryStore(server)
    _show(
        store.run(editing.add_item, request_of(NewItem, project_id=store.project_id(project), **fields)), output_format
    )


@command.command()
@_new
def propose(project: str | None, output_format: str, server: str | None, **fields: Any) -> None:
    """Offer TEXT, which waits until it is saved or deleted."""
    store = MemoryStore(server)
    proposal = request_of(Proposal, project_id=store.project_id(project), **fields)
    _show(store.run(editing.propose_item, proposal), output_format)


@command.command("list")
@click.option("--state", type=click.Choice(["kept", "proposed", "deleted"]), default="kept", show_default=True)
@_category
@_owner
@project_option
@click.option("--cursor", help="Where the page before ended.")
@click.option("--limit", type=int, default=50, show_default=True)
@_usual
def list_items(project: str | None, output_format: str, server: str | None, **wanted: Any) -> None:
    """List items, the newest first."""
    store = MemoryStore(server)
    page = store.run(editing.list_items, request_of(ItemListing, project_id=store.project_id(project), **wanted))
    if output_format == "json":
        return print_json(page)
    _print_items(page.items)
    if page.next_cursor:
        print_notice(f"For more: --cursor {page.next_cursor}")
    if wanted["state"] == "kept" and store.run(editing.list_items, ItemListing(state="proposed", limit=1)).items:
        print_notice("Remember this? An agent has made proposals: stilltrue item list --state proposed")
    return None


@command.command()
@click.argument("query")
@click.option("--semantic", "mode", flag_value="semantic", help="Match by meaning, the best first.")
@click.option("--threshold", type=float, help="The least score of a semantic match, from 0 to 1.  [default: 0.7]")
@_category
@_owner
@project_option
@click.option("--limit", type=int, default=50, show_default=True)
@_usual
def search(project: str | None, output_format: str, server: str | None, **wanted: Any) -> None:
    """Find the items that contain QUERY."""
    store = MemoryStore(server)
    found = store.run(search_items, request_of(ItemSearch, project_id=store.project_id(project), **wanted))
    if output_format == "json":
        print_json(found)
    else:
        _print_items(match.item for match in found.matches)


@command.command()
@click.argument("item")
@_usual
def show(item: str, output_format: str, server: str | None) -> None:
    """Show ITEM, with its verdict, evidence and provenance."""
    _show(MemoryStore(server).run(editing.get_item, item), output_format)


@command.command()
@click.argument("item")
@click.option("--text")
@_category
@_owner
@project_option
@click.option("--expected-version", type=int, help="Refuse if the item is no longer at this version.")
@_usual
def edit(item: str, project: str | None, output_format: str, server: str | None, **changes: Any) -> None:
    """Change ITEM's text or category, or move it to another owner."""
    store = MemoryStore(server)
    if changes["expected_version"] is None:
        changes["expected_version"] = store.run(editing.get_item, item).item_version
    asked = request_of(ItemEdit, project_id=store.project_id(project), **changes)
    _show(store.run(editing.edit_item, item, asked), output_format)


@command.command()
@click.argument("item")
@_usual
def history(item: str, output_format: str, server: str | None) -> None:
    """Show every version of ITEM."""
    found = MemoryStore(server).run(editing.item_history, item)
    if output_format == "json":
        return print_json(found)
    for change in found.changes:
        print_text(f"{change.item_version}. {change.action} by {change.actor or 'an erased user'}, {change.at:{_TIME}}")
        print_text(indented(change.reason or change.text))
    return None


@command.command()
@click.argument("item")
@_usual
def save(item: str, output_format: str, server: str | None) -> None:
    """Keep a proposed ITEM."""
    _show(MemoryStore(server).run(editing.save_proposal, item), output_format)


@command.command()
@click.argument("item")
@_reason
@_usual
def delete(item: str, reason: str | None, output_format: str, server: str | None) -> None:
    """Delete ITEM, or discard a proposal. It can be restored for 24 hours."""
    _show(MemoryStore(server).run(editing.delete_item, item, request_of(Deletion, reason=reason)), output_format)


@command.command()
@click.argument("item")
@_usual
def restore(item: str, output_format: str, server: str | None) -> None:
    """Bring back a deleted ITEM."""
    _show(MemoryStore(server).run(editing.restore_item, item), output_format)


@command.command("delete-all")
@click.option("--confirm", metavar="'delete all'", help="Required.")
@click.option("--shared", is_flag=True, help="The workspace's shared items, not your own.")
@_reason
@_usual
def delete_all(output_format: str, server: str | None, **fields: Any) -> None:
    """Delete all of your items. Each can be restored for 24 hours."""
    done = MemoryStore(server).run(editing.delete_all_items, request_of(DeleteAll, **fields))
    if output_format == "json":
        print_json(done)
    else:
        print_text(f"Deleted: {done.deleted:,}. They can be restored until {done.recoverable_until:{_TIME}}.")


@command.command("erase-me")
@click.option("--yes", is_flag=True, help="Ask for the erasure.")
@click.option("--cancel", is_flag=True, help="Withdraw the request.")
@_usual
def erase_me(yes: bool, cancel: bool, output_format: str, server: str | None) -> None:
    """Erase your items, decisions, snapshots, jobs and artifacts, 24 hours from now."""
    operation = erasure.cancel_erasure if cancel else erasure.request_erasure if yes else erasure.get_erasure
    pending = MemoryStore(server).run(operation)
    if output_format == "json":
        print_json(pending)
    elif pending.erase_at:
        print_text(f"Your data will be erased at {pending.erase_at:{_TIME}}. To keep it, add --cancel before then.")
    else:
        print_text("No erasure is pending. To ask for one, add --yes.")


@command.command()
@click.option("--cursor", help="Where the page before ended.")
@_usual
def audit(cursor: str | None, output_format: str, server: str | None) -> None:
    """Show who deleted all items, or asked for erasure, and when."""
    trail = MemoryStore(server).run(erasure.audit_trail, cursor=cursor)
    if output_format == "json":
        return print_json(trail)
    rows = [(f"{each.at:{_TIME}}", each.action, each.actor, each.count) for each in trail.records]
    print_table(["WHEN", "ACTION", "USER", "ITEMS"], rows)
    return print_notice(f"For more: --cursor {trail.next_cursor}") if trail.next_cursor else None


def _print_items(found: Iterable[Item]) -> None:
    rows = [(item.item_id, item.category, item.owner, verdict_text(item.truth), _opening(item.text)) for item in found]
    print_table(["ITEM", "CATEGORY", "OWNER", "VERDICT", "TEXT"], rows)


def _opening(text: str) -> str:
    return textwrap.shorten(text, 70, placeholder="...") if " " in text[:67] else " ".join(text.split())[:70]


def _show(item: ItemDetail, output_format: str) -> None:
    if output_format == "json":
        return print_json(item)
    author = " ".join(filter(None, ("AI" if item.added_by == "ai" else "a user", item.model, item.conversation_id)))
    lines = [
        f"{item.item_id}  {item.state}, {item.owner}, {item.category}, version {item.item_version}",
        indented(item.text),
        f"Verdict: {verdict_text(item.truth)}. {item.truth.reason or ''}".rstrip(),
        *stale_claim_lines(item.truth),
        f"Added by {author}, {item.created_at:{_TIME}}",
        *(f"From {each.note}:{each.line}, in {each.job_id}" for each in item.provenance),
        *(
            f"Pinned to {each['path']} {each.get('symbol', '')} at {each['revision'][:SHORT_COMMIT]}"
            for each in item.evidence
        ),
    ]
    if item.recoverable_until:
        lines.append(f"Until {item.recoverable_until:{_TIME}}: stilltrue item restore {item.item_id}")
    return print_text("\n".join(lines))
