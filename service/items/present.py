"""A project as it stands now, for memory that is asked about between checks."""

import hashlib
import os
import posixpath
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from analysis.inputs import Overlay, PinnedProject, ProjectTask
from analysis.pinning import Repository, branch_tips, locate_repository
from hosts.checkouts import repository_folder
from local.sites import MAX_SETTINGS_BYTES, Site, read_committed
from local.worktree import capture_overlay
from service.context import Context
from service.jobs.pinning import pin_projects
from service.projects.registry import git_dirs_of, reads_remote
from stilltrue.contract import ProjectReference
from stilltrue.errors import StilltrueError
from stilltrue.git import run_git
from stilltrue.memory import Truth
from stilltrue.notes import USUAL_NOTES
from stilltrue.pinned import FETCH_SECONDS, Origin
from store.database import AnyRow
from store.projects import get_projects
from worker.access import Access
from worker.messages import Analyse
from worker.mirrors import Mirrors

_LINK_MODE = b"120000"
_MAX_LINKS = 8


@dataclass
class Clone:
    """A repository on this machine at its HEAD, and `with_edits` its work tree too."""

    project_id: str
    repository: Repository
    with_edits: bool = True
    _touched: dict[str, list[str] | None] = field(default_factory=dict)

    @cached_property
    def site(self) -> Site:
        is_work_tree = self.with_edits and self.repository.work_tree
        return Site(self.project_id, self.repository, None if is_work_tree else self.repository.head)

    @cached_property
    def overlay(self) -> Overlay | None:
        """As a check captures it, so that the two have one digest."""
        globs = (*USUAL_NOTES, *self.site.settings.notes)
        return capture_overlay(self.repository, globs) if self.site.revision is None else None

    def has_changed(self, truth: Truth) -> bool:
        """Whether any code that the verdict rests on differs from what was checked."""
        if (truth.revision, truth.working_tree_digest) == (self.repository.head, self.overlay and self.overlay.digest):
            return False
        return truth.files is None or any(self._differs(truth, path, digest) for path, digest in truth.files.items())

    def _differs(self, truth: Truth, path: str, digest: str | None) -> bool:
        if truth.revision and not truth.working_tree_digest and not self._was_touched(path, truth.revision):
            return False
        content = self.site.read(path) if digest else None
        return content is None or hashlib.sha256(content).hexdigest() != digest

    def _was_touched(self, path: str, since: str) -> bool:
        if since not in self._touched:
            command = (f"--git-dir={self.repository.git_dir}", "diff-tree", "-r", "-z", "--name-only", "--no-renames")
            done = run_git(*command, "--end-of-options", since, self.repository.head, check=False)
            edited = [*self.overlay.files, *self.overlay.deleted] if self.overlay else []
            self._touched[since] = None if done.returncode else os.fsdecode(done.stdout).split("\0") + edited
        touched, folder = self._touched[since], f"{path.rstrip('/')}/"
        return touched is None or any(each == path or each.startswith(folder) for each in touched)


class Present:
    """`clone` is None for a project that is reached by its URL. Only this machine's own account sees a work tree."""

    def __init__(self, context: Context, project_id: str) -> None:
        self._context = context
        with context.database.read() as connection:
            self._project = get_projects(connection, context.caller.workspace_id, [project_id])[project_id]
        repository = _repository_of(context, self._project)
        is_own = context.caller.local or (context.caller.is_first_operator and not context.settings.fleet)
        self.clone = repository and Clone(project_id, repository, with_edits=is_own)

    def has_changed(self, truth: Truth) -> bool:
        """No remote is asked: workers keep the record of its tips fresh."""
        if self.clone:
            return self.clone.has_changed(truth)
        tips = self._project.tips
        return not tips or truth.revision not in (tips["head"], *tips["branches"].values())

    @cached_property
    def request(self) -> Analyse:
        """A check of it, with no notes yet."""
        project_id, identity = self._project.id, self._project.repository_identity
        if self.clone:
            git_dir, head = self.clone.repository.git_dir, self.clone.repository.head
            project = PinnedProject(project_id, identity, head, branch_tips(git_dir), self.clone.overlay)
            return Analyse(ProjectTask("check", project), Origin.at(git_dir))
        ((pinned, origin, error),) = pin_projects(self._context, [ProjectReference(project_id=project_id)])
        if error:
            raise error
        project = PinnedProject(project_id, identity, pinned["revision"], pinned["branches"])
        return Analyse(ProjectTask("check", project), origin)

    def read(self, path: str) -> tuple[str, bytes | None]:
        """The file's own path, which is another if `path` is a link, and its content if there is such a file."""
        if self.clone and self.clone.site.revision is None and (top := self.clone.site.work_tree):
            file = self.clone.site.file_on_disk(path)
            return str(file.relative_to(top)) if file else path, self.clone.site.read(path)
        if self.clone:
            return _committed_file(self.clone.repository.git_dir, self.clone.repository.head, path)
        settings, revision = self._context.settings, self.request.task.project.revision
        access, is_server = Access.of(settings, self._context.caller.workspace_id), not self._context.caller.local
        mirrors = Mirrors(access, FETCH_SECONDS, own_group=is_server)
        with mirrors.hold_files(self._project.url, revision) as git_dir:
            return _committed_file(git_dir, revision, path)


def repository_here() -> Repository | None:
    """The one that the command runs in."""
    try:
        return locate_repository(Path(os.curdir).absolute())
    except (StilltrueError, OSError):
        return None


def _repository_of(context: Context, project: AnyRow) -> Repository | None:
    """The work tree that a command runs in comes before the project's others."""
    clones = git_dirs_of(context, project.id)
    here = repository_here() if context.caller.local else None
    if here and (here.remote == project.repository_identity or here.common_dir in clones):
        return here
    for git_dir in () if reads_remote(context, project, clones) else clones:
        with suppress(StilltrueError):
            return locate_repository(repository_folder(git_dir))
    return None


def _committed_file(git_dir: Path, revision: str, path: str) -> tuple[str, bytes | None]:
    too_large = StilltrueError("file_too_large", f"{path} is over {MAX_SETTINGS_BYTES >> 20} MiB.")
    git = (f"--git-dir={git_dir}", "--literal-pathspecs")
    for _ in range(_MAX_LINKS):
        entry = run_git(*git, "ls-tree", "--full-tree", revision, "--", path, check=False).stdout.split()
        if entry[:1] != [_LINK_MODE]:
            break
        target = os.fsdecode(run_git(*git, "cat-file", "blob", entry[2].decode()).stdout)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    return path, read_committed(git_dir, revision, path, too_large)
