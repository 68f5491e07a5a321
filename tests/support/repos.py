"""Real git repositories, described as one dictionary of files per commit."""

import os
import subprocess
from pathlib import Path

START = 1_750_000_000
DAY = 86_400


class Repo:
    def __init__(self, path, *init_options):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.time = START
        self.git("init", "--quiet", "--initial-branch=main", "--template=", *init_options)
        for folder in ("hooks", "info") if self.git_dir.is_dir() else ():  # without the samples, which take a while
            (self.git_dir / folder).mkdir(exist_ok=True)

    @property
    def git_dir(self):
        return self.path / ".git"

    def git(self, *arguments):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            environment[f"GIT_{role}_NAME"] = "Test"
            environment[f"GIT_{role}_EMAIL"] = "test@example.invalid"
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
        self.git("add", "--all")
        self.git("-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message", message)
        return self._head()

    def _head(self):
        """Spares a third of a commit's processes, unless HEAD is detached or this is a linked work tree."""
        try:
            branch = (self.git_dir / "HEAD").read_text().strip().removeprefix("ref: ")
            return (self.git_dir / branch).read_text().strip()
        except OSError:
            return self.git("rev-parse", "HEAD")
