"""Clones of the labelled repositories, and scratch repositories that know nothing later than one commit."""

import os
import posixpath
import re
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from benchmarks.accuracy.labels import Unusable


@dataclass(frozen=True)
class Git:
    path: Path

    def run(self, *arguments: str, succeeds: Collection[int] = (0,), **variables: str) -> bytes:
        command = ["git", "-C", str(self.path), "-c", "core.quotePath=false", *arguments]
        done = subprocess.run(command, capture_output=True, env=os.environ | {"GIT_TERMINAL_PROMPT": "0"} | variables)
        if done.returncode not in succeeds:
            raise Unusable(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def text(self, *arguments: str, succeeds: Collection[int] = (0,)) -> str:
        return self.run(*arguments, succeeds=succeeds).decode(errors="replace").removesuffix("\n")

    def lines(self, commit: str, note: str) -> list[str]:
        """A note's lines, as claims count them."""
        content = self.run("cat-file", "blob", f"{commit}:{note}")
        return re.split(r"\r\n?|\n", content.decode("utf-8-sig", errors="replace"))


@dataclass(frozen=True)
class Clones:
    folder: Path
    may_fetch: bool

    def open(self, repo: str, commits: Collection[str] = ()) -> Git:
        path = self.folder.resolve() / repo.replace("/", "+")
        if not path.is_dir():
            if not self.may_fetch:
                raise Unusable(f"no clone in {self.folder}")
            self.folder.mkdir(parents=True, exist_ok=True)
            Git(self.folder).run("clone", "--quiet", "--bare", f"https://github.com/{repo}.git", str(path))
        clone = Git(path / "repo" if (path / "repo").is_dir() else path)
        for commit in commits if self.may_fetch else ():
            if not clone.text("rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}", succeeds=(0, 1)):
                clone.run("fetch", "--quiet", "origin", commit)
        return clone


class Scratch(Git):
    """Shares a clone's objects but not its branches, which would tell the check what happened later."""

    @classmethod
    def of(cls, clone: Git, path: Path) -> "Scratch":
        path.mkdir(parents=True)
        scratch = cls(path.resolve())
        scratch.run("init", "--quiet", "--initial-branch=main", "--template=")
        objects = clone.run("rev-parse", "--path-format=absolute", "--git-path", "objects")
        (path / ".git" / "objects" / "info" / "alternates").write_bytes(objects)
        return scratch

    def go_to(self, commit: str, notes: Collection[str] = ()) -> None:
        """Only the notes and the Markdown beside them are written out: a check reads the code from git."""
        self.run("update-ref", "HEAD", commit)
        self.run("read-tree", commit)
        folders = {posixpath.dirname(note) for note in notes}
        wanted = [
            path
            for path in self.text("ls-files", "-z").split("\0")
            if path in notes or (path.endswith(".md") and posixpath.dirname(path) in folders)
        ]
        if wanted:
            # A clone may lack a large neighbour. A note that is missing fails its check.
            self.run("-c", "core.autocrlf=false", "checkout-index", "--force", "--", *wanted, succeeds=(0, 1, 128))

    def uncorrected(self, commit: str, note: str) -> str:
        """A twin of the commit, whose author left the note alone."""
        self.run("read-tree", commit)
        self.run("update-index", "--add", "--cacheinfo", "100644", self.text("rev-parse", f"{commit}^:{note}"), note)
        tree = self.text("write-tree", "--missing-ok")
        identity = {"NAME": "Benchmark", "EMAIL": "benchmark@example.invalid"}
        identity["DATE"] = self.text("log", "-1", "--format=%cI", commit)
        variables = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
        arguments = ("commit-tree", "--no-gpg-sign", "-p", f"{commit}^", "-m", "Change", tree)
        return self.run(*arguments, succeeds=(0,), **variables).decode().strip()
