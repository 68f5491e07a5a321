"""What the commits after a base, and the uncommitted edits, did to paths, lines and definitions."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import closing

from analysis.facts import Definition
from analysis.manifests import is_lock_file, is_manifest
from analysis.repository.commits import Commit, Edit, list_commits, read_edits
from analysis.repository.declarations import Declarations
from analysis.repository.difference import uncommitted_edits, versions_of
from analysis.repository.edits import touched
from analysis.repository.files import File, is_binary
from analysis.repository.history import WORK_TREE
from analysis.repository.hunks import Hunk, hunks_between, lines_of
from analysis.repository.objects import GitObjects
from analysis.repository.project import Project
from analysis.repository.roles import PROGRAM_ROLES, Role, role_of
from analysis.repository.scan import Matcher
from analysis.repository.tree import folder_of, name_of

# After more than these, next to nothing is left untouched.
_MAX_EDITS = 1000


class Changeset:
    """`edits` are those of each of its `commits`, and `net` lead from the base to today, by path.

    Only the files in `code` are read. `first_edit` is the number in the log of the oldest.
    """

    def __init__(
        self, project: Project, commits: set[str], edits: list[Edit], net: dict[str, Edit], code: set[str]
    ) -> None:
        self._files = project.files
        self.commits, self.net = commits, net
        log = project.history.log
        numbers = (log.commit_numbers[commit] for commit in commits if commit != WORK_TREE)
        self.first_edit = log.start_of(min(numbers, default=len(log.commit_ids)))
        self.code_edits = [edit for edit in edits if edit.path in code]
        self.paths = {edit.path for edit in edits}
        self.places = {place for path in self.paths for place in _with_its_folders(path)}
        self.has_manifest = any(is_manifest(path) or is_lock_file(path) for path in self.paths)
        # A module goes by the name of its file or folder.
        coming_or_going = (edit.path for edit in edits if not (edit.old and edit.new))
        names = (
            name_of(place)
            for path in coming_or_going
            for place in _with_its_folders(path)
            if place == path or place not in project.tree
        )
        self._moved_names = "\n".join(names).encode()
        rewrites = [edit for edit in net.values() if edit.old and edit.new and edit.path in code]
        self._rewrites = {edit.path: edit for edit in rewrites}
        self.rewritten_files = [File(edit.path, edit.new) for edit in rewrites]
        self._hunks: dict[str, list[Hunk]] = {}

    def rewrites(self, path: str, definition: Definition) -> bool:
        if (edit := self._rewrites.get(path)) and path not in self._hunks:
            self._hunks[path] = hunks_between(*(lines_of(self._files.content(blob)) for blob in (edit.old, edit.new)))
        lines, hunks = range(definition.start_line, definition.end_line + 1), self._hunks.get(path, [])
        first = bisect_right(hunks, lines.start, key=lambda hunk: hunk.new.stop)
        return any(hunk.touches(lines) for hunk in hunks[first : first + 1])

    def terms_met(self, terms: Iterable[bytes]) -> tuple[set[bytes], set[bytes], set[bytes]]:
        """Those that it may have taken away or rewritten, those near that too, and all in the files that it edited."""
        matcher, files = Matcher(terms), self._files
        lost = matcher.terms_in(b"%b\n%b" % (self._moved_names, self._moved_names.replace(b"-", b"_")))
        near, beside = set[bytes](), matcher.terms_in("\n".join(self.paths).encode())
        terms_of: dict[str, set[bytes]] = {}
        for edit in self.code_edits:
            text = touched(files.content(edit.old), new := files.content(edit.new))
            lost |= matcher.terms_in(text.dropped)
            near |= matcher.terms_in(text.near)
            terms_of[edit.new] = set() if is_binary(new) else matcher.terms_in(new)
            beside |= terms_of[edit.new]
        telling = [file for file in self.rewritten_files if not terms_of[file.blob] <= lost]
        lost |= matcher.terms_in("\n".join(self._rewritten_names(telling)).encode())
        return lost, lost | near, lost | near | beside

    def _rewritten_names(self, files: list[File]) -> Iterator[str]:
        self._files.parse(files)
        for file in files:
            facts = self._files.facts(file)
            yield from (each.name for each in (facts.definitions if facts else ()) if self.rewrites(file.path, each))

    def drops_a_dependency(self, declarations: Declarations) -> bool:
        def names(path: str, blob: str) -> set[str]:
            return {each.name for each in declarations.manifest(path, blob).dependencies} if blob else set()

        edits = (edit for edit in self.code_edits if is_manifest(edit.path))
        return any(names(edit.path, edit.old) - names(edit.path, edit.new) for edit in edits)


def change_after(base: str, project: Project) -> Changeset | None:
    """None where it is too large, or git cannot give all of it."""
    if not project.knows_all_paths:
        return None
    log, revision, whole = project.history.log, project.pinned.revision, Commit((base,), 0, [])
    # An object that only this reading misses must not count as a gap of the check.
    with closing(GitObjects(project.objects.git_dir)) as probe:
        commits, is_listed = list_commits(probe, [revision, f"^{base}"])
        if not (is_listed and read_edits(probe, {revision: whole})):
            return None
        # An alarm names the commit that raised it, though a later one may have edited the same lines.
        steps = (number for number in map(log.commit_numbers.__getitem__, commits) if not log.is_side_merge(number))
        numbers = [number for step in steps for number in range(log.start_of(step), log.ends[step])]
        net, uncommitted = {edit.path: edit for edit in whole.edits}, uncommitted_edits(project)
        net |= {edit.path: Edit(edit.path, net.get(edit.path, edit).old, edit.new) for edit in uncommitted}
        every = (*map(log.edit, numbers), *uncommitted, *net.values())
        edits = list({(edit.path, edit.old, edit.new): edit for edit in every}.values())
        if len(edits) > _MAX_EDITS:
            return None
        read = [edit for edit in edits if role_of(edit.path) is not Role.INERT or is_manifest(edit.path)]
        probe.sizes({blob for edit in read for blob in versions_of(edit)} - project.tree.uncommitted.keys())
    # An absent file that is no program was most likely left out as data.
    absent = {edit.path for edit in read if not probe.unreadable.keys().isdisjoint(versions_of(edit))}
    if any(role_of(path) in PROGRAM_ROLES or is_manifest(path) for path in absent):
        return None
    return Changeset(project, {WORK_TREE, *commits}, edits, net, {edit.path for edit in read} - absent)


def _with_its_folders(path: str) -> Iterator[str]:
    while path:
        yield path
        path = folder_of(path)
