"""One project at one revision: everything that a claim is checked against."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path

from analysis.asked import ANYTHING, BRANCHES, Footprint, of_lines_with
from analysis.identity import analyser_digest
from analysis.inputs import Limits, PinnedProject, Services
from analysis.kept import Kept
from analysis.languages.registry import LANGUAGES, language_of, parser_identity
from analysis.repository.declaring import is_python
from analysis.repository.edits import EditTexts
from analysis.repository.elsewhere import Elsewhere
from analysis.repository.files import File, Files
from analysis.repository.gaps import LIMIT_REASONS, Gap, extent_of, is_much, wider
from analysis.repository.history import WORK_TREE, FileChange, History
from analysis.repository.ledger import Ledger
from analysis.repository.memory import MemoryWatch
from analysis.repository.objects import GitObjects
from analysis.repository.past import Past
from analysis.repository.roles import Role, role_of
from analysis.repository.scan import Hits, Scan, term_of
from analysis.repository.selection import select_files
from analysis.repository.store_state import common_dir
from analysis.repository.tree import WatchedBlobs, extension_of, kept_index, read_tree
from stilltrue.artifact import GapExtent

_SAMPLED_FILES = 200
_MAIN_LANGUAGES = 3

Traces = tuple[dict[str, Gap], list[str]]
"""What a copy of this process did that bears on the coverage: its gaps, and which parts of history it opened."""


class Project:
    """`unread` says why each source file that could not be searched was not. `absent` lists all that git lacks."""

    def __init__(
        self, pinned: PinnedProject, limits: Limits, objects: GitObjects, services: Services, kept: Kept, ledger: Ledger
    ) -> None:
        self.pinned = pinned
        self.kept, self._asked = kept, kept.asked
        self.objects = objects
        self.services = services
        self.tree = read_tree(objects, pinned.revision, pinned.overlay)
        self.tree.paths = kept_index(kept, "today", [*self.tree.blobs, *self.tree.opaque])
        self.files = Files(objects, self.tree.uncommitted, services, kept, ledger)
        self.edit_texts = EditTexts(self.files, objects)
        self.memory = MemoryWatch(self.files, self.edit_texts, kept)
        self._searchable, self.unread, self.absent = select_files(self.tree, limits, self.files, objects, kept)
        self._asked.today = set(self.tree.blobs.values())
        self.tree.blobs = WatchedBlobs(self.tree.blobs, self._asked)
        self.ledger = ledger
        self.gaps: dict[str, Gap] = {
            path: (why, "project") for path, why in self.unread.items() if why in LIMIT_REASONS
        }
        self._expected: set[bytes] = set()
        self.first_edit = 0
        """The number in the log at which searches of history end."""
        self._scan_entry = "today"
        self._files_with: dict[str, list[File]] = {}
        self._paths_with: dict[tuple[str, int | None], set[str]] = {}
        self._changes_with: dict[tuple[str, int | None, bool], list[FileChange]] = {}

    @property
    def searchable(self) -> dict[str, list[File]]:
        self._asked.key(ANYTHING)
        return self._searchable

    @property
    def searchable_count(self) -> int:
        return sum(map(len, self._searchable.values()))

    def file(self, path: str) -> File | None:
        """The readable file at `path` today."""
        return File(path, self.tree.blobs[path]) if path in self.tree.blobs and path not in self.unread else None

    @cached_property
    def history(self) -> History:
        return History(self.pinned, self.tree, self.objects, self.ledger, self.kept)

    @cached_property
    def _today(self) -> Scan:
        return Scan(self._scan_entry, self._searchable, self.files.stream, self._expected, self.ledger)

    @cached_property
    def _past(self) -> Past:
        parts = self.history, self.files, self.edit_texts, self.objects, self._expected, self.ledger
        return Past(*parts, self._stop_helper, self.first_edit)

    @contextmanager
    def short_sighted(self, first_edit: int) -> Iterator[None]:
        """Meanwhile names are looked for in no earlier edit and on no other branch, which spares most of the reading.

        Whatever is observed so, and whatever remembers it, must not be used afterwards.
        """
        gaps, expected, self.first_edit = dict(self.gaps), set(self._expected), first_edit
        vars(self).pop("_past", None)
        try:
            yield
        finally:
            self.gaps, self.first_edit, self._paths_with, self._changes_with = gaps, 0, {}, {}
            vars(self).pop("_past", None)
            self.kept.of_this_task.clear()
            self._expected &= expected

    def is_in_sight(self, change: FileChange) -> bool:
        log = self.history.log
        return change.commit == WORK_TREE or log.ends[log.commit_numbers[change.commit]] > self.first_edit

    def _stop_helper(self) -> None:
        """It would soon make the same search. The next one inherits the outcome."""
        if self.services.helper:
            self.services.helper.stop()

    @cached_property
    def _elsewhere(self) -> dict[bool, Elsewhere]:
        parts = self.history.branches, self.files, self._expected, self.ledger
        return {everywhere: Elsewhere(everywhere, *parts) for everywhere in (False, True)}

    @property
    def knows_all_paths(self) -> bool:
        """Whether a path that history lacks really never existed."""
        return self.history.complete and not self.history.is_shallow

    @property
    def knows_all_names(self) -> bool:
        return self.knows_all_paths and self._past.is_whole

    @property
    def lacks_history(self) -> bool:
        """Whether this is a shallow or partial clone, as opposed to a history that is too long to read."""
        return not self.knows_all_paths or (self.objects.is_partial and self._past.recent_gaps[0] > 0)

    @property
    def lacks_many_files(self) -> bool:
        return is_much(len(self.absent), len(self._searchable))

    def lacks_most_history(self, missed_versions: int = 0) -> bool:
        if not self.knows_all_paths or not self.objects.is_partial:
            return not self.knows_all_paths
        if not missed_versions and not self.has_searched_history:
            return False
        absent, present = self._past.recent_gaps
        return is_much(max(absent, missed_versions), present)

    @property
    def has_read_history(self) -> bool:
        return "history" in vars(self)

    @property
    def has_searched_history(self) -> bool:
        return "_past" in vars(self)

    def reach(self) -> tuple[int, ...]:
        return *self._past.reach, int(self.lacks_history)

    def newest_edit_keys(self) -> Iterator[list[str]]:
        return self._past.newest_keys()

    def forget_history(self) -> None:
        """Before any claim has asked. The coverage tells of history only if one does."""
        for name in ("history", "_past"):
            vars(self).pop(name, None)

    def expect(self, names: Collection[str]) -> None:
        """Announce names before asking for them, so that one pass over the files serves them all."""
        self._expected.update(map(term_of, names))

    def expect_parsing(self) -> None:
        """Tells the parser the main languages, judged by a sample of the files."""
        sample = islice(self._searchable.values(), 0, None, len(self._searchable) // _SAMPLED_FILES + 1)
        counts = Counter(filter(None, (language_of(files[0].path) for files in sample)))
        self.services.parser.expect([language for language, _ in counts.most_common(_MAIN_LANGUAGES)])

    def search_only(self, extensions: Collection[str]) -> None:
        """Spare reading the other files, where nothing that is looked for could be in them. Before any search."""
        self._scan_entry = "some of today"
        self._searchable = {
            blob: files for blob, files in self._searchable.items() if extension_of(files[0].path) in extensions
        }

    def files_with(self, name: str) -> list[File]:
        """Today's files that may hold `name`, the most prominent first."""
        self._asked.append(of_lines_with(name))
        if name not in self._files_with:
            self._files_with[name] = [file for blob in self._today.keys_with(name) for file in self._searchable[blob]]
            for blob in self.objects.damaged & self._searchable.keys() if self.objects.damaged else ():
                self.unread |= {file.path: self.objects.unreadable[blob] for file in self._searchable[blob]}
        return self._files_with[name]

    def changes_with(self, name: str, since: int | None = None) -> list[FileChange]:
        """The changes that may have removed `name` or altered what stands near it, newest first.

        History is read back to the commits that landed at `since`, or else for at least two years.
        """
        return self._changes(name, since, only_dropping=False)

    def changes_dropping(self, name: str, since: int | None = None) -> list[FileChange]:
        """Those of `changes_with` that may have taken away or altered a line with `name`. They are far fewer."""
        return self._changes(name, since, only_dropping=True)

    def changes_undefining(self, name: str, since: int | None = None) -> Iterator[FileChange]:
        """Lazily, those of `changes_dropping` that `may_undefine` it in a source file."""
        changes = (change for change in self.changes_dropping(name, since) if role_of(change.path) is Role.SOURCE)
        return (change for change in changes if self.may_undefine(name, change))

    def may_undefine(self, name: str, change: FileChange) -> bool:
        """Whether it left fewer lines that look like a definition of `name`, at some depth or on some owner."""
        return self._past.may_drop_a_definition(name, change.old, change.new, is_python(change.path))

    def _changes(self, name: str, since: int | None, *, only_dropping: bool) -> list[FileChange]:
        self._asked.append(of_lines_with(name, or_near=not only_dropping))
        if (key := (name, since, only_dropping)) not in self._changes_with:
            self._changes_with[key] = self._past.changes_with(name, since, only_dropping=only_dropping)
        return self._changes_with[key]

    def had_before(self, name: str, change: FileChange, since: int | None = None) -> bool:
        """Whether the version that a change replaced held `name`. `since` is what the change was found with."""
        return self.may_have_had(name, change, since) and self.files.holds_word(name, change.old)

    def may_have_had(self, name: str, change: FileChange, since: int | None = None) -> bool:
        """As far as can be told from its path, which costs next to nothing."""
        self._asked.append(of_lines_with(name))
        if (name, since) not in self._paths_with:
            # Whatever a file held is still in it, or some later change dropped it.
            today, earlier = self.files_with(name), self.changes_dropping(name, since)
            self._paths_with[name, since] = {file.path for file in today} | {each.path for each in earlier}
        return change.path in self._paths_with[name, since]

    def ever_had(self, name: str) -> bool:
        """May read all of history, and every branch."""
        return bool(self.files_with(name) or self._past.ever_had(name) or self.branch_files_with(name, everywhere=True))

    def branch_files_with(self, name: str, *, everywhere: bool = False) -> list[tuple[str, File]]:
        """The files in which the newest other branches, or all of them, may have added `name`."""
        self._asked.key(BRANCHES)
        return [] if self.first_edit else self._elsewhere[everywhere].files_with(name)

    def branch_with_path(self, path: str, *, everywhere: bool = False) -> tuple[str, str] | None:
        """The newest other branch that adds or changes a file with these segments in its path, and that file."""
        self._asked.key(BRANCHES)
        return None if self.first_edit else self._elsewhere[everywhere].with_path(path)

    def skip(self, path: str, reason: str, hides: GapExtent | None = None) -> None:
        """Record that something which could have changed the result was left out."""
        self._asked.append(Footprint(skips=[(path, reason, hides)]))
        self.gaps[path] = wider(self.gaps.get(path), (reason, hides or extent_of(reason)))

    def new_hits(self) -> dict[bytes, Hits]:
        """In today's files, since the call before. A copy of this process hands them to `learn_hits`."""
        return self._today.news() if "_today" in vars(self) else {}

    def learn_hits(self, hits: dict[bytes, Hits]) -> None:
        if hits:
            self._today.learn(hits)

    def traces(self) -> Traces:
        return self.gaps, [name for name in ("history", "_past") if name in vars(self)]

    def absorb(self, traces: Traces) -> None:
        for path, gap in traces[0].items():
            self.skip(path, *gap)
        for name in traces[1]:
            getattr(self, name)

    @property
    def unread_branches(self) -> Collection[str]:
        return self.history.branches.unread if self.has_read_history else ()


@contextmanager
def open_project(pinned: PinnedProject, limits: Limits, git_dir: Path, services: Services) -> Iterator[Project]:
    analyser = " ".join([analyser_digest(), *(parser_identity(language)["version"] for language in LANGUAGES)])
    with closing(GitObjects(git_dir)) as objects:
        ledger = Ledger(services.cache, objects, analyser, pinned.revision)
        with services.shelf.lend(common_dir(git_dir), ledger.epoch) as kept:
            ledger.serve(kept)
            project = Project(pinned, limits, objects, services, kept, ledger)
            yield project
            project.memory.forget_texts()
            ledger.close()
