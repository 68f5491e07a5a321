"""Which repository a folder belongs to, read from git's own pointer files as the hosts read it."""

import os
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from hosts.files import MAX_PATH_LENGTH, is_folder, read_settings_file, real_path
from stilltrue.errors import StilltrueError


class Checkout(NamedTuple):
    """`folder` is the path as given, `real` the same without links, and `root` the top of its work tree.

    `main` is what worktrees share: the main checkout, or the bare repository. Outside git, `root` and `main` are the
    folder itself and there is no `common_dir`.
    """

    folder: Path
    real: Path
    root: Path
    main: Path
    common_dir: Path | None

    @property
    def launch_folders(self) -> list[Path]:
        """Where a host may have been started, and would find the project's settings, nearest first."""
        return [self.root] if self.real == self.root else [self.real, self.root]


def find_checkout(folder: Path) -> Checkout:
    real = real_path(folder)
    for root in chain([real], real.parents):
        marker = root / ".git"
        if os.path.lexists(marker):
            return Checkout(folder, real, root, *_repository(root, marker))
        if is_folder(root / "objects") and is_folder(root / "refs") and os.path.lexists(root / "HEAD"):
            return Checkout(folder, real, repository_folder(root), repository_folder(root), root)
    return Checkout(folder, real, real, real, None)


def repository_folder(common_dir: Path) -> Path:
    return common_dir.parent if common_dir.name == ".git" else common_dir


def _repository(root: Path, marker: Path) -> tuple[Path, Path]:
    """The `main` and `common_dir` of a work tree."""
    git_dir = None if is_folder(marker) else _follow(marker, prefix="gitdir:")
    common_dir = git_dir and _follow(git_dir / "commondir")
    if git_dir is None or common_dir is None:  # a main checkout, or a submodule
        return root, git_dir or marker
    # Only a worktree that the repository points back at may claim its memory.
    if git_dir.parent != common_dir / "worktrees" or _follow(git_dir / "gitdir") != marker:
        return root, marker
    return repository_folder(common_dir), common_dir


def _follow(pointer: Path, prefix: str = "") -> Path | None:
    try:
        target = (read_settings_file(pointer) or "").removeprefix(prefix).strip()
    except StilltrueError:
        return None
    return real_path(pointer.parent / target) if 0 < len(target) <= MAX_PATH_LENGTH and "\0" not in target else None
