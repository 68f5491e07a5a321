import shlex
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

import click

from cli.artifacts import print_report
from cli.checking import JobArguments
from cli.output import print_text
from fixtures import Commit, build_repository, demo_histories
from stilltrue.settings import Settings


@click.command()
def command() -> None:
    """Run a real check on two small repositories whose notes have gone stale.

    They are built once, in Stilltrue's own home, and are yours to play with. Delete their folder to start again.
    """
    folder = Settings.from_environment().home / "demo"
    histories = demo_histories()
    for name, history in histories.items():
        _build_once(folder / name, history)
    projects = " ".join(histories)
    print_text("Two small repositories have notes for their agents, and the code has moved on since.\n")
    print_text(f"$ cd {shlex.quote(str(folder))}\n$ stilltrue check {projects}\n")
    result = JobArguments(projects=[str(folder / name) for name in histories], no_memory=True).run()
    with chdir(folder):
        print_report(result, "text")
    suggestions = {
        f"stilltrue fix {projects}": "a patch for the notes; pipe it to `git apply`",
        f"stilltrue check {projects} -v": "every claim, those that hold too",
        "stilltrue check shop@HEAD~4": "the same note on the day it was written",
        "stilltrue serve": "this run in Studio, in your browser",
    }
    print_text("\nIn that folder, try:")
    for line, purpose in suggestions.items():
        print_text(f"  {line.ljust(max(map(len, suggestions)))}  # {purpose}")
    print_text("Then run `stilltrue check` in a repository of your own.")


def _build_once(folder: Path, history: list[Commit]) -> None:
    """Built aside and then moved, so that an interrupted or concurrent demo never leaves half a repository."""
    if folder.exists():
        return
    folder.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as aside:
        build_repository(Path(aside, folder.name), history)
        with suppress(OSError):  # another demo got there first
            Path(aside, folder.name).rename(folder)
