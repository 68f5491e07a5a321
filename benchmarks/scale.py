"""How time and memory grow with each kind of input, and what inputs made to be slow cost."""

from functools import partial
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.findings import publish
from benchmarks.measuring import MAX_PEAK_MB, STILLTRUE, in_turns, report, run, seconds_of
from benchmarks.repositories import generate
from benchmarks.serving import serving
from service.context import local_context
from stilltrue.notes import MAX_NOTE_BYTES
from stilltrue.settings import Settings

_USUAL = {"files": 5000, "commits": 5000, "claims": 500}
_PROJECTS = 20
_FINDINGS = 5000
_MAX_GROWTH = 12


def _check(*repositories: Path | str, **options) -> float:
    return run(STILLTRUE, "check", *repositories, "--format", "json", **options)


def growth(bench: Bench) -> None:
    """A cold check with ten times the files, commits, claims or projects, and a download of ten times the findings."""
    usual = partial(_check, generate(bench.folder() / "usual", **_USUAL))
    grown = {name: generate(bench.folder() / name, **_USUAL | {name: 10 * size}) for name, size in _USUAL.items()}
    base, *figures = in_turns(bench.cold_runs, usual, *(partial(_check, each) for each in grown.values()))
    for (name, size), figure in zip(_USUAL.items(), figures, strict=True):
        report(f"{10 * size:,} {name} against {size:,}", figure, base, within=_MAX_GROWTH)

    projects = [generate(bench.folder() / f"p{n}", files=50, commits=20, claims=20) for n in range(10 * _PROJECTS)]
    figures = in_turns(bench.cold_runs, partial(_check, *projects), partial(_check, *projects[:_PROJECTS]))
    report(f"{len(projects)} projects against {_PROJECTS}", *figures, within=_MAX_GROWTH)

    home = bench.folder()
    with local_context(Settings(home=home)) as context:
        paths = [f"/v1/artifacts/{publish(context, count)}" for count in (10 * _FINDINGS, _FINDINGS)]
    with serving(home) as client:
        downloads = [partial(seconds_of, partial(client.request, "GET", path)) for path in paths]
        figures = in_turns(3 * bench.runs, *downloads)
    report(f"download of {10 * _FINDINGS:,} findings against {_FINDINGS:,}", *figures, within=_MAX_GROWTH)


def hostile(bench: Bench) -> None:
    """Notes and source files of 1 MiB that are made to be slow."""

    def repeated(text: str) -> str:
        return text * ((MAX_NOTE_BYTES - 100) // len(text))

    def naming(path: str, source: str) -> dict[str, str]:
        return {"CLAUDE.md": f"`wanted_name()` is in `{path}`.\n", path: source}

    cases = {
        "note of brackets": {"CLAUDE.md": repeated("[")},
        "note of brackets, in paragraphs": {"CLAUDE.md": repeated("[(" * 1000 + "\n\n")},
        "note of backticks": {"CLAUDE.md": repeated("` `` ")},
        "note of backticks, in paragraphs": {"CLAUDE.md": repeated("`a` ``" * 300 + "\n\n")},
        "note of one line": {"CLAUDE.md": repeated("see `handle_1_1` in app/a.py ")},
        "minified source": naming("app.js", "function wanted_name(){}" + repeated("var a=f(1,{b:2});")),
        "nested calls": naming("app.py", "def wanted_name(): pass\nx = " + "f(" * 340_000 + ")" * 340_000),
        "unclosed brackets": naming("app.js", "function wanted_name(){}\n" + repeated("[")),
    }
    for label, extra in cases.items():
        repository = generate(bench.folder() / "hostile", files=10, commits=2, claims=0, extra=extra)
        print(f"  {label:<52}", *in_turns(1, partial(_check, repository)), f"(target: {MAX_PEAK_MB} MB)", flush=True)
