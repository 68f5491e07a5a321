"""Measure Stilltrue beside docrot. Each row prints medians, the peak memory of any one process, and its target."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import checks, scale
from benchmarks.bench import Bench, NotMeasured
from benchmarks.measuring import CommandFailed, count_cpu_time
from stilltrue.system import usable_cores

ROWS = {
    "small": checks.small,
    "cold": checks.cold,
    "unchanged": checks.unchanged,
    "hook": checks.hook,
    "edit": checks.edit,
    "since": checks.since,
    "mcp": checks.mcp,
}
# These run only when they are named. The subjects are modules of their own; most need servers, Chromium or a model.
OTHER_ROWS = {"scale": scale.growth, "hostile": scale.hostile}
SUBJECTS = ("cancel", "faults", "findings", "fleet", "inbox", "listing", "memory", "polling", "semantic", "studio")


def _arguments() -> argparse.Namespace:
    rows = "\n".join(f"  {name:<12} {row.__doc__}" for name, row in (ROWS | OTHER_ROWS).items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"rows:\n{rows}\n\nOnly when named: {', '.join([*OTHER_ROWS, *SUBJECTS])}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", default=list(ROWS))
    clones = "FOLDER/small and FOLDER/large hold clones, bare or not, each as NAME or NAME/repo. They are not changed."
    add("--repositories", type=_path, metavar="FOLDER", help=clones)
    add("--only", action="append", default=[], metavar="TEXT", help="only the clones with this in their name")
    add("--runs", type=int, default=3, metavar="N", help="how many times a warm check runs (default: 3)")
    add("--cold-runs", type=int, default=1, metavar="N", help="how many times a cold check runs (default: 1)")
    add("--cpu", action="store_true", help="count the CPU time of commands, not the clock (Linux; not for `mcp`)")
    add("--downloads", type=_path, default=Path(__file__).parents[1] / ".benchmarks", help="where docrot is installed")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.rows) - {*ROWS, *OTHER_ROWS, *SUBJECTS}:
        parser.error(f"there is no row {min(unknown)!r}")
    return arguments


def _path(text: str) -> Path:
    return Path(text).resolve()


def main() -> None:
    arguments = _arguments()
    if arguments.cpu:
        count_cpu_time()
    status, load = 0, os.getloadavg()[0]
    print(f"{platform.platform()}, {usable_cores()} cores, Python {platform.python_version()}, load {load:.1f}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        bench = Bench(
            scratch, arguments.downloads, arguments.runs, arguments.cold_runs, arguments.repositories, arguments.only
        )
        for row in arguments.rows:
            started, measure = time.monotonic(), (ROWS | OTHER_ROWS).get(row)
            print(f"\n{row}" + (f": {measure.__doc__}" if measure else ""), flush=True)
            try:
                if measure:
                    measure(bench)
                else:
                    subprocess.run([sys.executable, "-m", f"benchmarks.{row}"], check=True)
            except NotMeasured as reason:
                print(f"  not measured: {reason}")
            except (CommandFailed, subprocess.CalledProcessError) as error:
                print(f"  FAILED: {error}")
                status = 1
            print(f"  ({time.monotonic() - started:.0f} s)")
    sys.exit(status)


if __name__ == "__main__":
    main()
