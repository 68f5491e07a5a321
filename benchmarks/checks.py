"""`stilltrue check` and the hook on real repositories, through the command line and with their usual notes."""

import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from analysis.repository.roles import Role, role_of
from benchmarks import repositories
from benchmarks.bench import Bench
from benchmarks.measuring import STILLTRUE, CommandFailed, Figure, environment, in_turns, report, run, seconds_of, total
from benchmarks.repositories import Checkout, commit_an_edit, git

_MAX_CACHE_MB = 200
_COMMITS_OF_A_PULL_REQUEST = 3


class _Checked(NamedTuple):
    """A repository after its cold check. `cited` counts the findings that point at each file."""

    checkout: Checkout
    home: Path
    cold: Figure
    docrot: Figure
    claims: int
    cited: Counter[str]

    def check(self, *options: str, **how) -> float:
        return run(STILLTRUE, "check", *options, cwd=self.checkout.path, home=self.home, **how)

    def sources(self) -> list[str]:
        """The most cited first."""
        folder = self.checkout.path
        paths = [path for path in git(folder, "ls-files", "-z").split("\0") if role_of(path) is Role.SOURCE]
        plain = (path for path in paths if (folder / path).is_file() and not (folder / path).is_symlink())
        return sorted(plain, key=lambda path: -self.cited[path])


_checked: dict[Path, _Checked] = {}


def _docrot(bench: Bench, checkout: Checkout) -> Callable[[], float]:
    return partial(run, bench.docrot, "check", *checkout.notes, cwd=checkout.path, statuses=(0, 1, 2))


def _large(bench: Bench) -> Iterable[_Checked]:
    """Several rows start from the cold check, which is made once."""
    for checkout in bench.large:
        if checkout.path not in _checked:
            homes = []

            def check_cold(folder=checkout.path, homes=homes) -> float:
                homes.append(bench.folder())
                return run(STILLTRUE, "check", cwd=folder, home=homes[-1])

            (ours,), (theirs,) = in_turns(bench.cold_runs, check_cold), in_turns(bench.runs, _docrot(bench, checkout))
            with (bench.folder() / "artifact.json").open("w+b") as artifact:
                run(STILLTRUE, "check", "--format", "json", cwd=checkout.path, home=homes[-1], output=artifact)
                findings = json.loads(Path(artifact.name).read_bytes())["findings"]
            cited = Counter(each["path"] for one in findings for each in (*one["evidence"], *one.get("locations", ())))
            _checked[checkout.path] = _Checked(checkout, homes[-1], ours, theirs, len(findings), cited)
        yield _checked[checkout.path]


def _compare(rows: Iterable[tuple[str, Figure, Figure]], **target: float) -> None:
    figures = []
    for label, ours, other in rows:
        report(label, ours, other)
        figures.append((ours, other))
    report(f"all {len(figures)}, summed", *map(total, zip(*figures, strict=True)), **target)


def _label(each: _Checked) -> str:
    return f"{each.checkout.path.name} ({each.claims:,} claims)"


def small(bench: Bench) -> None:
    """A cold check of each small or mid-sized repository, with an empty home, against docrot."""

    def both(checkout: Checkout) -> list[Figure]:
        return in_turns(bench.cold_runs, partial(run, STILLTRUE, "check", cwd=checkout.path), _docrot(bench, checkout))

    _compare(((checkout.path.name, *both(checkout)) for checkout in bench.small), faster=2)


def cold(bench: Bench) -> None:
    """A cold check of each large repository, against docrot, and the cache that it leaves."""
    _compare(((_label(each), each.cold, each.docrot) for each in _large(bench)), within=2)
    size = sum(file.stat().st_size for each in _large(bench) for file in (each.home / "cache").rglob("*")) / 1e6
    print(f"  their caches hold {size:.0f} MB (target: {_MAX_CACHE_MB} MB)")


def unchanged(bench: Bench) -> None:
    """The same check again, with nothing changed, against docrot."""

    def again(each: _Checked) -> Figure:
        each.check()  # another row may have changed the repository
        return in_turns(bench.runs, each.check)[0]

    _compare(((_label(each), again(each), each.docrot) for each in _large(bench)), faster=5)


def hook(bench: Bench) -> None:
    """Claude Code's hook after an edit to a source file that no note cites, against a check with nothing changed."""

    def both(each: _Checked) -> tuple[Figure, Figure]:
        folder, file = each.checkout.path, each.checkout.path / each.sources()[-1]

        def fire(name: str, **fields: object) -> float:
            event = json.dumps({"hook_event_name": name, "session_id": "benchmark", "cwd": str(folder), **fields})
            return run(STILLTRUE, "hook", "--host", "claude", cwd=folder, home=each.home, given=event.encode())

        def after_an_edit() -> float:
            repositories.edit(file)
            return fire("PostToolUse", tool_name="Edit", tool_input={"file_path": str(file)})

        each.check()
        (unedited,), original = in_turns(bench.runs, each.check), file.read_bytes()
        fire("SessionStart", source="startup")
        (edited,) = in_turns(bench.runs, after_an_edit)
        file.write_bytes(original)
        return edited, unedited

    _compare(((_label(each), *both(each)) for each in _large(bench)), within=1.5)


def edit(bench: Bench) -> None:
    """A check after a commit to the source file that is cited most, against docrot."""

    def after_a_commit(each: _Checked) -> float:
        commit_an_edit(each.checkout.path, each.sources()[0])
        return each.check()

    rows = ((each, *in_turns(bench.cold_runs, partial(after_a_commit, each))) for each in _large(bench))
    _compare(((_label(each), ours, each.docrot) for each, ours in rows), faster=2)


def since(bench: Bench) -> None:
    """A cold `check --since` of the last three commits of each large repository, against the whole cold check."""

    def narrowed(each: _Checked) -> Figure:
        base = f"{each.checkout.commit}~{_COMMITS_OF_A_PULL_REQUEST}"
        return in_turns(bench.cold_runs, partial(run, STILLTRUE, "check", "--since", base, cwd=each.checkout.path))[0]

    _compare(((_label(each), narrowed(each), each.cold) for each in _large(bench)), faster=2)


def mcp(bench: Bench) -> None:
    """From starting `stilltrue mcp` to its answer to `initialize`, against importing the MCP library."""
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client})
    home, pipe = bench.folder(), subprocess.PIPE

    def initialize() -> float:
        started = time.perf_counter()
        with subprocess.Popen([STILLTRUE, "mcp"], stdin=pipe, stdout=pipe, cwd=home, env=environment(home)) as server:
            server.stdin.write(f"{request}\n".encode())
            server.stdin.flush()
            if b"serverInfo" not in server.stdout.readline():
                raise CommandFailed("`stilltrue mcp` did not answer")
            return time.perf_counter() - started

    library = partial(seconds_of, partial(run, sys.executable, "-c", "import mcp.server.mcpserver"))
    report("initialize", *in_turns(bench.runs, initialize, library), within=1.5)
