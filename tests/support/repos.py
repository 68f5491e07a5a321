"""Real git repositories, described as one dictionary of files per commit."""

import os
import subprocess
from pathlib import Path

from tests.support.loose import LooseWriter

START = 1_750_000_000
DAY = 86_400
_NAME, _EMAIL = "Test", "test@example.invalid"
_FOLDERS = ("", "hooks", "info", "objects", "objects/info", "objects/pack", "refs", "refs/heads", "refs/tags")
# As the first plain `git init` of this process wrote them.
_first_files = {}


class Repo:
    _writer = None

    def __init__(self, path, *init_options):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.time = START
        if init_options or os.path.lexists(self.git_dir):
            self._init(*init_options)
            return
        if not _first_files:
            self._init()
            _first_files.update({name: (self.git_dir / name).read_bytes() for name in ("HEAD", "config")})
        for folder in _FOLDERS:
            (self.git_dir / folder).mkdir(exist_ok=True)
        for name, content in _first_files.items():
            (self.git_dir / name).write_bytes(content)
        self._writer = LooseWriter(self.path)

    def _init(self, *options):
        self.git("init", "--quiet", "--initial-branch=main", "--template=", *options)
        for folder in ("hooks", "info") if self.git_dir.is_dir() else ():  # without the samples, which take a while
            (self.git_dir / folder).mkdir(exist_ok=True)

    @property
    def git_dir(self):
        return self.path / ".git"

    def git(self, *arguments):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            environment[f"GIT_{role}_NAME"] = _NAME
            environment[f"GIT_{role}_EMAIL"] = _EMAIL
            environment[f"GIT_{role}_DATE"] = f"{self.time} +0000"
        done = subprocess.run(["git", *arguments], cwd=self.path, env=environment, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def write(self, files):
        """Text or bytes write a file; None deletes it."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files, message="Change files"):
        """Each commit is a day after the last. Returns its id."""
        self.time += DAY
        self.write(files)
        if self._writer and (commit := self._writer.commit(message, f"{_NAME} <{_EMAIL}> {self.time} +0000")):
            return commit
        self.git("add", "--all")
        self.git("-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message", message)
        return self.head_commit()

    def head_commit(self):
        """Spares a process, unless HEAD is detached or this is a linked work tree."""
        try:
            branch = (self.git_dir / "HEAD").read_text().strip().removeprefix("ref: ")
            return (self.git_dir / branch).read_text().strip()
        except OSError:
            return self.git("rev-parse", "HEAD")
