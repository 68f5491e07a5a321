"""Claims that something stands at a line, re-anchored by the line's content."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from analysis.observing.claim import Claim, Observation, unchecked
from analysis.observing.following.lines import follow_line
from analysis.observing.forms.paths import check_place
from analysis.observing.forms.presence import is_own, skipped
from analysis.observing.resolving.anchors import Anchors
from analysis.observing.resolving.line_numbers import LineNumbers, read_line_numbers
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block
from analysis.reading.names import is_distinctive
from analysis.repository.files import File
from analysis.repository.history import Departure, FileChange, last_departure
from analysis.repository.owners import find_members
from analysis.repository.sightings import Sighting, Use
from analysis.repository.tree import stem_of
from analysis.repository.words import holds_word

_MAX_VERSIONS = 40
_LONG_RANGE = 20
_HEAD_LINES = 4
_DAY = 86_400
_LEADS_IN = re.compile(rb"//|/?\*|#[ \[]|@")
_WORD = re.compile(r"[A-Za-z_][\w-]*")


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for numbers in read_line_numbers(block, scope):
        yield Claim("line", numbers.mention, _Line(numbers, scope).check)


def _is_part_of(lines: list[bytes], cited: int, start: int) -> bool:
    """Whether a line is in the comment above what starts at another, or in that thing's list of parameters."""
    if abs(start - cited) > _HEAD_LINES:
        return False
    if cited < start:
        return all(map(_LEADS_IN.match, lines[cited - 1 : start - 1]))
    head = b"".join(lines[start - 1 : cited - 1])
    return head.count(b"(") > head.count(b")")


class _Line:
    def __init__(self, numbers: LineNumbers, scope: Scope) -> None:
        self._numbers = numbers
        self._scope = scope
        self._files = scope.project.files
        self._anchors = Anchors(numbers, scope)
        self._first, self._last = numbers.ranges[0]

    @cached_property
    def _written(self) -> int:
        mention = self._numbers.mention
        return self._scope.first_mentioned(mention) if self._numbers.is_attached else self._scope.written(mention)

    def check(self) -> Observation | None:
        numbers, place = self._numbers, self._numbers.place
        if (not numbers.is_beside or self._follows_another_file) and (seen := self._check_in_file_of_anchor()):
            return seen
        if place is None or not place.located or (self._scope.path in place.located.today and not numbers.is_attached):
            return None
        if self._follows_another_file and not any(self._is_anchored_in(path) for path in place.located.paths):
            return None
        if place.fate and len(place.fate.places) != 1:
            seen = check_place(place, self._scope) if numbers.is_beside and not numbers.is_attached else None
            return seen and replace(seen, replacement=None, last=None)
        files = filter(
            None, map(self._scope.project.file, place.fate.places if place.fate else place.located.today[:4])
        )
        observations = [self._check_in(file, place.located.formerly or file.path, numbers.is_beside) for file in files]
        if held := next((seen for seen in observations if seen and seen.verdict == "holds"), None):
            return None if place.fate and numbers.is_attached else held
        return observations[0] if len(observations) == 1 else None

    @property
    def _follows_another_file(self) -> bool:
        """Whether a module is named, without its extension, between the last path and the number."""
        place, number = self._numbers.place, self._numbers.mention
        between = number.block.text[place.mention.end : number.start] if place and not self._numbers.is_attached else ""
        words = (word for word in _WORD.findall(between)[-3:] if is_distinctive(word) or "-" in word)
        return any(map(self._scope.project.tree.paths.with_stem, words))

    def _is_anchored_in(self, path: str) -> bool:
        versions = self._versions(self._scope.project.history.changes_of(path))
        return any(self._anchors.stands_in(anchor, old) for anchor in self._anchors.telling for old in versions)

    def _check_in_file_of_anchor(self) -> Observation | None:
        anchors = self._anchors.nearest_first[:2]
        modules = [anchor for anchor in anchors if self._scope.project.tree.paths.with_stem(anchor.name)]
        for anchor in (modules or anchors)[:1]:
            found = islice(find_members(self._scope.project, anchor.parts), 4)
            files = {one.file for one in found if is_own(one.file, one.definition)}
            if len(files) == 1:
                file = files.pop()
                return self._check_in(file, file.path, is_named=stem_of(file.path) == anchor.name)
        return None

    def _check_in(self, today: File, former_path: str, is_named: bool) -> Observation | None:
        """`is_named` says that the note names this file, so that no anchor need confirm it."""
        project, anchors = self._scope.project, self._anchors
        lines = self._files.lines(today.blob)
        if reason := project.objects.unreadable.get(today.blob):
            return skipped(project, today.path, reason)
        standing = next((anchor for anchor in anchors.telling if anchors.stands_in(anchor, today)), None)
        if standing and self._last - self._first < _LONG_RANGE:
            return self._holds(today)
        changes = project.history.changes_of(former_path)
        versions = self._versions(changes)
        if standing:
            # A long range may still reach the head of a definition that has mostly moved out of it.
            now = anchors.followed(standing, versions[0], today) if versions else None
            has_moved = now is not None and not self._is_near(now)
            return self._changed(today, now, versions[0], changes) if has_moved else self._holds(today)
        for anchor in anchors.telling:
            if then := next((old for old in versions if anchors.stands_in(anchor, old)), None):
                now = anchors.followed(anchor, then, today) or self._follow(then, today) or anchors.line_today(today)
                return self._holds(today) if self._is_near(now) else self._changed(today, now, then, changes)

        is_inside = anchors.around(today, self._first) is not None
        was_inside = any(anchors.around(old, self._first) for old in versions[:1])
        then = next((old for old in versions[:3] if len(self._files.lines(old.blob)) > self._first), None)
        now = self._follow(then, today) if then else None
        if not was_inside and not is_inside and (named_line := anchors.line_today(today)):
            return self._changed(today, named_line, then if not self._is_near(now) else None, changes)
        if not is_named and not was_inside:
            return None
        if then is None:
            # A number that the file never reached belongs to some other file, unless the note joins the two.
            is_past_end = self._first > len(lines) and self._numbers.is_attached
            return self._changed(today, None, None, changes) if is_past_end else None
        if self._is_near(now) or (now is None and is_inside):
            return self._holds(today) if is_inside or self._was_surely_seen(then, versions, changes) else None
        return self._changed(today, now or anchors.line_today(today), then, changes)

    def _was_surely_seen(self, then: File, versions: list[File], changes: list[FileChange]) -> bool:
        """With no anchor at the line, that it has not moved says little unless the number was taken from `then`."""
        content = self._files.content(then.blob)
        if any(holds_word(anchor.name.encode(), content) for anchor in self._anchors.telling if anchor.is_distinctive):
            return False
        if self._scope.is_dated_exactly:
            # A note that was committed together with the code may describe it as it was before.
            return any(change.new == then.blob and change.time < self._written for change in changes)
        at = slice(self._first - 1, self._first)
        return len({line for version in versions for line in self._files.lines(version.blob)[at]}) == 1

    def _is_near(self, line: int | None) -> bool:
        slack = self._numbers.slack
        return line is not None and self._first - slack <= line <= (self._first + self._last) // 2 + slack

    def _versions(self, changes: list[FileChange]) -> list[File]:
        """The file as it was when the number was written, then earlier, then later."""
        versions = [change for change in changes if change.new]
        earlier = [change for change in versions if change.time <= self._written][:_MAX_VERSIONS]
        if self._scope.is_dated_exactly:
            # Its author cannot have seen what was replaced more than a day before.
            earlier = earlier[: 1 + sum(change.time > self._written - _DAY for change in earlier)]
        later = [change for change in reversed(versions) if change.time > self._written][:3]
        return [File(change.path, change.new) for change in earlier + later]

    def _telling_line(self, lines: list[bytes]) -> int:
        """The first line of the range that is more than a bracket or a blank."""
        near = range(self._first, min(len(lines), max(self._last, self._first + 2)) + 1)
        return next((number for number in near if len(lines[number - 1]) > 3), min(self._first, len(lines)))

    def _follow(self, then: File, today: File) -> int | None:
        old_lines = self._files.lines(then.blob)
        telling = self._telling_line(old_lines)
        now = follow_line(old_lines, self._files.lines(today.blob), telling)
        return now and max(1, now - telling + self._first)

    def _holds(self, today: File) -> Observation:
        return Observation("holds", "The line is in place.", found=[self._sighting(today, self._first)])

    def _sighting(self, today: File, line: int) -> Sighting:
        return Sighting(Use.CODE, today, line, self._anchors.around(today, line))

    def _changed(self, today: File, now: int | None, then: File | None, changes: list[FileChange]) -> Observation:
        departure = self._departure(then, changes) if then else None
        if now is None:
            message = f"What stood at that line is no longer in {today.path}."
            return Observation("changed", message, None, departure, paths=[today.path], is_minor=True)
        if _is_part_of(self._files.lines(today.blob), self._first, now):
            return unchecked("doubtful", f"It starts at line {now} of {today.path}, and this line belongs to it.")
        found, replacement = [self._sighting(today, now)], self._renumbered(today, now, then)
        message = f"It is at line {now} of {today.path}."
        return Observation("changed", message, str(now), departure, found, replacement=replacement, is_minor=True)

    def _departure(self, then: File, changes: list[FileChange]) -> Departure | None:
        number = self._telling_line(self._files.lines(then.blob))
        at = slice(number - 1, number)
        content = self._files.lines(then.blob)[at]
        replaced = max((index for index, change in enumerate(changes) if change.old == then.blob), default=0)
        return last_departure(changes[: replaced + 1], lambda _, blob: self._files.lines(blob)[at] == content)

    def _is_confirmed(self, cited: list[bytes]) -> bool:
        """Lines that merely moved may never have been the right ones. A name of the sentence shows that they were."""
        names = [anchor.name.encode() for anchor in self._anchors.telling]
        if names:
            return any(holds_word(name, b"\n".join(cited)) for name in names)
        return self._numbers.is_attached

    def _renumbered(self, today: File, now: int, then: File | None) -> str | None:
        """Only where the very same lines stand at the new place, and nowhere else."""
        old, new = self._files.lines(then.blob) if then else [], self._files.lines(today.blob)
        cited = old[self._first - 1 : self._last]
        is_same = bool(cited) and new[now - 1 : now - 1 + len(cited)] == cited and new.count(max(cited, key=len)) == 1
        if len(self._numbers.ranges) > 1 or not is_same or not self._is_confirmed(cited):
            return None
        new_numbers = iter((now, now + self._last - self._first))
        mention, (start, stop) = self._numbers.mention, self._numbers.numbers
        source = mention.block.source
        numbers = re.sub(r"\d+", lambda _: str(next(new_numbers)), source[start:stop])
        return source[mention.start : start] + numbers + source[stop : mention.end]
