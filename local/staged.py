"""Capture what a commit would hold: how the index differs from HEAD, as an overlay."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from analysis.inputs import Overlay, OverlayFile
from analysis.overlays import MAX_CONTENT_BYTES, make_overlay
from analysis.pinning import Repository, resolve_revision
from analysis.repository.objects import decode_path
from local.worktree import SUBMODULE_MODE, captured, oversized, refuse_too_many, unopened
from stilltrue.errors import StilltrueError
from stilltrue.git import Blob, git_command, git_environment, read_blobs, run_git

_LINK_MODE = b"120000"
_NOBODY = "Stilltrue <stilltrue@invalid> 0 +0000"


def capture_index(repository: Repository, base: str) -> Overlay:
    """The difference from the commit `base`, or from nothing where that is empty. No file on disk is read."""
    files: dict[str, OverlayFile] = {}
    deleted, wanted = [], {}
    parts = _differences(repository, base).split(b"\0")
    refuse_too_many(len(parts) // 2)
    for header, path in zip(parts[:-1:2], map(decode_path, parts[1::2]), strict=True):
        old_mode, mode, _, blob_id, status = header[1:].split()
        if status == b"U":
            raise StilltrueError("unmerged", f"{path} has a conflict. Resolve it and stage the file first.")
        if status == b"D":
            deleted.append(path)
        elif not (reason := unopened(path, is_submodule=mode == SUBMODULE_MODE)):
            wanted[path] = blob_id, mode == _LINK_MODE
        elif not old_mode == mode == SUBMODULE_MODE:
            files[path] = OverlayFile(None, skipped=reason)
    return make_overlay(files | _read(repository.git_dir, wanted), deleted)


def _differences(repository: Repository, base: str) -> bytes:
    root = repository.work_tree
    if root is None:
        raise StilltrueError("no_index", f"{repository.git_dir} is a bare repository, so nothing is staged in it.")
    environment = git_environment()
    # `git commit --all` and `git commit PATH` show their hooks an index of their own.
    if (index := os.environ.get("GIT_INDEX_FILE")) and (
        (root / index).resolve().parent == repository.git_dir.resolve() or Path.cwd() == root
    ):
        environment["GIT_INDEX_FILE"] = str(root / index)
    options = (f"--git-dir={repository.git_dir}", f"--work-tree={root}")
    against = base or _store(repository.git_dir, "tree", "")
    listing = ("--cached", "--raw", "-z", "--no-renames", "--ita-invisible-in-index", "--ignore-submodules=none")
    command = git_command(*options, "diff-index", *listing, against, "--")
    done = subprocess.run(command, cwd=root, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise StilltrueError("git_failed", f"git cannot read the index: {done.stderr.decode(errors='replace')[-300:]}")
    return done.stdout


def _read(git_dir: Path, wanted: dict[str, tuple[bytes, bool]]) -> dict[str, OverlayFile]:
    """`wanted` has each path's blob, and whether it is a link."""
    if not wanted:
        return {}
    questions = b"".join(blob_id + b"\n" for blob_id, _ in wanted.values())
    sizes = run_git(f"--git-dir={git_dir}", "cat-file", "--batch-check=%(objectsize)", stdin=questions).stdout
    files, blobs, room = {}, {}, MAX_CONTENT_BYTES
    for (path, (blob_id, _)), size in zip(wanted.items(), sizes.splitlines(), strict=True):
        if reason := oversized(int(size), room) if size.isdigit() else "missing_object":
            files[path] = OverlayFile(None, skipped=reason)
        else:
            blobs[path] = Blob(git_dir, blob_id.decode(), int(size))
            room -= int(size)
    contents = zip(blobs, read_blobs(git_dir, blobs.values()), strict=True)
    return files | {path: captured(path, content, is_link=wanted[path][1]) for path, content in contents}


def empty_history(home: Path) -> tuple[Path, str]:
    """A repository of Stilltrue's own and its one empty commit, which stands in for HEAD before a first commit."""
    git_dir = home / "empty.git"
    if not git_dir.exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as aside:
            made = Path(aside, git_dir.name)
            run_git("init", "--bare", "--template=", str(made))
            commit = f"tree {_store(made, 'tree', '', '-w')}\nauthor {_NOBODY}\ncommitter {_NOBODY}\n\nNo commit yet\n"
            (made / "HEAD").write_text(f"{_store(made, 'commit', commit, '-w')}\n")
            with suppress(OSError):  # another check got there first
                made.rename(git_dir)
    return git_dir, resolve_revision(git_dir, "HEAD")


def _store(git_dir: Path, kind: str, content: str, *options: str) -> str:
    """The object's id. Only `-w` writes it."""
    command = (f"--git-dir={git_dir}", "hash-object", "-t", kind, "--stdin", *options)
    return run_git(*command, stdin=content.encode()).stdout.decode().strip()
