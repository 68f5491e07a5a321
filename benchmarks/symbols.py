"""`stilltrue symbols` against a bare parse of the same files, and against two other tools."""

import gc
import os
import time
from functools import partial
from pathlib import Path

from tree_sitter import Parser

from analysis.languages.extract import extract_facts, load_grammar
from analysis.languages.registry import language_of
from analysis.repository.roles import Role, role_of
from benchmarks.bench import Bench
from benchmarks.measuring import STILLTRUE, Figure, in_turns, report, run
from benchmarks.repositories import commit_an_edit, generate, git
from benchmarks.serving import register, seconds_for_job, serving
from stilltrue.system import usable_cores
from worker.child.main import GC_THRESHOLDS

Sources = list[tuple[str, bytes]]


def _sources(tree: Path) -> Sources:
    paths = [path for path in git(tree, "ls-files", "-z").split("\0") if role_of(path) is Role.SOURCE]
    return [(language_of(path), (tree / path).read_bytes()) for path in paths if (tree / path).is_file()]


def _cold_symbols(repository: Path) -> float:
    return run(STILLTRUE, "symbols", f"{repository}@HEAD", "--format", "json", statuses=(0, 3))


def _extraction_and_parse(sources: Sources) -> tuple[Figure, Figure]:
    """Processor time, in turns for each file, so that both meet the same load."""
    gc.set_threshold(*GC_THRESHOLDS)  # as in a parser's process
    extracting = parsing = 0.0
    for language, content in sources:
        started = time.process_time()
        Parser(load_grammar(language)).parse(content)
        parsed = time.process_time()
        extract_facts(language, content, outline_only=True)
        parsing += parsed - started
        extracting += time.process_time() - parsed
    return Figure(extracting), Figure(parsing)


def _bare_parse(sources: Sources) -> float:
    """On every core, with the files already in memory."""
    by_size, cores = sorted(sources, key=lambda source: len(source[1])), usable_cores()
    started = time.perf_counter()
    children = []
    for core in range(cores):
        if not (child := os.fork()):
            for language, content in by_size[core::cores]:
                Parser(load_grammar(language)).parse(content)
            os._exit(0)
        children.append(child)
    for child in children:
        os.waitpid(child, 0)
    return time.perf_counter() - started


def cold(bench: Bench) -> None:
    """Cold symbols, less the same on one file, against a bare parse on the same cores."""
    tiny = generate(bench.folder() / "tiny", files=1, commits=1, claims=0)
    for tree in bench.trees:
        sources = _sources(tree)
        report(f"{tree.name}: extraction alone, on one core", *_extraction_and_parse(sources), within=1.5)
        sides = partial(_cold_symbols, tree), partial(_cold_symbols, tiny), partial(_bare_parse, sources)
        whole, start_up, bare = in_turns(bench.runs, *sides)
        label = f"{tree.name}: {len(sources)} files, {sum(len(content) for _, content in sources) / 1e6:.1f} MB"
        report(label, Figure(whole.seconds - start_up.seconds, whole.peak_mb), Figure(bare.seconds), within=1.5)


def graph(bench: Bench) -> None:
    """Cold symbols on Django, whole process, against code-review-graph, which runs once and also finds calls."""
    django = bench.trees[0]
    build = ("build", "--skip-postprocess", "--repo", django, "--data-dir", bench.folder())
    (theirs,) = in_turns(1, partial(run, bench.peer("code-review-graph"), *build, statuses=(0,)))
    report(django.name, *in_turns(bench.runs, partial(_cold_symbols, django)), theirs, faster=15)


def next_commit(bench: Bench) -> None:
    """Symbols at the next commit, from the Python client through a running server, against ast-grep."""
    outline, home = (bench.peer("ast-grep"), "outline", "--items", "structure", "--json=stream"), bench.folder()
    with serving(home) as client:

        def after_a_commit(tree: Path, project_id: str) -> float:
            commit_an_edit(tree)
            return seconds_for_job(client, kind="symbols", projects=[{"projectId": project_id}])

        for tree in bench.trees:
            ours = partial(after_a_commit, tree, register(home, tree))
            ours()
            figure, theirs = in_turns(bench.runs, ours, partial(run, *outline, tree, statuses=(0,)))
            # The server's processes are there during ast-grep's turn too, so its memory cannot be told.
            report(tree.name, figure, Figure(theirs.seconds), faster=2)
