"""What the rows of one run share: its arguments, a scratch folder, the peers and the copies of repositories."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.repositories import Checkout, check_out, check_out_all

_PEERS = {
    "docrot": "docrot==0.1.0",
    "docs-drift": "docs-drift==0.1.1",
    "ast-grep": "ast-grep-cli==0.51.3",
    "code-review-graph": "code-review-graph==2.3.9",
}
_DJANGO = "Django==5.2"


class NotMeasured(Exception):
    """A row lacks its input."""


@dataclass
class Bench:
    """`downloads` outlives the run; `scratch` does not."""

    scratch: Path
    downloads: Path
    runs: int
    repositories: Path | None
    listing: Path | None
    sources: list[Path]

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def peer(self, program: str) -> Path:
        """Each has an environment of its own, since they want other versions of tree-sitter."""
        environment = self.downloads / program
        if not (environment / "bin" / program).exists():
            _install(environment, _PEERS[program])
        return environment / "bin" / program

    @cached_property
    def checkouts(self) -> list[Checkout]:
        found = list(check_out_all(self.repositories, self.listing, self.folder())) if self.repositories else []
        if not found:
            raise NotMeasured("it needs --repositories, with notes in at least one")
        return found

    @cached_property
    def trees(self) -> list[Path]:
        """For `symbols`: Django's wheel first, then each `--source`."""
        wheel = self.downloads / "django"
        if not wheel.exists():
            _install(self.downloads / "pip", "--no-deps", "--no-compile", f"--target={wheel}", _DJANGO)
        return [check_out(source, self.folder() / source.name).path for source in (wheel / "django", *self.sources)]


def _install(environment: Path, *arguments: str) -> None:
    print(f"  installing {arguments[-1]}", flush=True)
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    if subprocess.run([environment / "bin/python", "-m", "pip", "install", "--quiet", *arguments]).returncode:
        raise NotMeasured(f"pip could not install {arguments[-1]}")
