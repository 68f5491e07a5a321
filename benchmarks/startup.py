"""What quick commands cost, against importing only the libraries that each one needs."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 11
TARGET = 1.5
_STORE = "import click, msgspec, sqlalchemy.dialects.sqlite, sqlite3; from pydantic import BaseModel, Field"
LIBRARIES = {
    "--help": "import click",
    "memory list": _STORE,
    "job list": _STORE,
    "recall settings": _STORE,
}


def seconds(command: list[str], home: str) -> float:
    environment = {"PATH": os.environ["PATH"], "HOME": home, "STILLTRUE_HOME": home}
    started = time.perf_counter()
    subprocess.run(command, env=environment, cwd=home, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    launcher = str(Path(sys.executable).with_name("stilltrue"))
    with tempfile.TemporaryDirectory() as home:
        for arguments, imports in LIBRARIES.items():
            pair = ([launcher, *arguments.split()], [sys.executable, "-c", imports])
            # In turns, so that both meet the same load. The first turn makes the database and is dropped.
            turns = [[seconds(command, home) for command in pair] for _ in range(RUNS + 1)][1:]
            ours, floor = (statistics.median(times) for times in zip(*turns, strict=True))
            figures = f"{ours * 1000:4.0f} ms, libraries {floor * 1000:4.0f} ms: {ours / floor:.2f}x"
            print(f"{arguments:<16} {figures} (target {TARGET}x)")


if __name__ == "__main__":
    main()
