"""The first code of a command. An analyst takes longer to load than the command line does, so it is started first."""

from collections.abc import Sequence
from contextlib import suppress

_ANALYSING_COMMANDS = ("check", "symbols", "hook", "fix", "baseline", "dismiss", "verify")


def launch(arguments: Sequence[str]) -> int:
    is_local_run = not any(each.startswith(("--server", "--help", "-h")) for each in arguments)
    if arguments and arguments[0] in _ANALYSING_COMMANDS and is_local_run:
        from worker.analysts import prestart

        with suppress(OSError):  # the command tries again, and reports it
            prestart()
    from cli.root import run

    return run(arguments)
