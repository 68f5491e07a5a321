"""What quick commands cost."""

import sys
from functools import partial

from benchmarks.bench import Bench
from benchmarks.measuring import STILLTRUE, in_turns, report, run
from benchmarks.repositories import generate

_STORE = "import click, msgspec, sqlalchemy.dialects.sqlite, sqlite3; from pydantic import BaseModel, Field"
_LIBRARIES = {"--help": "import click", "memory list": _STORE, "job list": _STORE, "recall settings": _STORE}


def quick_commands(bench: Bench) -> None:
    """Quick commands, against importing only the libraries that each one needs."""
    home, runs = bench.folder(), 3 * bench.runs
    for arguments, imports in _LIBRARIES.items():
        ours = partial(run, STILLTRUE, *arguments.split(), home=home, statuses=(0,))
        ours()  # makes the database
        report(arguments, *in_turns(runs, ours, partial(run, sys.executable, "-c", imports)), within=1.5)
    tiny = generate(bench.folder() / "tiny", files=1, commits=1, claims=1)
    print("  a cold check of one claim in one file:", *in_turns(runs, partial(run, STILLTRUE, "check", tiny)))
