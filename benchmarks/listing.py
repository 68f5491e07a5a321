"""Listing 10,000 documents of native memory, against `find` with a `stat` of each."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from pathlib import Path

from cli.root import run
from hosts.keys import claude_key

DOCUMENTS = 10_000
RUNS = 11
TARGET = 3.0
YEAR = 365 * 86_400


def make_home(home: Path, projects: int) -> None:
    ages = random.Random(0)
    for number in range(projects):
        project = home / "code" / f"project-{number}"
        (project / ".git").mkdir(parents=True)
        store = home / ".claude/projects" / claude_key(str(project)) / "memory"
        store.mkdir(parents=True)
        for index in range(DOCUMENTS // projects):
            note = store / f"topic-{index}.md"
            note.write_text(f"Note {index}\n")
            os.utime(note, (written := time.time() - ages.uniform(0, YEAR), written))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(home: Path) -> None:
    """The whole command runs, from its arguments to its last byte of JSON, in a process that has started already."""

    def listing() -> None:
        with (home / "listing.json").open("w") as output, redirect_stdout(output):
            assert run(["memory", "list", "--format", "json"]) == 0

    def find(*action: str) -> Callable[[], object]:
        command = ["find", str(home / ".claude"), "-type", "f", "-name", "*.md", *action]
        return lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    linux = sys.platform == "linux"
    work = {
        "memory list": listing,
        "find -exec stat": find("-exec", "stat", *(("-c", "%n %s %Y") if linux else ("-f", "%N %z %m")), "{}", "+"),
        "find -printf" if linux else "find -ls": find("-printf", "%p %s %T@\n") if linux else find("-ls"),
    }
    listing()
    assert (home / "listing.json").read_text().count('"nativeIdentity"') == DOCUMENTS
    runs = [[seconds(each) for each in work.values()] for _ in range(RUNS)]
    ours, *theirs = map(statistics.median, zip(*runs, strict=True))
    for name, time_taken in zip(list(work)[1:], theirs, strict=True):
        figures = f"{ours * 1000:.0f} ms against {time_taken * 1000:.0f} ms for {name}"
        print(f"  {figures}: {ours / time_taken:.1f}x (target: at most {TARGET:.0f}x)")


def main() -> None:
    path = os.environ["PATH"]
    for projects in (1, 100):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            home = Path(folder).resolve()
            os.environ.clear()
            os.environ.update(HOME=str(home), PATH=path)
            make_home(home, projects)
            print(f"{DOCUMENTS:,} documents in {projects} project(s)")
            measure(home)


if __name__ == "__main__":
    main()
