"""Which repository a folder belongs to, read from git's own pointer files as the hosts read it."""

import os
from pathlib import Path
from typing import NamedTuple

from hosts.files import is_folder, read_settings_file, real_path
from stilltrue.errors import StilltrueError


class Checkout(NamedTuple):
    """`folder` is the path as given, and `root` the top of its work tree.

    `main` is what worktrees share: the main checkout, or the bare repository. Outside git, `root` and `main` are the
    folder itself and there is no `common_dir`.
    """

    folder: Path
    root: Path
    main: Path
    common_dir: Path | None


def find_checkout(folder: Path) -> Checkout:
    real = real_path(folder)
    for root in (real, *real.parents):
        marker = root / ".git"
        if os.path.lexists(marker):
            return _work_tree(folder, root, marker)
        if is_folder(root / "objects") and is_folder(root / "refs") and os.path.lexists(root / "HEAD"):
            return Checkout(folder, repository_folder(root), repository_folder(root), root)
    return Checkout(folder, real, real, None)


def repository_folder(common_dir: Path) -> Path:
    return common_dir.parent if common_dir.name == ".git" else common_dir


def _work_tree(folder: Path, root: Path, marker: Path) -> Checkout:
    git_dir = None if is_folder(marker) else _follow(marker, prefix="gitdir:")
    common_dir = git_dir and _follow(git_dir / "commondir")
    if git_dir is None or common_dir is None:  # a main checkout, or a submodule
        return Checkout(folder, root, root, git_dir or marker)
    # Only a worktree that the repository points back at may claim its memory.
    if git_dir.parent != common_dir / "worktrees" or _follow(git_dir / "gitdir") != marker:
        return Checkout(folder, root, root, marker)
    return Checkout(folder, root, repository_folder(common_dir), common_dir)


def _follow(pointer: Path, prefix: str = "") -> Path | None:
    try:
        target = (read_settings_file(pointer) or "").removeprefix(prefix).strip()
    except StilltrueError:
        return None
    return real_path(pointer.parent / target) if target and "\0" not in target else None
