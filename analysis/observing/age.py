"""When each line of a note was written."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice

from rapidfuzz import fuzz

from analysis.inputs import Note
from analysis.repository.history import WORK_TREE, FileChange
from analysis.repository.project import Project
from analysis.repository.roles import DOCUMENTS
from analysis.repository.tree import extension_of
from analysis.repository.words import offsets_of

UNKNOWN = 1 << 61
"""Later than every commit, and earlier than uncommitted edits."""
SAME_SITTING = 3600
"""A note is often committed this long before or after the change that it already describes."""
_MAX_VERSIONS = 300
_MAX_ORIGINS = 12
_MAX_WORDINGS = 50
_ALIKE = 80


class NoteAge:
    """A committed note's history dates each line. Any other line is as old as its file was when it was first seen."""

    def __init__(self, note: Note, project: Project, path: str | None) -> None:
        self._note = note
        self._project = project
        self._path = path
        self._dates: dict[bytes, FileChange] | None = None
        self._has_doubts = False

    def writing(self, line: str) -> FileChange | None:
        """The change that first had the line."""
        return self._first_seen.get(line.encode().strip())

    def written(self, line: str, number: int) -> int:
        if change := self.writing(line):
            return change.time
        times = self._note.line_times
        return (times[number - 1] if number <= len(times) else self._note.written_at) or UNKNOWN

    def first_mention(self, text: str) -> FileChange | None:
        """The change that first had these words, whatever was edited around them since."""
        return next((change for _, change in self._mentions(text)), None)

    def first_wording(self, text: str, line: str) -> FileChange | None:
        """The change that first had these words in a line much like this one."""
        mentions = islice(self._mentions(text), _MAX_WORDINGS)
        return next((change for old, change in mentions if fuzz.ratio(old, line.encode().strip()) > _ALIKE), None)

    def _mentions(self, text: str) -> Iterator[tuple[bytes, FileChange]]:
        lines, ends, changes = self._oldest_first if self.is_exact else (b"", [], [])
        for at in offsets_of(text.encode(), lines) if text else ():
            index = bisect_right(ends, at)
            yield lines[ends[index - 1] if index else 0 : ends[index] - 1], changes[index]

    @property
    def is_exact(self) -> bool:
        return bool(self._first_seen)

    @cached_property
    def _oldest_first(self) -> tuple[bytes, list[int], list[FileChange]]:
        lines = sorted(self._first_seen, key=lambda line: self._first_seen[line].time)
        ends = list(accumulate(len(line) + 1 for line in lines))
        return b"\n".join(lines), ends, [self._first_seen[line] for line in lines]

    @property
    def _first_seen(self) -> dict[bytes, FileChange]:
        """Whoever asks meets the doubt of a version that could not be read, and not only the first to ask."""
        asked = self._project.kept.asked
        if self._dates is None:
            doubts, self._dates = asked.doubts, self._date_lines()
            self._has_doubts = asked.doubts != doubts
        asked.doubts += self._has_doubts
        return self._dates

    def _date_lines(self) -> dict[bytes, FileChange]:
        changes = self._project.history.changes_of(self._path) if self._path else []
        versions = [*changes[:_MAX_VERSIONS], *islice(self._before_its_birth(changes), _MAX_VERSIONS)]
        first_seen: dict[bytes, FileChange] = {}
        for change in sorted(versions, key=lambda change: (-change.time, change.age)):
            if change.new and change.commit != WORK_TREE:
                first_seen |= dict.fromkeys(self._project.files.lines(change.new), change)
        return first_seen

    def _before_its_birth(self, changes: list[FileChange]) -> Iterator[FileChange]:
        """A note that was renamed, or cut out of another, is as old as the one that its lines came from."""
        birth = next((change for change in reversed(changes) if change.new), None)
        if birth is None or len(changes) > _MAX_VERSIONS:
            return
        history, files = self._project.history, self._project.files
        own = {line for line in files.lines(birth.new) if len(line) > 20}
        beside = [other for other in history.changes_in(birth.commit) if other.old and _is_document(other.path)]
        beside.sort(key=lambda other: (other.old != birth.new, bool(other.new)))
        for other in beside[:_MAX_ORIGINS]:
            if len(own.intersection(files.lines(other.old))) * 4 > len(own):
                yield from (change for change in history.changes_of(other.path) if change.age > birth.age)
                return


def _is_document(path: str) -> bool:
    return extension_of(path) in DOCUMENTS or path.endswith("rules")
