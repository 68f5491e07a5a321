"""The names around a line number, which say what should stand at that line."""

import re
from functools import cached_property
from itertools import takewhile

from analysis.facts import Definition
from analysis.observing.resolving.line_numbers import LineNumbers
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.repository.files import File
from analysis.repository.sightings import definitions_in
from analysis.repository.tree import stem_of
from analysis.repository.words import holds_word

_MAX_ANCHORS = 4
_MAX_DECORATORS = 6
_ADJACENT = re.compile(r"\W*(?:(?:is|defined|at|in|on|method|function|field|constant|call)\W*)*")


class Anchors:
    def __init__(self, numbers: LineNumbers, scope: Scope) -> None:
        self._numbers = numbers
        self._scope = scope
        self._project = scope.project

    @cached_property
    def nearest_first(self) -> list[Reference]:
        mention = self._numbers.mention
        start, end = mention.sentence

        def distance(reference: Reference) -> int:
            return min(abs(reference.mention.end - mention.start), abs(reference.mention.start - mention.end))

        references = (found for found in self._scope.references[mention.block] if start <= found.mention.start < end)
        return sorted(references, key=distance)[:_MAX_ANCHORS]

    @cached_property
    def telling(self) -> list[Reference]:
        """An everyday word further off would match some line by chance."""
        return self.nearest_first[:1] + [anchor for anchor in self.nearest_first[1:] if anchor.is_distinctive]

    def stands_in(self, anchor: Reference, file: File) -> bool:
        (first, last), slack = self._numbers.ranges[0], self._numbers.slack
        lines = self._project.files.lines(file.blob)
        # A definition begins at its first decorator.
        decorators = takewhile(lambda line: line.startswith((b"@", b"#[")), lines[last - 1 : last + _MAX_DECORATORS])
        end = last + max(slack, len(list(decorators)))
        return holds_word(anchor.name.encode(), b"\n".join(lines[max(0, first - 1 - slack) : end]))

    def around(self, file: File, line: int) -> Definition | None:
        """The definition of an anchor that holds the line. A class holds too many to say anything."""
        definitions = (
            found for anchor in self.nearest_first for found in definitions_in(self._project, file, anchor.name)
        )
        inside = (found for found in definitions if found.start_line <= line <= found.end_line)
        return next((found for found in inside if found.kind != "class" or found.line == line), None)

    def followed(self, anchor: Reference, then: File, today: File) -> int | None:
        """Where the number was that of the anchor's definition, the line of that definition today."""
        first = self._numbers.ranges[0][0]
        was = [old.container for old in definitions_in(self._project, then, anchor.name) if old.line == first]
        same = [new for new in definitions_in(self._project, today, anchor.name) if new.container in was]
        return same[0].line if len(same) == 1 else None

    def line_today(self, today: File) -> int | None:
        """Where the name that the number stands right beside is now."""
        mention = self._numbers.mention
        if not self.nearest_first or stem_of(today.path) == (anchor := self.nearest_first[0]).name:
            return None
        earlier, later = sorted((anchor.mention.outer, mention.outer))
        if not _ADJACENT.fullmatch(mention.block.prose[earlier[1] : later[0]]):
            return None
        if definitions := definitions_in(self._project, today, anchor.name):
            return definitions[0].line if len(definitions) == 1 and definitions[0].kind != "class" else None
        word, first = anchor.name.encode(), self._numbers.ranges[0][0]
        lines = enumerate(self._project.files.lines(today.blob) if anchor.is_distinctive else (), 1)
        uses = [number for number, line in lines if holds_word(word, line) and not line.startswith(b"import")]
        return min(uses, key=lambda number: abs(number - first), default=None)
