"""Measure Stilltrue beside its peers. Each row prints medians, the peak memory of any one process, and its target."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import checks, scale, startup, symbols, width
from benchmarks.bench import Bench, NotMeasured
from benchmarks.measuring import CommandFailed
from stilltrue.system import usable_cores

ROWS = {
    "cold": checks.cold,
    "drift": checks.drift,
    "one-job": checks.one_job,
    "recheck": checks.recheck,
    "symbols": symbols.cold,
    "graph": symbols.graph,
    "next-commit": symbols.next_commit,
    "startup": startup.quick_commands,
    "scale": scale.growth,
    "history": scale.history,
    "hostile": scale.hostile,
}
# These run only when they are named. The subjects are modules of their own; most need servers, Chromium or a model.
OTHER_ROWS = {"width": width.width}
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
    add("--repositories", type=_path, metavar="FOLDER", help="clones, bare or not, each as NAME or NAME/repo")
    add(
        "--list",
        type=_path,
        metavar="JSON",
        help='[{"repo": "OWNER/NAME", "commit": ..., "notes": [...]}], in OWNER+NAME',
    )
    add("--source", type=_path, action="append", default=[], metavar="PATH", help="a tree for symbols besides Django")
    add("--runs", type=int, default=3, metavar="N", help="how many times each side runs (default: 3)")
    add("--downloads", type=_path, default=Path(__file__).parents[1] / ".benchmarks", help="where peers are installed")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.rows) - {*ROWS, *OTHER_ROWS, *SUBJECTS}:
        parser.error(f"there is no row {min(unknown)!r}")
    return arguments


def _path(text: str) -> Path:
    return Path(text).resolve()


def main() -> None:
    arguments = _arguments()
    status, load = 0, os.getloadavg()[0]
    print(f"{platform.platform()}, {usable_cores()} cores, Python {platform.python_version()}, load {load:.1f}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        bench = Bench(
            scratch, arguments.downloads, arguments.runs, arguments.repositories, arguments.list, arguments.source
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
