"""What a host's module may ask of this machine while it looks for its stores."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from hosts.checkouts import Checkout
from hosts.files import MAX_PATH_LENGTH, may_exist, read_settings_file, real_path
from stilltrue.documents import RootOrigin
from stilltrue.errors import StilltrueError
from stilltrue.git import run_git

GIT_SECONDS = 3.0


@dataclass
class Machine:
    """One look at the machine. `homes` overrides hosts' homes by name.

    `checkouts` are the projects known beforehand. If `focused`, only their memory and personal memory is wanted.
    What could not be looked at gathers in `problems`, as a path and a reason.
    """

    user_home: Path = field(default_factory=Path.home)
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)
    homes: Mapping[str, Path] = field(default_factory=dict)
    checkouts: Sequence[Checkout] = ()
    focused: bool = False
    system_root: Path = Path("/")
    problems: list[tuple[Path, str]] = field(default_factory=list)
    _git_seconds_left: float = GIT_SECONDS

    @cached_property
    def real_home(self) -> Path:
        return real_path(self.user_home)

    def path(self, value: object, relative_to: Path | None = None) -> Path | None:
        """A path from a setting, with `~` expanded. A relative one counts only if there is something `relative_to`."""
        if not isinstance(value, str) or not (text := value.strip()) or not text.replace("\xa0", " ").isprintable():
            return None
        if text == "~" or text.startswith("~/"):
            text = f"{self.user_home}/{text[2:]}"
        path = Path(os.path.normpath(relative_to / text if relative_to else text))
        return path if path.is_absolute() and len(text) <= MAX_PATH_LENGTH else None

    def variable(self, *names: str) -> Path | None:
        """The path in the first of these environment variables that is set."""
        values = (value for name in names if (value := self.environment.get(name, "").strip()))
        return next((self.path(value, None if value[0] in "/~" else Path.cwd()) for value in values), None)

    def home(self, host: str, default: str, *variables: str) -> tuple[Path, RootOrigin]:
        chosen = self.homes.get(host) or self.variable(*variables)
        return (chosen, "config") if chosen else (self.user_home / default, "default")

    def subfolders(self, folder: Path) -> list[Path]:
        try:
            with os.scandir(folder) as entries:
                names = [entry.name for entry in entries if entry.is_symlink() or entry.is_dir()]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError:
            self.problems.append((folder, "unreadable"))
            return []
        return [folder / name for name in sorted(names) if not name.startswith(".")]

    def stores_in(self, folder: Path, leaf: str) -> list[Path]:
        """Each `folder/*/leaf`."""
        return list(filter(may_exist, (subfolder / leaf for subfolder in self.subfolders(folder))))

    def settings(self, file: Path, mentioning: str | tuple[str, ...], parse: Callable[[str], Any] = json.loads) -> Any:
        """A host's settings. A file that mentions no wanted name is not parsed, so it may be broken."""
        try:
            text = read_settings_file(file)
            names = (mentioning,) if isinstance(mentioning, str) else mentioning
            return parse(text) if text and any(name in text for name in names) else None
        except (StilltrueError, ValueError, RecursionError):
            self.problems.append((file, "unreadable_settings"))
            return None

    def is_users_own(self, checkout: Checkout, file: Path) -> bool:
        """Whether git says in time that neither the file nor a link or submodule above it came with the repository."""
        if checkout.common_dir is None or self._git_seconds_left <= 0:
            return False
        path = file.relative_to(checkout.root)
        started = time.monotonic()
        try:
            arguments = ("ls-files", "-z", "--", f":(icase,literal){path.parts[0]}")
            listing = run_git(*arguments, cwd=checkout.root, user_config=True, timeout=self._git_seconds_left).stdout
        except (StilltrueError, OSError, subprocess.TimeoutExpired):
            return False
        finally:
            self._git_seconds_left -= time.monotonic() - started
        tracked = set(os.fsdecode(listing).casefold().split("\0"))
        return tracked.isdisjoint(str(part).casefold() for part in (path, *path.parents))
