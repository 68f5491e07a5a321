import textwrap
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import click

from cli import memory_files
from cli.options import format_option, on_memory, project_option
from cli.output import print_json, print_notice, print_result, print_table, print_text
from reports.memory import indented, truth_lines, verdict_text
from reports.report import SHORT_COMMIT
from service.admin import erasure
from service.items import editing
from service.items.search import search_items
from service.recall.scope import project_of_proposal
from service.requests import request_of
from service.seam.protocol import Service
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


def _usual(subcommand: Callable[..., None]) -> Callable[..., None]:
    return format_option()(on_memory(subcommand))


def _new(subcommand: Callable[..., None]) -> Callable[..., None]:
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
def add(service: Service, output_format: str, **fields: Any) -> None:
    """Keep TEXT. With --project, every check of that project re-checks it."""
    new = request_of(NewItem, **fields)
    _show(service.call(editing.add_item, lambda api: api.add_item, new), output_format)


@command.command()
@_new
def propose(service: Service, output_format: str, **fields: Any) -> None:
    """Offer TEXT, which waits until it is saved or deleted. What it says of the code is checked at once."""
    proposal = request_of(Proposal, **fields)
    proposal.project_id = project_of_proposal(service, proposal.project_id, proposal.text)
    _show(service.call(editing.propose_item, lambda api: api.propose_item, proposal), output_format)


@command.command("list")
@click.option("--state", type=click.Choice(["kept", "proposed", "deleted"]), default="kept", show_default=True)
@click.option("--stale", is_flag=True, help="Only those that their latest check found stale.")
@_category
@_owner
@project_option
@click.option("--cursor", help="Where the page before ended.")
@click.option("--limit", type=int, default=50, show_default=True)
@_usual
def list_items(service: Service, output_format: str, **wanted: Any) -> None:
    """List items, the newest first."""
    page = service.call(editing.list_items, lambda api: api.list_items, request_of(ItemListing, **wanted))
    if output_format == "json":
        return print_json(page)
    _print_items(page.items)
    if page.next_cursor:
        print_notice(f"For more: --cursor {page.next_cursor}")
    if (
        wanted["state"] == "kept"
        and service.call(editing.list_items, lambda api: api.list_items, ItemListing(state="proposed", limit=1)).items
    ):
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
def search(service: Service, output_format: str, **wanted: Any) -> None:
    """Find the items that contain QUERY."""
    found = service.call(search_items, lambda api: api.search_items, request_of(ItemSearch, **wanted))
    if output_format == "json":
        print_json(found)
    else:
        _print_items(match.item for match in found.matches)
        if found.total > len(found.matches):
            print_notice(f"These are {len(found.matches):,} of {found.total:,}. For more, raise --limit.")


@command.command()
@click.argument("item")
@_usual
def show(service: Service, item: str, output_format: str) -> None:
    """Show ITEM, with its verdict, evidence and provenance."""
    _show(service.call(editing.get_item, lambda api: api.get_item, item), output_format)


@command.command()
@click.argument("item")
@click.option("--text")
@_category
@_owner
@project_option
@click.option("--expected-version", type=int, help="Refuse if the item is no longer at this version.")
@_usual
def edit(service: Service, item: str, output_format: str, **changes: Any) -> None:
    """Change ITEM's text or category, or move it to another owner."""
    if changes["expected_version"] is None:
        changes["expected_version"] = service.call(editing.get_item, lambda api: api.get_item, item).item_version
    asked = request_of(ItemEdit, **changes)
    _show(service.call(editing.edit_item, lambda api: api.edit_item, item, asked), output_format)


@command.command()
@click.argument("item")
@_usual
def history(service: Service, item: str, output_format: str) -> None:
    """Show every version of ITEM."""
    found = service.call(editing.item_history, lambda api: api.item_history, item)
    if output_format == "json":
        return print_json(found)
    for change in found.changes:
        print_text(
            f"{change.item_version}. {change.action} by {change.actor or 'an unnamed user'}, {change.at:{_TIME}}"
        )
        print_text(indented(change.reason or change.text))
    return None


@command.command()
@click.argument("item")
@_usual
def save(service: Service, item: str, output_format: str) -> None:
    """Keep a proposed ITEM."""
    _show(service.call(editing.save_proposal, lambda api: api.save_proposal, item), output_format)


@command.command()
@click.argument("item")
@_reason
@_usual
def delete(service: Service, item: str, reason: str | None, output_format: str) -> None:
    """Delete ITEM, or discard a proposal. It can be restored for 24 hours."""
    _show(
        service.call(editing.delete_item, lambda api: api.delete_item, item, request_of(Deletion, reason=reason)),
        output_format,
    )


@command.command()
@click.argument("item")
@_usual
def restore(service: Service, item: str, output_format: str) -> None:
    """Bring back a deleted ITEM."""
    _show(service.call(editing.restore_item, lambda api: api.restore_item, item), output_format)


@command.command("delete-all")
@click.option("--confirm", metavar="'delete all'", help="Required.")
@click.option("--shared", is_flag=True, help="The workspace's shared items, not your own.")
@_reason
@_usual
def delete_all(service: Service, output_format: str, **fields: Any) -> None:
    """Delete all of your items. Each can be restored for 24 hours."""
    done = service.call(editing.delete_all_items, lambda api: api.delete_all_items, request_of(DeleteAll, **fields))
    print_result(
        output_format, done, f"Deleted: {done.deleted:,}. They can be restored until {done.recoverable_until:{_TIME}}."
    )


@command.command("erase-me")
@click.option("--yes", is_flag=True, help="Ask for the erasure.")
@click.option("--cancel", is_flag=True, help="Withdraw the request.")
@_usual
def erase_me(service: Service, yes: bool, cancel: bool, output_format: str) -> None:
    """Erase your items, decisions, snapshots, jobs and artifacts, 24 hours from now."""
    if cancel:
        pending = service.call(erasure.cancel_erasure, lambda api: api.cancel_erasure)
    elif yes:
        pending = service.call(erasure.request_erasure, lambda api: api.request_erasure)
    else:
        pending = service.call(erasure.get_erasure, lambda api: api.get_erasure)
    text = "No erasure is pending. To ask for one, add --yes."
    if pending.erase_at:
        text = f"Your data will be erased at {pending.erase_at:{_TIME}}. To keep it, add --cancel before then."
    print_result(output_format, pending, text)


@command.command()
@click.option("--cursor", help="Where the page before ended.")
@_usual
def audit(service: Service, cursor: str | None, output_format: str) -> None:
    """Show who deleted all items, or asked for erasure, and when."""
    trail = service.call(
        partial(erasure.audit_trail, cursor=cursor), lambda api: partial(api.audit_trail, cursor=cursor)
    )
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
        *truth_lines(item.truth),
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
