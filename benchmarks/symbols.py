"""`stilltrue symbols` against a bare parse of the same files, and against two other tools.

python -m benchmarks.symbols FOLDER... [--runs N]

A folder is any source tree, such as an unpacked Django wheel. Its source files are copied into a new repository.
A row whose peer is not on PATH is named and left out: `pip install ast-grep-cli code-review-graph`.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tree_sitter import Parser

from analysis.languages.extract import extract_facts, load_grammar
from benchmarks.definitions import source_files
from tests.support.servers import TOKEN, Server

Sources = list[tuple[str, bytes]]
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def commit(repository: Path) -> None:
    git = ["git", "-C", str(repository), "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in (["init", "-q"], ["add", "-f", "."], ["commit", "-qm", "Change"]):
        subprocess.run([*git, *arguments], check=True)


def make_repository(repository: Path, files: dict[Path, bytes]) -> Path:
    for path, content in files.items():
        (repository / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / path).write_bytes(content)
    commit(repository)
    return repository


def seconds(*command: str | Path, **environment: str) -> float:
    started = time.perf_counter()
    status = subprocess.run(command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if status.returncode not in (0, 3):
        raise SystemExit(status.stderr.decode())
    return time.perf_counter() - started


def symbols(repository: Path, home: str, *options: str) -> float:
    command = [sys.executable, "-m", "stilltrue", "symbols", f"{repository}@HEAD", "--format", "json", *options]
    return seconds(*command, STILLTRUE_HOME=home, STILLTRUE_TOKEN=TOKEN)


def cold_symbols(repository: Path) -> float:
    with tempfile.TemporaryDirectory() as home:
        return symbols(repository, home)


def extraction_and_parse(sources: Sources) -> tuple[float, float]:
    """Processor time, in turns for each file, so that both meet the same load."""
    extracting = parsing = 0.0
    for language, content in sources:
        started = time.process_time()
        Parser(load_grammar(language)).parse(content)
        parsed = time.process_time()
        extract_facts(language, content)
        parsing += parsed - started
        extracting += time.process_time() - parsed
    return extracting, parsing


def bare_parse(sources: Sources) -> float:
    """On every core, with the files already in memory."""
    by_size = sorted(sources, key=lambda source: len(source[1]))
    started = time.perf_counter()
    children = []
    for core in range(CORES):
        if not (child := os.fork()):
            for language, content in by_size[core::CORES]:
                Parser(load_grammar(language)).parse(content)
            os._exit(0)
        children.append(child)
    for child in children:
        os.waitpid(child, 0)
    return time.perf_counter() - started


def against_review_graph(repository: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as data:
        build = ["code-review-graph", "build", "--skip-postprocess", "--repo", str(repository), "--data-dir", data]
        return cold_symbols(repository), seconds(*build, HOME=data)


def at_next_commit(repository: Path, changed: Path, home: str, url: str) -> tuple[float, float]:
    changed.write_bytes(changed.read_bytes() + b"\n")
    commit(repository)
    outline = seconds("ast-grep", "outline", "--items", "structure", "--json=stream", repository)
    return symbols(repository, home, "--server", url), outline


def report(label: str, measure: Callable[[], tuple[float, float]], runs: int, target: float) -> None:
    ours, theirs = map(statistics.median, zip(*(measure() for _ in range(runs)), strict=True))
    print(f"  {label:<52} {ours:6.2f} s / {theirs:6.2f} s = {ours / theirs:5.2f} (target: at most {target:.2f})")


def has_peer(name: str) -> bool:
    if not shutil.which(name):
        print(f"  not measured: {name} is not on PATH")
    return bool(shutil.which(name))


def measure_folder(folder: Path, scratch: Path, runs: int) -> None:
    paths = [(language, path) for language, found in source_files(folder).items() for path in found]
    files = {path.relative_to(folder): path.read_bytes() for _, path in paths}
    sources = [(language, files[path.relative_to(folder)]) for language, path in paths]
    repository = make_repository(scratch / "whole", files)
    tiny = make_repository(scratch / "tiny", {Path("one.json"): b"{}"})
    print(f"{folder.name}: {len(files)} files, {sum(map(len, files.values())) / 1e6:.1f} MB, {CORES} cores")

    report("extraction alone / bare parse, one core", partial(extraction_and_parse, sources), runs, 1.5)
    report(
        "cold symbols, start-up aside / bare parse",
        lambda: (cold_symbols(repository) - cold_symbols(tiny), bare_parse(sources)),
        runs,
        1.5,
    )
    if has_peer("code-review-graph"):
        report("cold symbols / code-review-graph", partial(against_review_graph, repository), runs, 1 / 15)
    if has_peer("ast-grep"):
        home = str(scratch / "home")
        symbols(repository, home)  # registers the project in the home that the server shares, and fills the cache
        with Server(STILLTRUE_HOME=home) as server:
            measure = partial(at_next_commit, repository, repository / next(iter(files)), home, server.url)
            measure()
            report("symbols at the next commit, by a server / ast-grep", measure, runs, 1 / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    for folder in arguments.folders:
        with tempfile.TemporaryDirectory() as scratch:
            measure_folder(folder, Path(scratch), arguments.runs)


if __name__ == "__main__":
    main()
