"""Work trees to measure on: copies of real repositories, and generated ones of a chosen size."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from analysis.repository.roles import Role, role_of
from stilltrue.notes import USUAL_NOTES


class Checkout(NamedTuple):
    """A copy that may be changed. `notes` are relative to it."""

    path: Path
    commit: str
    notes: list[str]

    @property
    def note_options(self) -> list[str]:
        return [part for note in self.notes for part in ("--note", str(self.path / note))]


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


def check_out_all(folder: Path, listing: Path | None, into: Path) -> Iterator[Checkout]:
    """Those with notes. `listing` is JSON: each one's `repo` as OWNER/NAME, and optionally `commit` and `notes`."""
    entries = (
        json.loads(listing.read_bytes()) if listing else [{"repo": each.name} for each in sorted(folder.iterdir())]
    )
    for entry in entries:
        name = entry["repo"].replace("/", "+")
        if _repository_in(folder / name):
            checkout = check_out(folder / name, into / name, entry.get("commit", "HEAD"), entry.get("notes"))
            if checkout.notes:
                yield checkout
        elif listing:
            raise SystemExit(f"{folder} has no clone called {name}.")


def check_out(source: Path, into: Path, commit: str = "HEAD", notes=None) -> Checkout:
    """It borrows a repository's objects, and knows no later commit. A plain folder becomes a single commit."""
    into.mkdir(parents=True)
    git(into, "init", "--initial-branch=main")
    if repository := _repository_in(source):
        common = Path(git(repository, "rev-parse", "--path-format=absolute", "--git-common-dir"))
        (into / ".git/objects/info/alternates").write_text(str(common / "objects"))
        if (common / "shallow").exists():
            (into / ".git/shallow").write_bytes((common / "shallow").read_bytes())
        git(into, "update-ref", "HEAD", git(repository, "rev-parse", f"{commit}^{{commit}}"))
        git(into, "read-tree", "HEAD")
    else:
        git(into, f"--work-tree={source}", "add", "--force", "--all")
        git(into, "commit", "--message", "Add everything")
        git(into, "repack", "-ad")
    git(into, "checkout-index", "-afu", check=False)  # a mirror may lack its largest blobs
    usual = GitIgnoreSpec.from_lines(USUAL_NOTES).match_files(git(into, "ls-files", "-z").split("\0"))
    return Checkout(into, git(into, "rev-parse", "HEAD"), [note for note in notes or usual if (into / note).is_file()])


def commit_an_edit(folder: Path) -> None:
    """Moves every line of the source file that was changed last."""
    changed = git(folder, "log", "-200", "--first-parent", "--no-renames", "--format=", "--name-only", "-z").split("\0")
    paths = [path for path in changed if (folder / path).is_file() and not (folder / path).is_symlink()]
    path = next((path for path in paths if role_of(path) is Role.SOURCE), paths[0])
    (folder / path).write_bytes(b"\n" + (folder / path).read_bytes())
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
