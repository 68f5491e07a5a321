"""The account that an artifact gives of what was read of a project, and what was not."""

from collections import Counter
from functools import cached_property

from analysis.repository.gaps import INCOMPLETE_HISTORY, MISSING_BRANCH, listed
from analysis.repository.objects import MISSING
from analysis.repository.project import Project
from analysis.repository.selection import unsupported_among
from analysis.repository.tree import extension_of
from stilltrue.artifact import Coverage

# Finding an old blob's path takes a pass over the log.
_MAX_NAMED_OBJECTS = 200


class ObjectNames:
    def __init__(self, project: Project) -> None:
        self._project = project

    def of(self, object_id: str) -> str:
        """A path or a branch that has it. The revision's history, and whatever else has no name, is `.`."""
        if name := self.today.get(object_id):
            return name
        return (self._project.has_read_history and self._project.history.log.path_with(object_id)) or "."

    @cached_property
    def today(self) -> dict[str, str]:
        tree, pinned = self._project.tree, self._project.pinned
        named = (*tree.blobs.items(), *tree.links.items(), *pinned.branches.items())
        return {object_id: name for name, object_id in reversed(named)} | {pinned.revision: "."}


def coverage_of(project: Project) -> Coverage:
    _skip_what_git_could_not_give(project)
    unsupported = Counter(f".{extension_of(path)}" for path in unsupported_among(project.tree.blobs, project.kept))
    return {
        "state": "partial" if project.gaps else "available",
        "files": project.searchable_count,
        "unsupported": dict(sorted(unsupported.items())),
        "skipped": listed(project.gaps),
    }


def _skip_what_git_could_not_give(project: Project) -> None:
    unreadable, blind_spots, names = project.objects.unreadable, set(project.files.blind_spots), ObjectNames(project)
    for path in project.absent:
        project.skip(path, unreadable[project.tree.blobs[path]], "project" if project.lacks_many_files else "claim")
    if project.has_read_history and project.lacks_most_history(len(blind_spots - names.today.keys())):
        project.skip(".", INCOMPLETE_HISTORY, "history")
        blind_spots &= names.today.keys()
    for object_id in sorted(project.objects.damaged)[:_MAX_NAMED_OBJECTS]:
        project.skip(names.of(object_id), unreadable[object_id], "project")
    for blob in sorted(blind_spots)[:_MAX_NAMED_OBJECTS]:
        project.skip(names.of(blob), MISSING)
    for branch in project.unread_branches:
        project.skip(branch, MISSING_BRANCH)
