"""A change to one settings file, worked out before anything is written."""

import codecs
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from local.saving import content_of, save
from stilltrue.errors import StilltrueError

Editor = Callable[[str, list[str]], str]
"""Gives a file's new text for its old one, and adds a line to the list for each thing that it does."""


@dataclass(frozen=True)
class Edit:
    """None stands for no file."""

    file: Path
    before: bytes | None
    after: bytes | None
    steps: list[str]
    mode: int

    def apply(self) -> None:
        save(self.file, self.before, self.after, self.mode)


def plan_edit(file: Path, *editors: Editor, empty: tuple[str, ...] = ("", "{}"), mode: int = 0o600) -> list[Edit]:
    """None or one. A file that is left `empty` is removed."""
    before, steps = content_of(file), list[str]()
    try:
        text = (before or b"").decode("utf-8-sig")
        for editor in editors:
            text = editor(text, steps)
    except UnicodeDecodeError as error:
        raise StilltrueError("invalid_settings", f"{file} is not UTF-8, so nothing was changed.") from error
    except (ValueError, RecursionError) as error:
        raise StilltrueError("invalid_settings", f"{file} cannot be edited, so nothing was changed: {error}") from error
    after = codecs.BOM_UTF8 * (before or b"").startswith(codecs.BOM_UTF8) + text.encode()
    is_removed = text.strip() in empty and not file.is_symlink()
    return [Edit(file, before, None if is_removed else after, steps, mode)] if steps else []


def own_command() -> list[str]:
    """By its full path, since an agent's PATH is often not the shell's. -P keeps the project off Python's path."""
    scripts = [Path(sys.argv[0]).absolute(), Path(sys.executable).with_name("stilltrue")]
    found = (each for each in scripts if each.name == "stilltrue" and each.is_file() and os.access(each, os.X_OK))
    return [str(script)] if (script := next(found, None)) else [sys.executable, "-P", "-m", "stilltrue"]


def runs_stilltrue(command: object, subcommand: str) -> bool:
    """Whether a command line does that and nothing else."""
    words = words_of(command)
    is_alone = not any(each in ("&&", "||", ";", "|") for each in words)
    return is_alone and (("stilltrue", subcommand) in zip((Path(each).name for each in words), words[1:], strict=False))


def words_of(command: object) -> list[str]:
    try:
        return shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return []


def is_installed(program: object) -> bool:
    return isinstance(program, str) and bool(shutil.which(os.path.expandvars(os.path.expanduser(program))))  # noqa: PTH111
