import click

from cli.output import print_error, print_notice, print_text
from reports.report import plural
from service.checks.briefing import brief
from stilltrue.errors import StilltrueError


@click.command()
@click.argument("project", default=".")
@click.option("--host", "hosts", multiple=True, metavar="HOST", help="Read only this agent's own memory.")
@click.option("--limit", type=click.IntRange(min=1), default=8, show_default=True, help="How many statements to list.")
def command(project: str, hosts: tuple[str, ...], limit: int) -> None:
    """Tell an agent at start-up which of its notes are stale. Made for Claude Code's SessionStart hook.

    It prints nothing when all is well, and exits with 0 whatever happens, so that it never gets in a session's way.
    Native memory is read only where `stilltrue memory allow` has allowed it.
    """
    try:
        _print_briefing(project, hosts, limit)
    except StilltrueError as error:
        print_error(error.code, error.message)
    except Exception as error:
        print_error("system_error" if isinstance(error, OSError) else "internal_error", repr(error))


def _print_briefing(project: str, hosts: tuple[str, ...], limit: int) -> None:
    briefing = brief(project, hosts)
    for notice in briefing.notices:
        print_notice(notice)
    if count := len(briefing.report.alarms):
        print_text(f"Stilltrue found {plural(count, 'stale statement')} in your notes on this project:")
        print_text("\n".join(briefing.stale_lines(limit)))
        print_text("Do not rely on these. Correct or remove those lines in your notes.")
    if lines := briefing.stale_memory_lines(limit):
        print_text("\n".join(lines))
