"""The table of commands, and the one place where errors become exit statuses."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from cli.output import Exit, print_error
from stilltrue import __version__
from stilltrue.errors import StilltrueError

# The summaries are kept here so that `--help` imports no command.
SECTIONS = {
    "Start here": {
        "init": "Set up your agents, and if you like your commits, to check notes.",
        "check": "Check notes against the code that they describe.",
        "fix": "Bring stale notes up to date, as a patch or with --write.",
        "dismiss": "Mark a finding as still true.",
        "baseline": "Accept today's findings, so that only new ones fail.",
        "demo": "Run a real check on two small example repositories.",
    },
    "Run by agents": {
        "hook": "Tell an agent which of its notes are stale, at the start and after edits.",
        "mcp": "Serve checks and memory to an agent over stdio.",
    },
    "Artifacts": {
        "diff": "Show what changed between two artifacts.",
        "verify": "Re-check an artifact's evidence against git.",
        "symbols": "List the definitions in projects.",
    },
    "Memory": {
        "memory": "List, search and read the memory that agents keep.",
        "inbox": "Review stale statements and candidates worth keeping.",
        "item": "Manage reviewed memory.",
        "recall": "Search memory, each hit with its latest verdict.",
        "learn": "Record a decision.",
        "why": "Show the decision behind a task.",
    },
    "Operate": {
        "project": "Register, list and remove projects.",
        "job": "List, watch, cancel and download jobs.",
        "serve": "Run the HTTP API and Studio.",
        "worker": "Run a fleet worker.",
        "workspace": "Manage workspaces.",
        "user": "Manage users and their roles.",
        "token": "Issue and revoke bearer tokens.",
        "storage": "Show the disk space in use, and free it.",
        "doctor": "Check that the store is usable.",
    },
}
# Any other command is `command` in the module of its own name.
_SHARED_MODULES = {"workspace": "admin", "user": "admin", "token": "admin"}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in SECTIONS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = import_module(f"cli.commands.{_SHARED_MODULES.get(cmd_name, cmd_name)}")
        command: click.Command = getattr(module, cmd_name if cmd_name in _SHARED_MODULES else "command")
        command.name = cmd_name
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.exceptions.NoSuchCommand:  # click suggests only among the commands that are loaded
            raise click.exceptions.NoSuchCommand(args[0], possibilities=self.list_commands(ctx), ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="stilltrue")
def root() -> None:
    """Check the notes that coding agents keep against pinned git revisions."""


def run(arguments: Sequence[str]) -> int:
    """Status 1 always means a finding, so nothing else may end with it: not a crash, Ctrl-C or a closed pipe."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _invoke(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would complain
        return Exit.BROKEN_PIPE
    except (KeyboardInterrupt, click.Abort):
        return Exit.INTERRUPTED
    except click.ClickException as error:
        error.show()
    except StilltrueError as error:
        print_error(error.code, error.message)
    except OSError as error:
        print_error("system_error", str(error))
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
    else:
        return status
    return Exit.COULD_NOT_RUN


def _invoke(arguments: Sequence[str]) -> int:
    try:
        if "_STILLTRUE_COMPLETE" in os.environ:
            root.main(prog_name="stilltrue")
        with root.make_context("stilltrue", list(arguments)) as context:
            root.invoke(context)
    except click.exceptions.Exit as early:
        return early.exit_code
    return Exit.OK
