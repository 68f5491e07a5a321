"""What a revision's own .gitignore files leave out."""

from typing import TYPE_CHECKING

from analysis.kept import kept, stored
from analysis.repository.project import Project
from analysis.repository.tree import path_patterns

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def is_ignored(project: Project, path: str) -> bool:
    """A folder ends in a slash."""
    lists = filter(None, map(project.file, project.tree.paths.named(".gitignore")))
    return any(
        _ignores(project, *each, path) for each in lists if path.startswith(each.path.removesuffix(".gitignore"))
    )


def ignores_within(project: Project, folder: str) -> bool:
    """Whether the top .gitignore names files in it, which then keep it alive on disk."""
    lines = project.files.text(project.tree.blobs.get(".gitignore", "")).splitlines()
    return any(line.lstrip("/").startswith(f"{folder}/*") for line in lines)


@stored
def _ignores(project: Project, list_path: str, blob: str, path: str) -> bool:
    return _rules(project, blob).match_file(path.removeprefix(list_path.removesuffix(".gitignore")))


@kept
def _rules(project: Project, blob: str) -> "GitIgnoreSpec":
    return path_patterns(project.files.text(blob).splitlines())
