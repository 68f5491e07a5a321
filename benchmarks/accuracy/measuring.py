"""Check a repository at each of its labelled commits, and print the figures."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.accuracy.checking import Checker
from benchmarks.accuracy.clones import Clones, Scratch
from benchmarks.accuracy.labels import Correction, Label
from benchmarks.accuracy.scoring import Score, score_note

_FIGURES = {
    "found": ("Stale statements found, in whole passages", "70%"),
    "caught": ("Maintainers' own corrections caught", "75%"),
    "vouched": ("Stale statements that got `holds`", "at most 3%"),
    "confirmed": ("True statements that got `holds`", "75%"),
    "errors": ("Errors that are right", "90%"),
    "alarms": ("All alarms that are right", "80%"),
    "now": ("`now` right, where `fix` would write it", "98%"),
}
_DEEDS = {
    "raised right": "Raises right",
    "raised wrong": "Raises wrong",
    "silenced right": "Silences right",
    "silenced wrong": "Silences wrong",
    "vouched": "Calls stale true",
}


def measure(repo: str, sets: Mapping[str, Sequence[Label]], clones: Clones, checker: Checker) -> dict[str, Score]:
    """The notes of one commit share a check. A corrected note needs its own, on a commit without the correction."""
    checks: defaultdict[tuple[str, str], defaultdict[tuple[str, str], list[Label]]]
    checks = defaultdict(lambda: defaultdict(list))
    for name, labels in sets.items():
        for label in labels:
            if label.repo == repo:
                checks[label.commit, label.note if isinstance(label, Correction) else ""][name, label.note].append(
                    label
                )
    clone = clones.open(repo, {commit for commit, _ in checks})
    scores = {name: Score() for name in sets}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch.of(clone, Path(folder, "code", repo.partition("/")[2]))
        for (labelled, corrected), groups in checks.items():
            commit = scratch.uncorrected(labelled, corrected) if corrected else labelled
            findings = checker.check(scratch, commit, Path(folder, "home"), sorted({note for _, note in groups}))
            for (name, note), group in groups.items():
                scores[name].add(score_note(scratch.lines(commit, note), group, findings.get(note, [])))
    return scores


def report(scores: Mapping[str, Score]) -> Iterator[str]:
    total = Score()
    for score in scores.values():
        total.add(score)
    columns = {**scores, "all": total} if len(scores) > 1 else scores

    def shares(figure: str) -> list[str]:
        return [_share(score.figures, figure) for score in columns.values()]

    rules = sorted({rule for rule, _ in total.rules})
    yield _table(["Rule", *_DEEDS.values()], [[rule, *(str(total.rules[rule, d]) for d in _DEEDS)] for rule in rules])
    if weights := sorted({name for name, _ in total.weights}):
        yield _table(["Weight", "Stale where it applies"], [[name, _share(total.weights, name)] for name in weights])
    kinds = sorted({figure for figure, _ in total.figures if figure.startswith("kind ")})
    details = [[kind.removeprefix("kind "), *shares(kind)] for kind in kinds]
    yield _table(["Stale ones found", *columns], [*details, ["outside passages", *shares("found singly")]])
    yield _table(["", *columns, "Target"], [[title, *shares(key), target] for key, (title, target) in _FIGURES.items()])
    if unjudged := total.figures["now unlabelled", True]:
        yield f"The last row counts all fixes of false alarms, but not {unjudged} of right ones with no labelled `now`."


def _share(counts: Counter[tuple[str, bool]], name: str) -> str:
    met = counts[name, True]
    whole = met + counts[name, False]
    return f"{met / whole:.0%} ({met}/{whole})" if whole else "-"


def _table(head: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    lines = [head, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
