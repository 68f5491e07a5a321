"""How much the store grows by many checks of one-line edits: python -m benchmarks.storage [CHECKS [RESULT_KB]]

The repository has 300 modules, 200 branches, a note with 600 claims, and 30 untracked files of results, by default of
1 MB each. The edits go in turn to a module of 100 KB, to one of the others, and to the top of the note, which moves
every finding.
"""

import io
import json
import os
import random
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path

from cli import root
from tests.support.repos import Repo

MODULES, BRANCHES = 300, 200

_chance = random.Random(0)


def make_repository(folder: Path, result_kb: int) -> Repo:
    repo = Repo(folder)
    files = {f"app/m{n}.py": f"def func_{n}():\n    return {n}\n" for n in range(MODULES)}
    files["app/m0.py"] += "".join(f"# {_chance.randbytes(24).hex()}\n" for _ in range(2000))
    repo.commit(files | {"CLAUDE.md": "".join(f"- `func_{n}()` is in `app/m{n}.py`.\n" for n in range(MODULES))})
    for number in range(BRANCHES):
        repo.git("branch", f"topic/{number}-{_chance.randbytes(6).hex()}")
    results = (json.dumps([_chance.randbytes(16).hex() for _ in range(28 * result_kb)]) for _ in range(30))
    repo.write({f"results/{number}.json": text for number, text in enumerate(results)})
    return repo


def run(*arguments: str) -> str:
    """In this process, which keeps the analyst warm."""
    with redirect_stdout(io.TextIOWrapper(printed := io.BytesIO(), write_through=True)):
        assert root.run(arguments) == 0
        return printed.getvalue().decode()


def report(label: str, *arguments: str) -> None:
    print(label, json.dumps(json.loads(run("storage", *arguments, "--format", "json"))), flush=True)


def main(checks: int = 500, result_kb: int = 1000) -> None:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in [name for name in os.environ if name.startswith("STILLTRUE_")]:
            del os.environ[name]
        os.environ |= {"HOME": scratch, "STILLTRUE_HOME": str(Path(scratch, "home"))}
        repo = make_repository(Path(scratch, "shop"), result_kb)
        os.chdir(repo.path)
        run("check")
        report("first check:")
        for number in range(1, checks + 1):
            path = repo.path / ("app/m0.py", f"app/m{number % MODULES}.py", "CLAUDE.md")[number % 3]
            path.write_text(f"# {_chance.randbytes(12).hex()}\n{path.read_text()}")
            run("check")
            if number % 50 == 0 or number == checks:
                report(f"{number} more:")
        report("freed:", "free", "--older-than", "0")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
