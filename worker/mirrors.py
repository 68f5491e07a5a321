"""This machine's bare copies of remote projects: bounded in size, and safe to share between its processes.

Each workspace has its own, so that none reads what another's credentials fetched.

Beside each mirror stands a stamp file. Its lock is shared by readers and taken whole to remove the mirror; its time
is that of the last use, and its text the mirror's size.
"""

import fcntl
import hashlib
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from analysis.pinning import find_commits
from stilltrue.errors import StilltrueError
from stilltrue.git import run_git
from worker.access import Access
from worker.remotes import UNEXPLAINED, run_remote_git
from worker.seals import break_seal, is_sealed, is_sound, seal

_DAY = 86_400
_FETCH = ("-c", "fetch.unpackLimit=1", "fetch", "--progress", "--no-tags", "--update-shallow", "--no-auto-gc")
_EVERYTHING = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


@dataclass(frozen=True)
class Mirrors:
    """`seconds` shortens each fetch, and `while_fetching` is entered, with the URL, for as long as one is waited for.

    `own_group` is for a server, where nothing else would end the helpers of a fetch that timed out.
    """

    access: Access
    seconds: float = float("inf")
    own_group: bool = False
    while_fetching: Callable[[str], AbstractContextManager[object]] = nullcontext

    @contextmanager
    def hold(self, url: str, required: Sequence[str], desired: Sequence[str] = ()) -> Iterator[Path]:
        """A git directory in which these commits are named by refs of their own, so no force-push or gc takes them.

        A `desired` commit may be missing, where the remote no longer has it.
        """
        commits = list(dict.fromkeys([*required, *desired]))
        git_dir = self._git_dir(url)
        with self._use(url, git_dir, commits, lambda: self._update(git_dir, url, commits, required)):
            yield git_dir

    @contextmanager
    def hold_files(self, url: str, commit: str) -> Iterator[Path]:
        """A git directory with one commit's files, and perhaps no history: that is far less to fetch."""
        with ExitStack() as stack:
            git_dir = self._git_dir(url, "-files")
            if _contains(self._git_dir(url), [commit]):
                git_dir = stack.enter_context(self.hold(url, [commit]))
            else:
                try:
                    stack.enter_context(
                        self._use(url, git_dir, [commit], partial(self._fetch_files, git_dir, url, commit))
                    )
                except StilltrueError as error:
                    if error.code != "remote_unreachable":
                        raise
                    # Some servers hand out neither a shallow history nor a commit by its id.
                    git_dir = stack.enter_context(self.hold(url, [commit]))
            yield git_dir

    @contextmanager
    def _use(self, url: str, git_dir: Path, commits: list[str], update: Callable[[], None]) -> Iterator[None]:
        git_dir.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        stamp = git_dir.with_suffix(".stamp")
        with _locked(stamp, fcntl.LOCK_SH):
            stamp.touch()
            if not _holds_all(git_dir, commits):
                with self.while_fetching(url), _locked(git_dir.with_suffix(".fetch"), fcntl.LOCK_EX):
                    try:
                        _mend_and_update(git_dir, "sha1" if len(commits[0]) == 40 else "sha256", update)
                    finally:
                        stamp.write_text(str(size_of(git_dir)))
                self.trim()
            yield

    def doubt(self, url: str) -> None:
        """Before its next use the mirror is read whole, and fetched anew if it is damaged."""
        break_seal(self._git_dir(url))

    def has(self, url: str, commits: list[str]) -> bool:
        return _holds_all(self._git_dir(url), commits)

    def has_room(self) -> bool:
        return sum(size for _, size, _ in self._list()) < self.access.mirror_bytes

    def trim(self, retention_days: float = float("inf")) -> None:
        """Remove mirrors that are not in use, least recently used first, until the rest fit and none is too old."""
        mirrors = sorted(self._list())
        total = sum(size for _, size, _ in mirrors)
        for used_at, size, git_dir in mirrors:
            if total > self.access.mirror_bytes or time.time() - used_at > retention_days * _DAY:
                with suppress(BlockingIOError), _locked(git_dir.with_suffix(".stamp"), fcntl.LOCK_EX | fcntl.LOCK_NB):
                    _remove(git_dir)
                    total -= size

    def _git_dir(self, url: str, variant: str = "") -> Path:
        name = url if self.access.uses_own_account else f"{self.access.workspace_id}\0{url}"
        return self.access.mirror_folder / f"{hashlib.sha256(name.encode()).hexdigest()[:32]}{variant}.git"

    def _list(self) -> Iterator[tuple[float, int, Path]]:
        for git_dir in self.access.mirror_folder.glob("*.git"):
            stamp = git_dir.with_suffix(".stamp")
            with suppress(OSError):
                size = stamp.read_text()
                yield stamp.stat().st_mtime, int(size) if size.isdigit() else size_of(git_dir), git_dir

    def _update(self, git_dir: Path, url: str, commits: list[str], required: Sequence[str]) -> None:
        # A fetch that was cut short may have left a commit without its files or its history.
        unfinished, trouble = git_dir / "unfinished-fetch", None
        if fetches := unfinished.exists() or bool(_missing(git_dir, commits)):
            unfinished.touch()
            trouble = self._fetch(git_dir, url, _EVERYTHING, "--prune")
            unfinished.unlink()
        # Most servers hand out a commit that a force-push has left behind, until they collect it.
        for commit in [] if trouble else _missing(git_dir, commits):
            self._fetch(git_dir, url, [commit])
        missing = _missing(git_dir, commits)
        if missing and trouble:
            raise trouble
        _hold(git_dir, [commit for commit in commits if commit not in missing])
        if fetches:
            _collect_garbage(git_dir)
        if lost := [commit for commit in required if commit in missing]:
            # Another worker's mirror may have it.
            raise StilltrueError("revision_unavailable", f"The remote has no commit {lost[0]}.", retryable=True)

    def _fetch_files(self, git_dir: Path, url: str, commit: str) -> None:
        if trouble := self._fetch(git_dir, url, [commit], "--depth=1"):
            raise trouble
        _hold(git_dir, [commit])
        _collect_garbage(git_dir)

    def _fetch(self, git_dir: Path, url: str, refs: Sequence[str], *options: str) -> StilltrueError | None:
        try:
            run_remote_git(
                self.access,
                url,
                [f"--git-dir={git_dir}", *_FETCH, *options],
                refs,
                timeout=min(self.seconds, self.access.fetch_seconds),
                own_group=self.own_group,
                measure=partial(size_of, git_dir / "objects"),
            )
        except StilltrueError as error:
            if error.code == "remote_timeout":
                raise
            return error
        return None


@contextmanager
def _locked(path: Path, mode: int) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, mode)
        yield


def _week() -> int:
    return int(time.time() // (7 * _DAY))


def _holds_all(git_dir: Path, commits: list[str]) -> bool:
    return is_sealed(git_dir) and _contains(git_dir, [f"refs/held/{_week()}/{commit}" for commit in commits])


def _contains(git_dir: Path, revisions: list[str]) -> bool:
    try:
        return git_dir.exists() and None not in find_commits(git_dir, revisions)
    except StilltrueError:
        return False


def _missing(git_dir: Path, commits: list[str]) -> list[str]:
    return [commit for commit, found in zip(commits, find_commits(git_dir, commits), strict=True) if found is None]


def _hold(git_dir: Path, commits: list[str]) -> None:
    """A hold lapses in the second week after its last use, which no job outlasts."""
    week = _week()
    held = run_git(f"--git-dir={git_dir}", "for-each-ref", "--format=%(refname)", "refs/held").stdout.decode().split()
    orders = [f"delete {name}\n" for name in held if int(name.split("/")[2]) < week - 1]
    orders += [f"update refs/held/{week}/{commit} {commit}\n" for commit in commits]
    run_git(f"--git-dir={git_dir}", "update-ref", "--stdin", stdin="".join(orders).encode())


def _collect_garbage(git_dir: Path) -> None:
    run_git(f"--git-dir={git_dir}", "-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")


def _mend_and_update(git_dir: Path, object_format: str, update: Callable[[], None]) -> None:
    """Damage that has left the seal whole shows when git fails for no reason that the remote gave."""
    _prepare(git_dir, object_format)
    try:
        update()
    except StilltrueError as error:
        if (error.code != "git_failed" and error.message != UNEXPLAINED) or is_sound(git_dir):
            raise
        _remove(git_dir)
        _prepare(git_dir, object_format)
        update()
    finally:
        seal(git_dir)


def _prepare(git_dir: Path, object_format: str) -> None:
    """Cancelling a job kills git wherever it is. The caller holds the only right to write, so what is left is stale."""
    for leftover in [*git_dir.rglob("*.lock"), *git_dir.glob("objects/pack/tmp_*"), *git_dir.glob("gc.pid")]:
        leftover.unlink(missing_ok=True)
    is_repository = git_dir.exists() and run_git(f"--git-dir={git_dir}", "for-each-ref", check=False).returncode == 0
    if is_repository and (is_sealed(git_dir) or is_sound(git_dir)):
        return
    _remove(git_dir)
    run_git("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}", str(git_dir))


def _remove(git_dir: Path) -> None:
    # Without HEAD it is no repository, so a removal that is cut short cannot pass for a whole mirror.
    (git_dir / "HEAD").unlink(missing_ok=True)
    shutil.rmtree(git_dir, ignore_errors=True)


def size_of(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*"):
        with suppress(OSError):
            size += path.lstat().st_size
    return size
