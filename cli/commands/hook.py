import os
from pathlib import Path

import click

from cli.hook_events import LATER, START, HookEvent, read_event
from cli.output import print_error, print_json, print_notice, print_text
from hosts.checkouts import find_checkout
from reports.safe_text import safe_line
from service.checks.briefing import Briefer, Briefing
from stilltrue.errors import StilltrueError

_MOST_TO_USER = 6
_LONGEST_TO_USER = 400


@click.command()
@click.argument("project", required=False)
@click.option("--host", "hosts", multiple=True, metavar="HOST", help="Read only this agent's own memory.")
@click.option("--no-memory", is_flag=True, help="Read no agent's memory, and do not say that it was left out.")
@click.option("--limit", type=click.IntRange(min=1), default=8, show_default=True, help="How many statements to list.")
def command(project: str | None, hosts: tuple[str, ...], no_memory: bool, limit: int) -> None:
    """Tell an agent which of its notes are stale: all at the start, and after an edit those that it broke.

    It reads the JSON event of Claude Code, Codex or Gemini CLI on standard input, and answers in their JSON. With no
    event it prints plain text. `stilltrue init` sets it up.

    It prints nothing when all is well, and exits with 0 whatever happens, so that it never gets in a session's way.
    Native memory is read only where `stilltrue memory allow` has allowed it.
    """
    event = read_event()
    if event and event.hook_event_name not in (START, *LATER):
        return
    try:
        if event and project is None:
            os.chdir(event.cwd or os.curdir)
        briefer = Briefer(
            project=project or _project_of(event),
            hosts=hosts,
            running_host=hosts[0] if hosts else event.host if event else None,
            session_id=event.session_id if event else None,
            reads_memory=not no_memory,
            limit=limit,
        )
        briefing = briefer.after_edit(event.file) if event and event.hook_event_name != START else briefer.at_start()
    except Exception as error:
        code = "system_error" if isinstance(error, OSError) else "internal_error"
        briefing = Briefing.of_failure(
            error if isinstance(error, StilltrueError) else StilltrueError(code, repr(error))
        )
    _print(briefing, event)


def _project_of(event: HookEvent | None) -> str:
    """An agent may work in a worktree or a repository below the folder that it started in."""
    if event and event.file and (edited := find_checkout(Path(event.file).absolute().parent)).common_dir:
        return str(edited.root) if Path.cwd() in edited.root.parents else os.curdir
    return os.curdir


def _print(briefing: Briefing, event: HookEvent | None) -> None:
    if briefing.error:
        print_error(briefing.error.code, briefing.error.message)
    to_user = [safe_line(line)[:_LONGEST_TO_USER] for line in briefing.to_user]
    if event:
        more = [f"and {len(to_user) - _MOST_TO_USER:,} more; `stilltrue check` lists all."]
        shown = to_user[:_MOST_TO_USER] + more * (len(to_user) > _MOST_TO_USER)
        if answer := event.answer("\n".join(briefing.to_agent), "\n".join(f"Stilltrue: {line}" for line in shown)):
            print_json(answer, indent=None)
        return
    for line in () if briefing.error else to_user:
        print_notice(line)
    if briefing.to_agent:
        print_text("\n".join(briefing.to_agent))
