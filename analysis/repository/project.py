"""One project at one revision: everything that a claim is checked against."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.inputs import Limits, PinnedProject, Services
from analysis.kept import Kept, kept
from analysis.repository.commits import CommitStore
from analysis.repository.edits import blobs_of
from analysis.repository.files import File, Files
from analysis.repository.history import FileChange, History
from analysis.repository.objects import GitObjects
from analysis.repository.roles import Role, is_borrowed, prominence, role_of
from analysis.repository.scan import Scanner
from analysis.repository.tree import extension_of, kept_index, name_of, path_patterns, read_tree
from analysis.repository.uses import Sighting
from analysis.repository.versions import EarlierVersions, earlier_versions, size_limit
from stilltrue.artifact import Coverage

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_LISTED_SKIPS = 1000
LIMIT_REASONS = ("max_files", "max_bytes")


class Project:
    """`unread` says why each source file that could not be searched was not."""

    def __init__(
        self, pinned: PinnedProject, limits: Limits, objects: GitObjects, services: Services, kept: Kept
    ) -> None:
        self.pinned = pinned
        self.kept = kept
        self.objects = objects
        self.services = services
        self.tree = read_tree(objects, pinned.revision, pinned.overlay)
        self.tree.paths = kept_index(kept, "today", [*self.tree.blobs, *self.tree.opaque])
        self.files = Files(objects, self.tree.uncommitted, services, kept)
        self.unread = {path: reason for path, reason in self.tree.opaque.items() if _is_unread_source(path, reason)}
        self.searchable = self._within(limits)
        self._skipped = {path: reason for path, reason in self.unread.items() if reason in LIMIT_REASONS}
        self.best_sightings: dict[str, Sighting | None] = {}
        self._files_with: dict[str, list[File]] = {}
        self._changes_with: dict[str, list[FileChange]] = {}
        self._scan_of: dict[str, _Scan] = {}

    def _within(self, limits: Limits) -> dict[str, list[File]]:
        """The files to search, by blob, the most prominent first."""
        paths = sorted(path for path in self.tree.blobs if role_of(path) is not Role.INERT)
        sizes = self.files.sizes({self.tree.blobs[path] for path in paths})
        # Among equals the shortest comes first, since it is the quickest to parse.
        paths.sort(key=lambda path: (prominence(path)[:-1], sizes.get(self.tree.blobs[path], 0)))
        searchable: dict[str, list[File]] = defaultdict(list)
        count = total = 0
        for path in paths:
            blob = self.tree.blobs[path]
            size = sizes.get(blob)
            is_program = role_of(path) in (Role.SOURCE, Role.UNSUPPORTED)
            if size is None or size > size_limit(role_of(path)):
                if is_program:
                    self.unread[path] = "missing_object" if size is None else "too_large"
            elif count >= limits.max_files or total + size > limits.max_bytes:
                self.unread[path] = "max_files" if count >= limits.max_files else "max_bytes"
            else:
                count, total = count + 1, total + size
                searchable[blob].append(File(path, blob))
        return searchable

    def file(self, path: str) -> File | None:
        """The readable file at `path` today."""
        return File(path, self.tree.blobs[path]) if path in self.tree.blobs and path not in self.unread else None

    @cached_property
    def history(self) -> History:
        store = CommitStore(self.objects, self.services.cache, self.kept, self.pinned.repository_identity)
        return History(store, self.pinned.revision, self.tree, self.pinned.branches, self.kept)

    @property
    def knows_all_paths(self) -> bool:
        """Whether a path that history lacks really never existed."""
        return self.history.complete and not self.objects.shallow_boundary

    @property
    def knows_all_names(self) -> bool:
        return self.knows_all_paths and self.earlier_versions.is_whole

    @property
    def lacks_history(self) -> bool:
        """Whether this is a shallow or partial clone, as opposed to a history that is too long to read."""
        return not self.knows_all_paths or self.earlier_versions.has_gaps

    @cached_property
    def earlier_versions(self) -> EarlierVersions:
        return earlier_versions(self.history, self.files, self.pinned.revision)

    @cached_property
    def branch_files(self) -> dict[str, list[tuple[str, File]]]:
        """By blob, the searchable files that differ on other branches, each with its branch."""
        found: dict[str, list[tuple[str, File]]] = defaultdict(list)
        for branch, files in self.history.other_branches:
            for path, blob in files.items():
                if len(blob) > 1 and role_of(path) in (Role.SOURCE, Role.CONFIG) and not is_borrowed(path):
                    found[blob].append((branch, File(path, blob)))
        return found

    def expect(self, names: Collection[str]) -> None:
        """Announce names before asking for them, so that one pass over the files serves them all."""
        if new_names := {name for name in names if name not in self._scan_of}:
            self._scan_of |= dict.fromkeys(new_names, _Scan(self, new_names))

    def search_only(self, extensions: Collection[str]) -> None:
        """Spare reading the other files, where nothing that is looked for could be in them."""
        self.searchable = {
            blob: files for blob, files in self.searchable.items() if extension_of(files[0].path) in extensions
        }

    def _scan(self, name: str) -> "_Scan":
        if name not in self._scan_of:
            self.expect([name])
        return self._scan_of[name]

    def files_with(self, name: str) -> list[File]:
        """Today's files that may hold `name`, the most prominent first."""
        if name not in self._files_with:
            blobs = self._scan(name).today.get(name, ())
            self._files_with[name] = [file for blob in blobs for file in self.searchable[blob]]
        return self._files_with[name]

    def changes_with(self, name: str) -> list[FileChange]:
        """The changes that may have removed `name` or altered what stands near it, newest first."""
        if name not in self._changes_with:
            changes = self.history.changes_between(map(blobs_of, self._scan(name).earlier.get(name, ())))
            self._changes_with[name] = [change for change in changes if role_of(change.path) is not Role.INERT]
        return self._changes_with[name]

    def ever_had(self, name: str) -> bool:
        return bool(self.files_with(name) or self.changes_with(name) or self._scan(name).distant.get(name))

    def branch_files_with(self, name: str) -> list[tuple[str, File]]:
        return [entry for blob in self._scan(name).elsewhere.get(name, ()) for entry in self.branch_files[blob]]

    def is_ignored(self, path: str) -> bool:
        """By the revision's own .gitignore files. A folder ends in a slash."""
        lists = filter(None, map(self.file, self.tree.paths.named(".gitignore")))
        return any(self._ignores(*each, path) for each in lists)

    def ignores_within(self, folder: str) -> bool:
        """Whether the top .gitignore names files in it, which then keep it alive on disk."""
        lines = self.files.text(self.tree.blobs.get(".gitignore", "")).splitlines()
        return any(line.lstrip("/").startswith(f"{folder}/*") for line in lines)

    def _ignores(self, list_path: str, blob: str, path: str) -> bool:
        base = list_path.removesuffix(".gitignore")
        return path.startswith(base) and self._ignore_rules(blob).match_file(path[len(base) :])

    @kept
    def _ignore_rules(self, blob: str) -> "GitIgnoreSpec":
        return path_patterns(self.files.text(blob).splitlines())

    def was_only_untracked(self, deletion: FileChange) -> bool:
        """Whether the commit that deleted a file was also the one to have git ignore it."""
        edits = (other for other in self.history.changes_in(deletion.commit) if name_of(other.path) == ".gitignore")
        return any(
            self._ignores(edit.path, edit.new, deletion.path) > self._ignores(edit.path, edit.old, deletion.path)
            for edit in edits
        )

    def skip(self, path: str, reason: str) -> None:
        """Record that something which could have changed the result was left out."""
        self._skipped.setdefault(path, reason)

    def coverage(self) -> Coverage:
        unsupported = Counter(f".{extension_of(path)}" for path in self.tree.blobs if role_of(path) is Role.UNSUPPORTED)
        skipped = sorted(self._skipped.items())
        listed = skipped[:MAX_LISTED_SKIPS]
        if more := len(skipped) - len(listed):
            listed.append((f"and {more} more", skipped[-1][1]))
        return {
            "state": "partial" if skipped else "available",
            "files": sum(map(len, self.searchable.values())),
            "unsupported": dict(sorted(unsupported.items())),
            "skipped": [{"path": path, "reason": reason} for path, reason in listed],
        }


class _Scan:
    """Where a set of names occurs. Each place is searched when it is first asked about."""

    def __init__(self, project: Project, names: Collection[str]) -> None:
        self._project = project
        self._scanner = Scanner(names, project.files, project.services, project.pinned.repository_identity)

    @cached_property
    def today(self) -> dict[str, list[str]]:
        return self._scanner.blobs_by_name(self._project.searchable, "today")

    @cached_property
    def earlier(self) -> dict[str, list[str]]:
        return self._scanner.edits_by_name(self._project.earlier_versions.recent, "earlier")

    @cached_property
    def distant(self) -> dict[str, list[str]]:
        return self._scanner.edits_by_name(self._project.earlier_versions.distant, "distant")

    @cached_property
    def elsewhere(self) -> dict[str, list[str]]:
        return self._scanner.blobs_by_name(self._project.branch_files, "elsewhere")


def _is_unread_source(path: str, reason: str) -> bool:
    return role_of(path) is Role.SOURCE and reason not in ("symlink", "submodule")


@contextmanager
def open_project(pinned: PinnedProject, limits: Limits, git_dir: Path, services: Services) -> Iterator[Project]:
    def is_current(last: Kept) -> bool:
        return not objects.sizes([blob for blob, reason in last.unreadable.items() if reason == "missing_object"])

    with (
        closing(GitObjects(git_dir)) as objects,
        services.shelf.lend((git_dir, objects.shallow_boundary), is_current) as kept,
    ):
        objects.unreadable |= kept.unreadable
        project = Project(pinned, limits, objects, services, kept)
        yield project
        project.files.forget_read_ahead()
        kept.unreadable = objects.unreadable
