import sys
from collections.abc import Sequence
from pathlib import Path

import click

from cli.output import print_text
from hosts.checkouts import Checkout, find_checkout
from hosts.machine import Machine
from local.sources import Selection
from reports.report import plural
from reports.safe_text import safe_line
from service.context import local_context
from service.notes.browsing import find_sources
from service.notes.consents import allow_source
from service.setup.agents import AGENTS, Agent
from service.setup.commit_hook import plan_commit_hook
from service.setup.edits import Edit, own_command
from stilltrue.documents import short_path
from stilltrue.errors import StilltrueError


@click.command()
@click.option("--host", "hosts", type=click.Choice(list(AGENTS)), multiple=True, help="This agent. May be repeated.")
@click.option("--pre-commit", is_flag=True, help="Also check each commit of this repository.")
@click.option("--yes", "-y", is_flag=True, help="Accept the changes to settings. It never gives consent to memory.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--undo", is_flag=True, help="Take Stilltrue out again: of the agents and hook named, or of all.")
def command(hosts: tuple[str, ...], pre_commit: bool, yes: bool, dry_run: bool, undo: bool) -> None:
    """Give Claude Code, Codex and Gemini CLI the hooks and the MCP server, in your own settings for all projects.

    It finds the agents that you use, and shows each change before it makes any. All else in those files stays as it
    is, and it is safe to repeat. Then it asks whether their memory of this project may be read.
    """
    machine, checkout = Machine(), find_checkout(Path.cwd())
    agents = [AGENTS[name] for name in dict.fromkeys(hosts)]
    if not hosts and not (undo and pre_commit):
        agents = [agent for agent in AGENTS.values() if undo or agent.is_in_use(machine)]
    if not agents and not pre_commit:
        raise StilltrueError("no_agents", f"No agent was found. Name one with --host: {', '.join(AGENTS)}.")
    if pre_commit and checkout.common_dir is None:
        raise StilltrueError("not_a_repository", "--pre-commit must be run inside a git repository.")
    program = None if undo else own_command()
    plans = {agent.title: agent.plan(machine, program) for agent in agents}
    if checkout.common_dir and (pre_commit or (undo and not hosts)):
        plans["Git"] = plan_commit_hook(checkout.common_dir, program)
    _show(plans, "nothing to take out" if undo else "already set up")
    edits = [edit for plan in plans.values() for edit in plan]
    if dry_run or (edits and not yes and not _agrees()):
        print_text("Nothing was changed.")
        return
    for edit in edits:
        edit.apply()
    print_text(f"Changed {plural(len(edits), 'file')}." if edits else "Nothing needed changing.")
    if undo:
        print_text("Any consent to read memory stands until `stilltrue memory revoke HOST`.")
        return
    if agents:
        _offer_consent(agents, checkout, may_ask=not yes and _is_attended())
    for agent in agents:
        if plans[agent.title] and agent.next_step:
            print_text(agent.next_step)
    print_text("Run `stilltrue check` to see what is stale today. `stilltrue init --undo` takes all this out again.")


def _show(plans: dict[str, list[Edit]], otherwise: str) -> None:
    for title, edits in plans.items():
        print_text(title if edits else f"{title}: {otherwise}")
        for edit in edits:
            fate = " (new)" if edit.before is None else " (left empty, so removed)" if edit.after is None else ""
            print_text(
                "\n".join(map(safe_line, [f"  {short_path(edit.file)}{fate}", *(f"    {s}" for s in edit.steps)]))
            )
    print_text()


def _is_attended() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _agrees() -> bool:
    if not _is_attended():
        raise StilltrueError("confirmation_required", "Nothing was changed. Add --yes, or run this at a terminal.")
    return click.confirm("Make these changes?", default=True)


def _offer_consent(agents: Sequence[Agent], checkout: Checkout, *, may_ask: bool) -> None:
    """A folder that a repository chose is not offered: it is only allowed by its id."""
    selection = Selection([agent.name for agent in agents], [checkout.real] if checkout.common_dir else [])
    with local_context() as context:
        found = find_sources(context, selection).found
        for agent in agents:
            own = [each for each in found if each.host.name == agent.name and not each.store.untrusted]
            if not (closed := [each for each in own if not each.source["allowed"]]):
                continue
            if may_ask:
                print_text(f"\n{agent.title} keeps notes of its own:")
                for each in closed:
                    count = plural(len(each.listing.documents), "document")
                    print_text(safe_line(f"  {short_path(each.store.root)}  {count}"))
                if click.confirm("May checks read them, and keep a copy on this machine?", default=False):
                    for each in closed:
                        allow_source(context, each.source["sourceId"], selection)
                    continue
            print_text(
                f"The memory of {agent.title} is not read. To have it checked: stilltrue memory allow {agent.name}"
            )
