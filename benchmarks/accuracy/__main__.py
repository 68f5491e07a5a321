"""Measure how often verdicts are right, or prepare labels for a new round."""

import argparse
import json
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

from benchmarks.accuracy.checking import Checker
from benchmarks.accuracy.clones import Clones
from benchmarks.accuracy.labels import Label, Repository, Unusable, find_sets, read_labels, write_labels
from benchmarks.accuracy.measuring import measure, report
from benchmarks.accuracy.mining import mine
from benchmarks.accuracy.scoring import Score
from benchmarks.accuracy.worksheets import Row, draw, take

Result = TypeVar("Result")

_PROJECT = Path(__file__).resolve().parents[2]
_PARTIAL = 3


class Run:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        cache = platformdirs.user_cache_path("stilltrue-accuracy")
        self.clones = Clones(options.clones or cache, may_fetch=options.clones is None)
        self.left_out: list[str] = []

    def measure(self) -> None:
        sets = {name: read_labels(path) for name, path in find_sets(self.options.set or [""]).items()}
        checker = Checker.of(self.options.command)
        totals = {name: Score() for name in sets}
        repos = (label.repo for labels in sets.values() for label in labels)
        for scores in self._each(repos, lambda repo: measure(repo, sets, self.clones, checker)):
            for name, score in scores.items():
                totals[name].add(score)
                if self.options.verbose and score.mistakes:
                    print(*score.mistakes, sep="\n", flush=True)
        print(*report(totals), sep="\n\n")

    def draw(self) -> None:
        checker = Checker.of(self.options.command, of_docs=self.options.docs)
        self._write_worksheet(lambda repo: draw(repo, self.clones, checker, self.options.seed, self.options.most))

    def mine(self) -> None:
        self._write_worksheet(lambda repo: mine(repo, self.clones, self.options.seed, self.options.most))

    def take(self) -> None:
        into: Path = self.options.into
        labels: list[Label] = []
        for path in self.options.worksheets:
            for number, line in enumerate(path.read_bytes().splitlines(), 1):
                try:
                    row = json.loads(line) if line.strip() else {}
                    if row.get("label") or row.get("is") == "passage":
                        labels.append(take(row, self.clones.open(msgspec.convert(row["repo"], Repository))))
                except (Unusable, KeyError, ValueError, msgspec.ValidationError) as error:
                    raise Unusable(f"{path}:{number} cannot be taken: {error!r}") from error
        write_labels(into, labels)
        print(f"Wrote {len(set(labels))} labels from {len({label.repo for label in labels})} repositories to {into}.")

    def _write_worksheet(self, rows_of: Callable[[str], list[Row]]) -> None:
        path: Path = self.options.worksheet
        if path.resolve().is_relative_to(_PROJECT):
            raise Unusable("A worksheet holds other people's text. Write it outside this project.")
        repos = msgspec.convert(self.options.repositories.read_text(encoding="utf-8-sig").split(), list[Repository])
        count = 0
        with path.open("x", encoding="utf-8") as worksheet:
            for rows in self._each(repos, rows_of):
                worksheet.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
                worksheet.flush()
                count += len(rows)
        print(f"Wrote {count} rows to {path}.")

    def _each(self, repos: Iterable[str], work: Callable[[str], Result]) -> Iterator[Result]:
        """A repository that has left GitHub, or whose check fails, is named and does not stop the others."""
        chosen = sorted({repo for repo in repos if any(part in repo for part in self.options.repo or [""])})
        if not chosen:
            raise Unusable("No repository was chosen.")
        pool = ThreadPoolExecutor(max(self.options.jobs, 1))
        try:
            for repo, future in [(repo, pool.submit(work, repo)) for repo in chosen]:
                try:
                    yield future.result()
                except Unusable as error:
                    self.left_out.append(repo)
                    print(f"Left out {repo}: {error}", file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    tasks = parser.add_subparsers(required=True)

    def task(run: Callable[[Run], None], summary: str) -> argparse.ArgumentParser:
        added = tasks.add_parser(run.__name__, help=summary, description=summary)
        added.set_defaults(run=run)
        added.add_argument("--clones", type=Path, help="has OWNER+NAME or OWNER+NAME/repo; default: clone from GitHub")
        return added

    measuring = task(Run.measure, "Print the figures. This is the default.")
    measuring.add_argument("--set", action="append", help="a file, a folder, or the start of bundled sets' names")
    measuring.add_argument("--verbose", action="store_true", help="show every miss, false alarm and wrong fix")
    drawing = task(Run.draw, "Write a worksheet of alarms, drawn at random at each repository's HEAD.")
    drawing.add_argument("--docs", action="store_true", help="from the README and the docs, in place of the notes")
    mining = task(Run.mine, "Write a worksheet of one-word edits that maintainers made to their notes.")
    taking = task(Run.take, "Make a set of the labelled rows of worksheets.")
    taking.add_argument("worksheets", type=Path, nargs="+")
    taking.add_argument("--into", type=Path, required=True, help="the set's file, which is replaced")
    for each, most in ((drawing, 4), (mining, 10)):
        each.add_argument("repositories", type=Path, help="a file with one OWNER/NAME on each line")
        each.add_argument("worksheet", type=Path, help="a new file, outside this project")
        each.add_argument("--seed", type=int, default=0)
        each.add_argument("--most", type=int, default=most, help="rows for each repository (default: %(default)s)")
    for each in (measuring, drawing, mining):
        each.add_argument("--repo", action="append", help="only repositories with this in their name")
        each.add_argument("--jobs", type=int, default=1, help="repositories to work on at once")
    for each in (measuring, drawing):
        each.add_argument("--command", default=shlex.join([sys.executable, "-m", "stilltrue"]), help="what to measure")
    return parser


def main(arguments: Sequence[str]) -> int:
    if not arguments or (arguments[0].startswith("--") and arguments[0] != "--help"):
        arguments = ["measure", *arguments]
    run = Run(_parser().parse_args(arguments))
    try:
        run.options.run(run)
    except (Unusable, OSError, msgspec.ValidationError) as error:
        print(error, file=sys.stderr)
        return 2
    if run.left_out:
        print(f"This leaves out {', '.join(run.left_out)}.")
    return _PARTIAL if run.left_out else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
