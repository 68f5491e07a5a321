from collections.abc import Callable
from typing import Any, get_args

import click

from cli.options import format_option, on_memory, project_option
from cli.output import print_json, print_notice, print_result, print_text
from reports.memory import indented
from service.inbox.listing import read_inbox, summarise_inbox
from service.inbox.reviewing import review_card
from service.requests import request_of
from service.seam.protocol import Service
from stilltrue.artifact import Verdict
from stilltrue.errors import StilltrueError
from stilltrue.inbox import Card, InboxFilter, Review
from stilltrue.memory import CATEGORIES

_HOW_TO_APPLY = "To write them, run: stilltrue fix --write"


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Review stale statements and candidates worth keeping. Alone, it lists those of your latest check."""
    if context.invoked_subcommand is None:
        context.invoke(list_cards)


@command.command("list")
@click.option("--job", "job_id", metavar="JOB", help="The check to review; by default, your latest.")
@click.option("--kind", type=click.Choice(["stale", "candidate"]))
@click.option("--note", metavar="NAME")
@click.option("--since", metavar="COMMIT", help="The full id of the commit that caused it.")
@click.option("--verdict", type=click.Choice(get_args(Verdict)))
@project_option
@click.option("--group-by", type=click.Choice(["note", "commit"]), default="note")
@click.option("--decided", is_flag=True, help="Show the cards that you have decided.")
@click.option("--cursor", type=int, help="Where the page before ended.")
@click.option("--limit", type=int, default=50, show_default=True)
@format_option()
@on_memory
def list_cards(service: Service, output_format: str, **wanted: Any) -> None:
    """List the cards that wait for a decision."""
    page = service.call(read_inbox, lambda api: api.read_inbox, request_of(InboxFilter, **wanted))
    if output_format == "json":
        return print_json(page)
    if page.job_id is None:
        return print_notice("No check has finished yet. Run `stilltrue check` in a repository.")
    for card in page.cards:
        print_text(f"{_reference(page.job_id, card)}\n{indented(_details(card))}\n")
    summary = service.call(summarise_inbox, lambda api: api.summarise_inbox, page.job_id)
    print_notice(f"Left to review: {summary.stale:,} stale, {summary.candidates:,} to keep or reject.")
    if summary.corrections:
        print_notice(f"Accepted but not in the notes yet: {summary.corrections:,}. {_HOW_TO_APPLY}")
    if page.next_cursor is not None:
        print_notice(f"For more: --job {page.job_id} --cursor {page.next_cursor}")
    return None


def _card_options(decide: Callable[..., None]) -> Callable[..., None]:
    return click.argument("card")(format_option()(on_memory(decide)))


@command.command()
@_card_options
@click.option("--text", help="Use this wording instead.")
@click.option("--keep/--no-keep", default=True, help="With --no-keep, only correct the note, and make no item.")
@click.option("--remove", is_flag=True, help="Correct the note by taking the stale entry out.")
@click.option("--category", type=click.Choice(CATEGORIES))
@click.option("--owner", type=click.Choice(["personal", "project"]), default="personal", show_default=True)
@click.option("--move-to-project", is_flag=True, help="Let personal memory go to the project.")
@click.option("--acknowledge-conflict", is_flag=True, help="Keep it although other memory disagrees.")
def accept(service: Service, **arguments: Any) -> None:
    """Keep CARD as an item. A stale statement is kept as corrected, and `stilltrue fix` writes that into its note."""
    _decide(service, "accept", **arguments)


@command.command()
@_card_options
def reject(service: Service, **arguments: Any) -> None:
    """Drop a candidate CARD for good, or a stale one from this check."""
    _decide(service, "reject", **arguments)


@command.command()
@_card_options
def dismiss(service: Service, **arguments: Any) -> None:
    """Call a stale CARD still true. It returns if the grounds of its verdict change."""
    _decide(service, "dismiss", **arguments)


@command.command()
@_card_options
def reopen(service: Service, **arguments: Any) -> None:
    """Take back your decision on CARD."""
    _decide(service, "reopen", **arguments)


def _decide(service: Service, action: str, card: str, output_format: str, **choices: Any) -> None:
    # The job is part of the name: a check that ran since the listing must not shift which card is meant.
    job_id, _, number = card.rpartition(":")
    if not (job_id.isprintable() and job_id and number.isdecimal() and len(number) < 10):
        raise StilltrueError("unknown_card", "Name a card as `stilltrue inbox` lists it: JOB:NUMBER.", status=404)
    reviewed = service.call(
        review_card, lambda api: api.review_card, job_id, int(number), request_of(Review, action=action, **choices)
    )
    kept = (item := reviewed.item) and f"Kept as {item.item_id} ({item.owner}, {item.category})."
    print_result(output_format, reviewed, kept or f"{(reviewed.outcome or 'reopened').title()}.")
    if reviewed.corrects and output_format != "json":
        print_notice(f"The note does not have your corrections yet. {_HOW_TO_APPLY}")


def _reference(job_id: str, card: Card) -> str:
    state = card.outcome or ("candidate" if card.kind == "candidate" else card.verdict)
    return f"{job_id}:{card.card_id}  {state}  {card.entry.note}:{card.entry.line}{'  (personal)' * card.personal}"


def _details(card: Card) -> str:
    lines = [card.entry.text] if card.entry.text else []
    if card.kind == "stale":
        lines += [f"! {finding['claim']['text']}: {finding['message']}" for finding in card.findings]
        lines += [f"Would be corrected to: {card.suggested_text}"] if card.suggested_text else []
        lines += ["Its correction is accepted, and is not in the note yet."] * (card.correction is not None)
    lines += [f"Also in {entry.note}:{entry.line}: {entry.text}" for entry in card.duplicates]
    for conflict in card.conflicts:
        where = f"{conflict.entry.note}:{conflict.entry.line}" if conflict.entry else conflict.item_id
        lines.append(f"Conflicts with {where}: {conflict.text}")
    return "\n".join(lines)
