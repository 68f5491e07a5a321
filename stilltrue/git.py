"""Run git so that nothing a repository supplies is executed and nothing is written to it."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from stilltrue.errors import StilltrueError

_GUARDS = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "gc.auto=0", "log.showSignature=false")


def git_environment(*, user_config: bool = False) -> dict[str, str]:
    """The caller's `GIT_*` variables are dropped: inside a hook they would point at another repository."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {
        "GIT_ALLOW_PROTOCOL": "none",  # a partial clone must not fetch, even under a git that predates the next line
        "GIT_GRAFT_FILE": f"{os.devnull}/none",  # grafts, like replace refs, give one commit id another history
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C",
    }
    if user_config:
        return environment | {name: value for name, value in os.environ.items() if name.startswith("GIT_CONFIG_")}
    return environment | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}


def git_command(*arguments: str) -> list[str]:
    return ["git", "--no-pager", *(part for guard in _GUARDS for part in ("-c", guard)), *arguments]


def run_git(
    *arguments: str,
    cwd: Path | None = None,
    stdin: bytes = b"",
    user_config: bool = False,
    index: str | None = None,
    timeout: float | None = None,
    check: bool = True,
) -> subprocess.CompletedProcess[bytes]:
    """`user_config` is for questions that the user's settings should answer, such as which files git ignores."""
    done = subprocess.run(
        git_command(*arguments),
        cwd=cwd,
        input=stdin,
        capture_output=True,
        env=git_environment(user_config=user_config) | ({"GIT_INDEX_FILE": index} if index else {}),
        timeout=timeout,
    )
    if check and done.returncode:
        raise StilltrueError("git_failed", f"git failed: {done.stderr.decode(errors='replace').strip()[-300:]}")
    return done


class Blob(NamedTuple):
    git_dir: Path
    id: str
    size: int

    def read(self) -> bytes:
        return run_git(f"--git-dir={self.git_dir}", "cat-file", "blob", self.id).stdout


def find_blob(git_dir: Path, revision: str, path: str) -> Blob | None:
    """The file at that path, not yet read. A link is followed only within the revision."""
    return next(iter(find_blobs(git_dir, revision, [path])), None)


def find_blobs(git_dir: Path, revision: str, paths: Iterable[str]) -> list[Blob]:
    """Those of the paths that are files, from one process. A line break would be read as the start of another path."""
    questions = os.fsencode("".join(f"{revision}:{path}\n" for path in paths if "\n" not in path))
    command = (f"--git-dir={git_dir}", "cat-file", "--batch-check", "--follow-symlinks")
    answers, blobs = BytesIO(run_git(*command, stdin=questions, check=False).stdout), []
    for answer in answers:
        if found := re.fullmatch(rb"([0-9a-f]+) blob (\d+)\n", answer):
            blobs.append(Blob(git_dir, found[1].decode(), int(found[2])))
        elif link := re.fullmatch(rb"(?:symlink|dangling|loop|notdir) (\d+)\n", answer):
            answers.read(int(link[1]) + 1)  # where it points
    return blobs


def read_blobs(git_dir: Path, blobs: Iterable[Blob]) -> Iterator[bytes]:
    questions = "".join(f"{blob.id}\n" for blob in blobs).encode()
    answers = BytesIO(run_git(f"--git-dir={git_dir}", "cat-file", "--batch", stdin=questions).stdout)
    for header in answers:
        if not header.endswith(b" missing\n"):
            yield answers.read(int(header.split()[2]) + 1)[:-1]
