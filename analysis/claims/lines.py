"""Claims that something stands at a line, re-anchored by the line's content."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from analysis.claims.claim import Claim, Outcome, unchecked
from analysis.claims.members import find_members
from analysis.claims.paths import check_place
from analysis.claims.presence import is_own
from analysis.following.lines import follow_line
from analysis.mentions.line_numbers import LineNumbers, read_line_numbers
from analysis.mentions.references import Reference
from analysis.mentions.scope import Scope
from analysis.notes.blocks import Block
from analysis.repository.files import File
from analysis.repository.history import Change, last_departure
from analysis.repository.scan import holds_word
from analysis.repository.sightings import Sighting, Use, definitions_in
from analysis.repository.tree import stem_of

_MAX_VERSIONS = 40
_MAX_ANCHORS = 4
_ROUGH_LINES = 10
_ADJACENT = re.compile(r"\W*(?:(?:is|defined|at|in|on|method|function|field|constant|call)\W*)*")


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for numbers in read_line_numbers(block, scope):
        yield Claim("line", numbers.mention, _Line(scope, numbers).check)


@dataclass
class _Line:
    scope: Scope
    numbers: LineNumbers

    @cached_property
    def _written(self) -> int:
        mention = self.numbers.mention
        return self.scope.first_mentioned(mention) if self.numbers.is_attached else self.scope.written(mention)

    @cached_property
    def anchors(self) -> list[Reference]:
        """The names nearest to the number, which say what should stand there."""
        mention = self.numbers.mention
        start, end = mention.sentence
        references = [found for found in self.scope.references[mention.block] if start <= found.mention.start < end]
        references.sort(
            key=lambda found: min(abs(found.mention.end - mention.start), abs(found.mention.start - mention.end))
        )
        return references[:_MAX_ANCHORS]

    def check(self) -> Outcome | None:
        place, project = self.numbers.place, self.scope.project
        if not self.numbers.is_beside and (file := self._file_of_anchor()):
            if outcome := self._check_in(file, file.path, is_certain=stem_of(file.path) == self.anchors[0].name):
                return outcome
        if place is None or not place.located:
            return None
        if place.fate and len(place.fate.places) != 1:
            is_own_claim = self.numbers.is_beside and not self.numbers.is_attached
            outcome = check_place(place, self.scope) if is_own_claim else None
            return replace(outcome, replacement=None, last=None) if outcome else None
        paths = place.fate.places if place.fate else place.located.today[:4]
        files = [file for path in paths if (file := project.file(path))]
        outcomes = [self._check_in(file, place.located.formerly or file.path, self.numbers.is_beside) for file in files]
        if held := next((outcome for outcome in outcomes if outcome and outcome.verdict == "holds"), None):
            return None if place.fate and self.numbers.is_attached else held
        return outcomes[0] if len(outcomes) == 1 else None

    def _file_of_anchor(self) -> File | None:
        project = self.scope.project
        for anchor in self.anchors[:1]:
            found = [
                one
                for one in islice(find_members(project, anchor.parts), 4)
                if one.definition and is_own(one.file, one.definition)
            ]
            if len({one.file for one in found}) == 1:
                return found[0].file
        return None

    def _check_in(self, today: File, former_path: str, is_certain: bool) -> Outcome | None:
        """`is_certain` says that the note names this file, so that no anchor need confirm it."""
        project = self.scope.project
        first, last = self.numbers.ranges[0]
        lines = project.files.lines(today.blob)
        if lines == [b""] and today.blob in project.objects.unreadable:
            project.skip(today.path, project.objects.unreadable[today.blob])
            return unchecked(project.objects.unreadable[today.blob], "The file could not be read.")
        telling = self.anchors[:1] + [anchor for anchor in self.anchors[1:] if anchor.is_distinctive]
        if any(self._names_stand_in(today, anchor) for anchor in telling):
            return self._holds(today)
        changes = project.history.changes_of(former_path)
        versions = self._versions(changes)
        anchored = next(
            ((old, anchor) for anchor in telling for old in versions if self._names_stand_in(old, anchor)), None
        )
        is_inside = any(self._encloses(today, anchor) for anchor in self.anchors)
        is_certain = is_certain or self._line_of_anchor(today) is not None
        if (
            not anchored
            and not is_certain
            and not any(self._encloses(old, anchor) for anchor in self.anchors for old in versions[:1])
        ):
            return None
        then = (
            anchored[0]
            if anchored
            else next((old for old in versions[:3] if len(project.files.lines(old.blob)) > first), None)
        )
        if then is None:
            return self._changed(today, self._line_of_anchor(today), None, changes) if first > len(lines) else None
        old_lines = project.files.lines(then.blob)
        now = follow_line(old_lines, lines, self._telling_line(old_lines))
        now = now and now - self._telling_line(old_lines) + first
        if anchored and (defined := self._definition_line(today, anchored[1], then)):
            now = defined
        if now and first - self._slack <= now <= (first + last) // 2 + self._slack:
            misplaced = None if anchored or is_inside else self._line_of_anchor(today)
            if misplaced:
                return self._changed(today, misplaced, None, changes)
            return self._holds(today) if anchored or is_inside or self._was_written_against(then, changes) else None
        if is_inside and not anchored and now is None:
            return self._holds(today)
        return self._changed(today, now or self._line_of_anchor(today), then, changes)

    def _was_written_against(self, version: File, changes: list[Change]) -> bool:
        """A note that was committed together with the code may describe it as it was before."""
        written = self._written
        return any(change.new == version.blob and change.time < written for change in changes)

    @property
    def _slack(self) -> int:
        first, last = self.numbers.ranges[0]
        return _ROUGH_LINES if self.numbers.is_rough else 2 * (last > first)

    def _versions(self, changes: list[Change]) -> list[File]:
        """The file as it was when the line was written, then earlier, then later."""
        written = self._written
        versions = [change for change in changes if change.new]
        earlier = [change for change in versions if change.time <= written][:_MAX_VERSIONS]
        later = [change for change in reversed(versions) if change.time > written][:3]
        return [
            File(change.path, change.new) for change in earlier[:1] + later[:1] * (not earlier) + earlier[1:] + later
        ]

    def _telling_line(self, lines: list[bytes]) -> int:
        """The first line of the range that is more than a bracket or a blank."""
        first, last = self.numbers.ranges[0]
        near = range(first, min(len(lines), max(last, first + 2)) + 1)
        return next((number for number in near if len(lines[number - 1]) > 3), min(first, len(lines)))

    def _names_stand_in(self, file: File, anchor: Reference) -> bool:
        first, last = self.numbers.ranges[0]
        lines = self.scope.project.files.lines(file.blob)[max(0, first - 1 - self._slack) : last + self._slack]
        return holds_word(anchor.name.encode(), b"\n".join(lines))

    def _encloses(self, file: File, anchor: Reference) -> bool:
        first = self.numbers.ranges[0][0]
        definitions = definitions_in(self.scope.project, file, anchor.name)
        return any(found.start_line <= first <= found.end_line and found.kind != "class" for found in definitions)

    def _definition_line(self, today: File, anchor: Reference, then: File) -> int | None:
        """Where the number was that of the anchor's definition, the line of that definition today."""
        project, first = self.scope.project, self.numbers.ranges[0][0]
        was = [old for old in definitions_in(project, then, anchor.name) if old.line == first]
        same = [new for new in definitions_in(project, today, anchor.name) if was and new.container == was[0].container]
        return same[0].line if len(same) == 1 else None

    def _line_of_anchor(self, today: File) -> int | None:
        """Where the name that the number stands right beside is today."""
        mention, project = self.numbers.mention, self.scope.project
        if not self.anchors or stem_of(today.path) == (anchor := self.anchors[0]).name:
            return None
        ends, starts = zip(*((one.outer[1], one.outer[0]) for one in (anchor.mention, mention)), strict=True)
        if not _ADJACENT.fullmatch(mention.block.prose[min(ends) : max(starts)]):
            return None
        if definitions := definitions_in(project, today, anchor.name):
            return definitions[0].line if len(definitions) == 1 and definitions[0].kind != "class" else None
        word, first = anchor.name.encode(), self.numbers.ranges[0][0]
        lines = enumerate(project.files.lines(today.blob) if anchor.is_distinctive else (), 1)
        uses = [number for number, line in lines if holds_word(word, line) and not line.startswith(b"import")]
        return min(uses, key=lambda number: abs(number - first), default=None)

    def _holds(self, today: File) -> Outcome:
        return Outcome("holds", "The line is in place.", found=[self._sighting(today, self.numbers.ranges[0][0])])

    def _sighting(self, today: File, line: int) -> Sighting:
        definitions = (
            found for anchor in self.anchors for found in definitions_in(self.scope.project, today, anchor.name)
        )
        definition = next((found for found in definitions if found.start_line <= line <= found.end_line), None)
        return Sighting(Use.CODE, today, line, definition)

    def _changed(self, today: File, now: int | None, then: File | None, changes: list[Change]) -> Outcome:
        files, (first, last) = self.scope.project.files, self.numbers.ranges[0]
        departure = None
        if then:
            at = slice(telling := self._telling_line(files.lines(then.blob)) - 1, telling + 1)
            content = files.lines(then.blob)[at]
            since_then = changes[
                : 1 + max((index for index, change in enumerate(changes) if change.old == then.blob), default=0)
            ]
            departure = last_departure(since_then, lambda _, blob: files.lines(blob)[at] == content)
        if now is None:
            message = f"What stood at that line is no longer in {today.path}."
            return Outcome("changed", message, None, departure, paths=[today.path], is_minor=True)
        replacement = None
        if len(self.numbers.ranges) == 1:
            end = (
                follow_line(files.lines(then.blob), files.lines(today.blob), last)
                if then and first < last <= len(files.lines(then.blob))
                else None
            )
            mention, (start, stop) = self.numbers.mention, self.numbers.numbers
            numbers = iter((now, max(now, end or now + last - first)))
            text = re.sub(r"\d+", lambda _: str(next(numbers)), mention.block.source[start:stop])
            replacement = mention.block.source[mention.start : start] + text + mention.block.source[stop : mention.end]
        message = f"It is at line {now} of {today.path}."
        found = [self._sighting(today, now)]
        return Outcome("changed", message, str(now), departure, found, replacement=replacement, is_minor=True)
