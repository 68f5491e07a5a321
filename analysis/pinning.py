"""Find a repository, and turn its movable names into commits."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from stilltrue.errors import StilltrueError
from stilltrue.git import run_git

MAX_REVISION_LENGTH = 1024

_SCP_LIKE = re.compile(r"(?:[^/]*@)?(?P<host>[^/:@]{2,}):(?!//|:)(?P<path>.+)")
_DEFAULT_PORTS = {"ssh": 22, "git+ssh": 22, "http": 80, "https": 443, "git": 9418}
_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Repository(NamedTuple):
    """`git_dir` holds this work tree's HEAD and index; worktrees share `common_dir`. A bare one has no `work_tree`.

    `remote` is normalised, and None where there is none on another machine. `head` is empty before a first commit.
    """

    work_tree: Path | None
    git_dir: Path
    common_dir: Path
    head: str
    remote: str | None
    filter_drivers: tuple[str, ...]


def locate_repository(path: Path, *options: str, may_be_unborn: bool = False) -> Repository:
    """The repository that holds `path`, which may be any folder or file inside it. `options` are git's own."""
    if not path.exists():
        raise StilltrueError("not_a_repository", f"{path} does not exist.")
    folder = path if path.is_dir() else path.parent
    # The user's settings are needed for safe.directory. The last question fails in a bare repository.
    questions = ("--absolute-git-dir", "--git-common-dir", "--revs-only", "HEAD^{commit}", "--show-toplevel")
    try:
        done = run_git(*options, "rev-parse", *questions, cwd=folder, user_config=True, check=False)
    except FileNotFoundError:
        raise StilltrueError("git_missing", "git is not installed, or is not on PATH.") from None
    except PermissionError:
        raise StilltrueError("not_a_repository", f"{path} cannot be opened: permission denied.") from None
    answers = os.fsdecode(done.stdout).removesuffix("\n").split("\n")
    if len(answers) < 2:
        cause = " ".join(done.stderr.decode(errors="replace").split()).removeprefix("fatal: ")
        if cause.startswith("not a git repository ("):
            raise StilltrueError("not_a_repository", f"{path} is not in a git repository.")
        raise StilltrueError("not_a_repository", f"git cannot open {path}: {cause}")
    if len(answers) < 3 or not _COMMIT_ID.fullmatch(answers[2]):
        if not may_be_unborn:
            message = f"{path} has no commit on its current branch yet. Commit something first, or check with --staged."
            raise StilltrueError("no_commits", message)
        top = run_git(*options, "rev-parse", "--show-toplevel", cwd=folder, user_config=True, check=False).stdout
        answers[2:] = ["", *filter(None, [os.fsdecode(top).removesuffix("\n")])]
    git_dir = Path(answers[0])
    settings = _remote_and_filter_settings(git_dir)
    return Repository(
        work_tree=Path(answers[3]) if len(answers) > 3 else None,
        git_dir=git_dir,
        common_dir=(folder / answers[1]).resolve(),
        head=answers[2],
        remote=_main_remote(settings),
        filter_drivers=tuple(sorted({key[7:].rpartition(".")[0] for key in settings if key.startswith("filter.")})),
    )


def _remote_and_filter_settings(git_dir: Path) -> dict[str, str]:
    pattern = r"^remote\..*\.url$|^filter\..*\."
    listing = run_git(f"--git-dir={git_dir}", "config", "--null", "--get-regexp", pattern, check=False).stdout
    entries = (entry.partition("\n") for entry in os.fsdecode(listing).split("\0") if entry)
    # Reversed, because git fetches from the first of a remote's URLs.
    return {key: value for key, _, value in reversed(list(entries))}


def _main_remote(settings: dict[str, str]) -> str | None:
    """Only `origin` or a sole remote says which repository this is: `upstream` beside others names what it forked."""
    urls = [url for key, url in settings.items() if key.startswith("remote.")]
    url = settings.get("remote.origin.url") or (urls[0] if len(urls) == 1 else "")
    remote = normalise_remote(url)
    return None if remote is None or remote.startswith("file://") else remote


def normalise_remote(url: str) -> str | None:
    """`host/owner/name` for every way to spell a remote, without credentials; None for what is no URL."""
    url = url.strip()
    if "://" not in url:
        scp = _SCP_LIKE.fullmatch(url)
        return f"{scp['host'].lower()}/{_repository_path(scp['path'])}" if scp else None
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    path = _repository_path(unquote(parts.path))
    if parts.scheme == "file":
        return f"file:///{unquote(parts.path).strip('/')}"
    if not parts.hostname or not path:
        return None
    suffix = "" if port in (None, _DEFAULT_PORTS.get(parts.scheme)) else f":{port}"
    return f"{parts.hostname}{suffix}/{path}"


def _repository_path(path: str) -> str:
    return path.strip("/").removesuffix(".git").rstrip("/")


def is_commit_id(revision: str) -> bool:
    return _COMMIT_ID.fullmatch(revision) is not None


def validate_revision(revision: str) -> None:
    if revision.startswith("-"):
        raise StilltrueError("invalid_revision", f"The revision {revision[:80]!r} looks like an option.")
    if not revision or len(revision) > MAX_REVISION_LENGTH or not revision.isprintable():
        raise StilltrueError("invalid_revision", f"{revision[:80]!r} is not a revision.")


def find_commits(git_dir: Path, revisions: Sequence[str]) -> list[str | None]:
    """The commit that each revision names, or None, from one git process."""
    for revision in revisions:
        validate_revision(revision)
    questions = "".join(f"{revision}^{{commit}}\n" for revision in revisions).encode()
    answers = run_git(f"--git-dir={git_dir}", "cat-file", "--batch-check=%(objectname)", stdin=questions).stdout
    return [answer if is_commit_id(answer) else None for answer in answers.decode().splitlines()]


def resolve_revision(git_dir: Path, revision: str) -> str:
    """Pass a worktree's own `git_dir`, so that `HEAD` means its HEAD."""
    validate_revision(revision)
    done = run_git(f"--git-dir={git_dir}", "rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}", check=False)
    commit = done.stdout.decode().strip()
    if done.returncode == 0 and is_commit_id(commit):
        return commit
    if b"not a git repository" in done.stderr:
        raise StilltrueError("repository_unavailable", "The project's repository is no longer where it was registered.")
    raise StilltrueError("unknown_revision", f"The repository has no commit named {revision[:80]!r}.")


def branch_tips(git_dir: Path) -> dict[str, str]:
    """Local branches as `main` and remote-tracking ones as `origin/main`, sorted by name."""
    line = "--format=%(if)%(symref)%(then)%(else)%(objectname) %(refname:lstrip=2)%(end)"
    listing = run_git(f"--git-dir={git_dir}", "for-each-ref", line, "refs/heads", "refs/remotes").stdout
    entries = (entry.partition(" ") for entry in listing.decode(errors="backslashreplace").split("\n") if entry)
    return dict(sorted((name, commit) for commit, _, name in entries))


def merge_base(git_dir: Path, commit: str, revision: str) -> str:
    other = resolve_revision(git_dir, revision)
    if base := run_git(f"--git-dir={git_dir}", "merge-base", commit, other, check=False).stdout.decode().strip():
        return base
    advice = "In a shallow clone, run `git fetch --unshallow`."
    raise StilltrueError("no_merge_base", f"{revision[:80]!r} shares no history with what is checked. {advice}")
