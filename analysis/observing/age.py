"""When each line of a note was written."""

from functools import cached_property

from analysis.inputs import Note
from analysis.repository.history import WORK_TREE
from analysis.repository.project import Project
from analysis.repository.words import holds_word

UNKNOWN = 1 << 61
"""Later than every commit, and earlier than uncommitted edits."""
_MAX_VERSIONS = 300


class NoteAge:
    """A committed note's history dates each line. Any other note has one date, that of its last edit."""

    def __init__(self, note: Note, project: Project, path: str | None) -> None:
        self._note = note
        self._project = project
        self._path = path

    def written(self, line: str) -> int:
        return self._first_seen.get(line.encode().strip()) or self._note.written_at or UNKNOWN

    def first_mentioned(self, text: str) -> int | None:
        """When these words first stood in a committed note, whatever was edited around them since."""
        words = text.encode()
        return min((time for line, time in self._first_seen.items() if holds_word(words, line)), default=None)

    @property
    def is_exact(self) -> bool:
        return bool(self._first_seen)

    @cached_property
    def _first_seen(self) -> dict[bytes, int]:
        changes = self._project.history.changes_of(self._path) if self._path else []
        first_seen: dict[bytes, int] = {}
        for change in sorted(changes[:_MAX_VERSIONS], key=lambda change: -change.time):
            if change.new and change.commit != WORK_TREE:
                first_seen |= dict.fromkeys(self._project.files.lines(change.new), change.time)
        return first_seen
