"""What the rows of one run share: its arguments, a scratch folder, docrot and the copies of repositories."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.repositories import Checkout, check_out_all

_DOCROT = "docrot==0.1.0"


class NotMeasured(Exception):
    """A row lacks its input."""


@dataclass
class Bench:
    """`downloads` outlives the run; `scratch` does not."""

    scratch: Path
    downloads: Path
    runs: int
    cold_runs: int
    repositories: Path | None
    only: list[str]

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @cached_property
    def docrot(self) -> Path:
        environment = self.downloads / "docrot"
        if not (environment / "bin/docrot").exists():
            print(f"  installing {_DOCROT}", flush=True)
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
            if subprocess.run([environment / "bin/python", "-m", "pip", "install", "--quiet", _DOCROT]).returncode:
                raise NotMeasured(f"pip could not install {_DOCROT}")
        return environment / "bin/docrot"

    @cached_property
    def small(self) -> list[Checkout]:
        return self._checkouts("small")

    @cached_property
    def large(self) -> list[Checkout]:
        return self._checkouts("large")

    def _checkouts(self, size: str) -> list[Checkout]:
        folder = self.repositories and self.repositories / size
        clones = sorted(folder.iterdir()) if folder and folder.is_dir() else []
        chosen = [clone for clone in clones if not self.only or any(text in clone.name for text in self.only)]
        if found := list(check_out_all(chosen, self.folder())):
            return found
        raise NotMeasured(f"it needs --repositories FOLDER, with a clone that has notes in FOLDER/{size}")
