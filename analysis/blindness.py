"""Withdraw the verdicts that an object which could not be read might have changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from analysis.inputs import Note
from analysis.merging import leave_unchecked
from analysis.repository.coverage import ObjectNames
from analysis.repository.gaps import MISSING_BRANCH
from analysis.repository.objects import MISSING
from analysis.repository.project import Project
from stilltrue.artifact import QUIET_VERDICTS, Finding


class Blindness:
    def __init__(self, project: Project, notes: Sequence[Note]) -> None:
        self._project, self._names = project, ObjectNames(project)
        self._note_paths = {note.repository_path for note in notes}
        self._met: dict[int, set[str]] = {}
        self._written = self._known = 0

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Around the writing of each finding, in order. It is charged with the blobs missed since the one before."""
        blind_spots = self._project.files.blind_spots
        if len(blind_spots) > self._known:
            self._met[self._written] = set(blind_spots[self._known :])
        yield
        self._written, self._known = self._written + 1, len(blind_spots)

    def withdraw(self, findings: Sequence[Finding]) -> None:
        everywhere = self._where_anything_may_be()
        for index, finding in enumerate(findings):
            is_unseen = finding["verdict"] == "never_existed" or finding.get("reason") == "not_in_repository"
            # A folder is followed by where most of its files went, so one that cannot be read alters nothing.
            is_a_moved_folder = finding["verdict"] == "moved" and (finding["now"] or "").endswith("/")
            may_differ = is_unseen or (finding["verdict"] not in QUIET_VERDICTS and not is_a_moved_folder)
            if may_differ and (gap := self._missed_by(index) or (is_unseen and everywhere)):
                leave_unchecked(finding, gap[1], f"It cannot be told, because git could not read all of {gap[0]}.")

    def _missed_by(self, index: int) -> tuple[str, str] | None:
        """A note's earlier versions only date its lines, and are read for whichever claim comes first."""
        project = self._project
        gaps = ((self._names.of(blob), blob) for blob in sorted(self._met.get(index, ())))
        return next(
            ((path, project.objects.unreadable[blob]) for path, blob in gaps if path not in self._note_paths), None
        )

    def _where_anything_may_be(self) -> tuple[str, str] | None:
        project = self._project
        if first := min(project.objects.damaged, default=None):
            name = self._names.of(first)
            return "the history" if name == "." else name, project.objects.unreadable[first]
        # Of a few absent files, those that are no programs were most likely left out as data.
        if absent := [path for path in project.absent if path in project.unread or project.lacks_many_files]:
            return absent[0], MISSING
        return (f"the branch {min(project.unread_branches)}", MISSING_BRANCH) if project.unread_branches else None
