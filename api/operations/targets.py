"""The projects that a person names on this machine: a work tree, `PATH@REV`, or one that is registered."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from analysis.pinning import Repository, locate_repository, normalise_remote, resolve_revision
from api.operations.service import Service, all_projects
from api.reports.dismissals import BASELINE_FILE, Baseline, parse_baseline
from api.reports.report import SHORT_COMMIT
from hosts.checkouts import repository_folder
from stilltrue.contract import Project
from stilltrue.errors import StilltrueError
from stilltrue.git import find_blob
from stilltrue.project_settings import SETTINGS_FILE, ProjectSettings, parse_settings

MAX_SETTINGS_BYTES = 16 << 20


@dataclass(frozen=True)
class Target:
    """`repository` is None for a project with no clone here. `revision` is None for a work tree, edits included."""

    project: Project
    repository: Repository | None
    revision: str | None

    @property
    def work_tree(self) -> Path | None:
        return self.repository.work_tree if self.repository else None

    @property
    def folder(self) -> Path | None:
        return (self.work_tree or self.repository.git_dir) if self.repository else None

    @cached_property
    def settings(self) -> ProjectSettings:
        content = self.read(SETTINGS_FILE)
        return ProjectSettings() if content is None else parse_settings(content, self._label(SETTINGS_FILE))

    @cached_property
    def baseline(self) -> Baseline:
        content = self.read(BASELINE_FILE)
        return parse_baseline(content, self._label(BASELINE_FILE)) if content else {}

    def file_on_disk(self, path: str) -> Path | None:
        """A regular file of the work tree. A link counts only if it stays inside: a repository must not aim a read."""
        if self.work_tree is None:
            return None
        real = Path(os.path.realpath(self.work_tree / path))
        inside = real.is_relative_to(self.work_tree) and ".git" not in real.relative_to(self.work_tree).parts
        return real if inside and real.is_file() else None

    def read(self, path: str) -> bytes | None:
        """A small file as this target has it, or None."""
        if self.repository is None:
            return None
        if self.revision is None:
            file = self.file_on_disk(path)
            if file is None:
                return None
            self._refuse_large(path, file.stat().st_size)
            return file.read_bytes()
        blob = find_blob(self.repository.git_dir, self.revision, path)
        if blob is None:
            return None
        self._refuse_large(path, blob.size)
        return blob.read()

    def _refuse_large(self, path: str, size: int) -> None:
        if size > MAX_SETTINGS_BYTES:
            raise StilltrueError("file_too_large", f"{self._label(path)} is over {MAX_SETTINGS_BYTES >> 20} MiB.")

    def _label(self, path: str) -> str:
        return f"{self.folder}/{path}" + (f" at {self.revision[:SHORT_COMMIT]}" if self.revision else "")


def find_targets(service: Service, arguments: Sequence[str], *, everything: bool = False) -> list[Target]:
    """With `everything`, each registered project that was not named follows those that were."""
    targets = [_named(service, argument) for argument in arguments or ([] if everything else [os.curdir])]
    if everything:
        named = {target.project.project_id for target in targets}
        targets += [_registered(service, each) for each in all_projects(service) if each.project_id not in named]
    if not targets:
        raise StilltrueError("no_projects", "No project is registered. Add one with `stilltrue project add PATH`.")
    return targets


def find_project(service: Service, name: str) -> Project | None:
    """A registered project, by its id, its URL or its short name."""
    identity = normalise_remote(name) or name
    found = [
        each for each in all_projects(service) if identity in (each.project_id, each.repository_identity, each.name)
    ]
    if len(found) > 1:
        choices = ", ".join(f"{each.project_id} ({each.repository_identity})" for each in found[:5])
        raise StilltrueError("ambiguous_project", f"Several projects are called {name!r}: {choices}.")
    return found[0] if found else None


def _named(service: Service, argument: str) -> Target:
    if located := locate(argument):
        return Target(service.project_of(located[0]), *located)
    name, _, revision = argument.rpartition("@")
    if project := find_project(service, argument):
        return _registered(service, project)
    if name and (project := find_project(service, name)):
        return _registered(service, project, revision)
    raise StilltrueError("unknown_project", f"{argument!r} is neither a path nor a registered project.", status=404)


def _registered(service: Service, project: Project, revision: str | None = None) -> Target:
    """A project whose clones are all gone is left to fail in the job, so that the others still run."""
    for git_dir in service.clones_of(project):
        try:
            repository = locate_repository(repository_folder(git_dir))
        except StilltrueError:
            continue
        return Target(project, repository, _pin(repository, revision))
    return Target(project, None, "HEAD" if revision is None else revision)


def _pin(repository: Repository, revision: str | None) -> str | None:
    if revision is not None:
        return resolve_revision(repository.git_dir, revision)
    return None if repository.work_tree else repository.head


def locate(argument: str) -> tuple[Repository, str | None] | None:
    """The repository and commit that `PATH` or `PATH@REV` names, or None where there is no such path.

    Both halves may hold an `@`, so the longest path that exists wins.
    """
    cuts = [len(argument), *(index for index in reversed(range(len(argument))) if argument[index] == "@")]
    for cut in cuts:
        path = argument[:cut] or os.curdir
        if not os.path.lexists(path):  # an agent's tool call passes through no shell
            path = os.path.expanduser(path)  # noqa: PTH111 (Path raises on an unknown user)
        if argument and os.path.lexists(path):
            repository = locate_repository(Path(path).absolute())
            return repository, _pin(repository, argument[cut + 1 :] if cut < len(argument) else None)
    return None
