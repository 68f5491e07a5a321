"""One line in a repository's own pre-commit hook."""

import os
import re
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from service.setup.edits import Edit, plan_edit
from stilltrue.errors import StilltrueError
from stilltrue.git import run_git

_SHEBANG = "#!/bin/sh"
_MARK = "  # added by `stilltrue init`"
_IS_SHELL = re.compile(r"#!.*\b(?:ba|da|z|k)?sh\b")
_BY_HAND = "Add `stilltrue check --staged` to the hook that you use."


def plan_commit_hook(common_dir: Path, program: Sequence[str] | None) -> list[Edit]:
    """With no `program`, the line is taken out."""
    file = common_dir / "hooks/pre-commit"
    if program:
        _refuse_if_managed(common_dir, file)
    elif not file.is_file() or _MARK.encode() not in file.read_bytes():
        return []
    line = f"{shlex.join([*program, 'check', '--staged'])} || exit $?{_MARK}" if program else None
    return plan_edit(file, partial(_edit, line), empty=(_SHEBANG,), mode=0o755)


def _refuse_if_managed(common_dir: Path, file: Path) -> None:
    asked = ("config", "--show-scope", "--get-all", "core.hooksPath")
    scopes = run_git(f"--git-dir={common_dir}", *asked, user_config=True, check=False).stdout.splitlines()
    # Every call of git here sets it too, on the command line.
    if any(not each.startswith(b"command") for each in scopes):
        raise StilltrueError("hooks_elsewhere", f"core.hooksPath is set, so git's hooks are kept elsewhere. {_BY_HAND}")
    if file.is_symlink() or (file.exists() and not os.access(file, os.X_OK)):
        raise StilltrueError("hooks_elsewhere", f"{file} is a link, or is switched off. {_BY_HAND}")


def _edit(wanted: str | None, text: str, steps: list[str]) -> str:
    """First, since a script may end with `exec` or `exit`."""
    first, *rest = (text or f"{_SHEBANG}\n").split("\n")
    ours = [line for line in rest if line.endswith(_MARK)]
    if ours == ([wanted] if wanted else []):
        return text
    if wanted and not _IS_SHELL.match(first):
        raise ValueError(f"it is not a shell script. {_BY_HAND}")
    steps += [f"- {line.removesuffix(_MARK)}" for line in ours] + (
        [f"+ {wanted.removesuffix(_MARK)}"] if wanted else []
    )
    return "\n".join([first, *([wanted] if wanted else []), *(line for line in rest if line not in ours)])
