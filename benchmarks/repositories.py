"""Work trees to measure on: copies of real repositories, and generated ones of a chosen size."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from stilltrue.notes import USUAL_NOTES


class Checkout(NamedTuple):
    """A copy that may be changed. `notes` are relative to it."""

    path: Path
    commit: str
    notes: list[str]


def git(folder: Path, *arguments: str, stdin: bytes = b"", check: bool = True) -> str:
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
    variables = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", str(folder), *identity, *arguments]
    return os.fsdecode(
        subprocess.run(command, input=stdin, env=variables, capture_output=True, check=check).stdout
    ).strip()


def _is_repository(folder: Path) -> bool:
    return (folder / ".git").exists() or ((folder / "HEAD").is_file() and (folder / "objects").is_dir())


def _repository_in(folder: Path) -> Path | None:
    return next(filter(_is_repository, (folder, folder / "repo")), None)


def check_out_all(clones: Iterable[Path], into: Path) -> Iterator[Checkout]:
    """Those that have notes."""
    for clone in clones:
        if (repository := _repository_in(clone)) and (checkout := _check_out(repository, into / clone.name)).notes:
            yield checkout


def _check_out(repository: Path, into: Path) -> Checkout:
    """It borrows the repository's objects, and has its branches as a fresh clone would."""
    into.mkdir(parents=True)
    git(into, "init", "--initial-branch=main")
    common = Path(git(repository, "rev-parse", "--path-format=absolute", "--git-common-dir"))
    (into / ".git/objects/info/alternates").write_text(str(common / "objects"))
    if (common / "shallow").exists():
        (into / ".git/shallow").write_bytes((common / "shallow").read_bytes())
    branches = git(
        repository, "for-each-ref", "--format=%(objectname) refs/remotes/origin/%(refname:lstrip=2)", "refs/heads"
    )
    (into / ".git/packed-refs").write_text(f"{branches}\n" if branches else "")
    git(into, "update-ref", "HEAD", commit := git(repository, "rev-parse", "HEAD"))
    git(into, "read-tree", "HEAD")
    git(into, "checkout-index", "-afu", check=False)  # a mirror may lack its largest blobs
    git(into, "update-index", "-q", "--refresh", check=False)  # and then the index was left without the files' times
    usual = GitIgnoreSpec.from_lines(USUAL_NOTES).match_files(git(into, "ls-files", "-z").split("\0"))
    files = [note for note in usual if (into / note).is_file() and not (into / note).is_symlink()]
    return Checkout(into, commit, files)


def edit(file: Path) -> None:
    """Moves every line."""
    file.write_bytes(b"\n" + file.read_bytes())


def commit_an_edit(folder: Path, path: str) -> None:
    edit(folder / path)
    git(folder, "update-index", "--", path)
    tree = git(folder, "write-tree", "--missing-ok")
    git(folder, "update-ref", "HEAD", git(folder, "commit-tree", "-p", "HEAD", "-m", "Edit a file", tree))


def generate(folder: Path, *, files: int, commits: int, claims: int, extra: dict[str, str] | None = None) -> Path:
    """A bare repository. Each later commit edits one file, and `CLAUDE.md` is stale in up to one claim of five."""

    def path(number):
        return f"app/part{number // 2500}/area{number // 50 % 50}/module{number}.py"

    def source(number, version):
        verb = "serve" if version and number % 5 == 0 else "handle"
        body = f"    return sum(item.size * {number} for item in items if item.ready)\n"
        functions = "".join(f"def {verb}_{number}_{k}(items):\n{body}\n" for k in range(10))
        return f"# {folder.name}, version {version}\n{functions}"

    def commit(number, contents):
        header = (
            f"commit refs/heads/main\ncommitter B <b@example.invalid> {1_600_000_000 + number * 7200} +0000\ndata 0\n"
        )
        return header + "".join(
            f"M 644 inline {name}\ndata {len(text.encode())}\n{text}\n" for name, text in contents.items()
        )

    note = "".join(f"- Requests go through `handle_{n % files}_{n // files % 10}()`.\n" for n in range(claims))
    first = {path(number): source(number, 0) for number in range(files)} | {"CLAUDE.md": note} | (extra or {})
    later = (commit(number, {path(number % files): source(number % files, number)}) for number in range(1, commits))
    folder.mkdir(parents=True)
    git(folder, "init", "--bare", "--initial-branch=main")
    git(folder, "fast-import", stdin="".join([commit(0, first), *later]).encode())
    return folder
