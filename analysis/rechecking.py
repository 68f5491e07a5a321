"""Check a project's notes, and take over the last check's findings wherever nothing that they rest on has changed.

A block is observed again when one of its keys is dirty. It must be read for that, and where a key of the note's
reading is dirty, all of the note is redone. Only committed notes are kept, since any other can be erased.
"""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, cast

from msgspec import Raw, Struct, msgpack

from analysis.asked import Footprint, Skip, path_key
from analysis.blindness import Blindness
from analysis.checking import NoteClaims, decide_claim, observe_block, prepare, read_again, read_note
from analysis.findings import FindingWriter
from analysis.inputs import Note
from analysis.merging import Trace, trace_of
from analysis.observing.resolving.scope import Scope
from analysis.repository.declarations import Declarations
from analysis.repository.difference import State, dirty_keys, state_of
from analysis.repository.project import Project
from analysis.scouting import Scout
from analysis.sharing import Observed, observe_all
from stilltrue.artifact import Finding

_ENTRY = "findings"

TracedFinding = tuple[Finding, Trace | None]
_decode_outcomes = msgpack.Decoder(list[tuple[str, dict[str, Any], Trace | None]]).decode


class _Step(Struct, array_like=True, gc=False):
    """The reading of a note, or the checking of one block. Each of its `outcomes` is led by its mention's identity."""

    keys: bytes
    skips: list[Skip]
    outcomes: Raw

    def is_clean(self, dirty: set[int]) -> bool:
        return dirty.isdisjoint(array("I", self.keys))


class _Checked(Struct, array_like=True):
    """`layout` has where each block starts, and how many claims were read in it. A block that met a doubt is None."""

    digest: str
    reading: _Step
    layout: list[tuple[int, int]]
    blocks: list[_Step | None]


class _Last(Struct):
    state: State
    notes: dict[str, _Checked]


class _Plan(NamedTuple):
    """A block that is None is to be checked. Only those have been `read`."""

    note: Note
    reading: _Step | None
    layout: list[tuple[int, int]]
    blocks: Sequence[_Step | None]
    read: NoteClaims | None


class Recheck:
    """`own` are the notes that the project holds, as opposed to those that the job was given."""

    def __init__(self, project: Project, own: Sequence[Note], writer: FindingWriter, blindness: Blindness) -> None:
        self._project, self._writer, self._blindness = project, writer, blindness
        self._declarations = Declarations(project)
        self._committed = {note.name: note for note in own if note.name not in project.tree.edits}
        self._checked: dict[str, _Checked] = {}
        last: _Last | None = project.ledger.read(_ENTRY, _Last) if self._committed else None
        dirty = dirty_keys(last.state, project) if last else None
        if dirty is None:
            project.forget_history()
        self._last = last.notes if last and dirty is not None else {}
        self._dirty = dirty or set()

    def outcomes(self, notes: Sequence[Note]) -> Iterator[TracedFinding]:
        with closing(Scout(self._project)) as scout:
            plans = list(map(self._plan, scout.alongside(notes)))
            due = [(plan.read.scope, claims) for plan in plans if plan.read for claims in plan.read.blocks]
            self._project.ledger.keeps_unused = any(any(plan.blocks) for plan in plans)
            prepare(self._project, due)
        with closing(observe_all([claims for _, claims in due], observe_block, self._project)) as observed:
            scopes = (scope for scope, _ in due)
            for note, reading, layout, kept_blocks, read in plans:
                blocks = []
                for kept in kept_blocks:
                    step, outcomes = self._again(kept) if kept else self._check(next(scopes), next(observed))
                    blocks.append(step)
                    yield from outcomes
                if self._is_committed(note) and reading:
                    self._checked[note.name] = _Checked(note.digest, reading, layout, blocks)
                if read and self._project.memory.spare():
                    read.scope.forget()

    def keep(self) -> None:
        """Once the coverage has been told, which what is read for this must not alter."""
        if self._checked and (state := state_of(self._project)):
            self._project.ledger.save(_ENTRY, lambda: _Last(state, self._checked))

    def _is_committed(self, note: Note) -> bool:
        return self._committed.get(note.name) is note

    def _plan(self, note: Note) -> _Plan:
        last, clean = self._last.get(note.name), None
        if last and self._is_committed(note) and last.digest == note.digest and last.reading.is_clean(self._dirty):
            clean = [step if step and step.is_clean(self._dirty) else None for step in last.blocks]
            due = [place for place, step in zip(last.layout, clean, strict=True) if step is None]
            read = None
            if due and not last.reading.skips:
                read = read_again(self._project, self._declarations, note, dict(due))
            if _layout_of(read) == due:
                return _Plan(note, self._again(last.reading)[0], last.layout, clean, read)
        with self._project.kept.asked.apart() as footprint:
            read = read_note(self._project, self._declarations, note)
        if read and self._project.memory.spare():
            read.scope.forget_blocks()
        footprint.keys.add(path_key(note.name))  # its history dates its lines
        layout = _layout_of(read)
        blocks = clean if clean and len(clean) == len(layout) else [None] * len(layout)
        read = read and read._replace(blocks=[each for each, step in zip(read.blocks, blocks, strict=True) if not step])
        return _Plan(note, _step(footprint, []), layout, blocks, read)

    def _check(self, scope: Scope, observed: Observed) -> tuple[_Step | None, list[TracedFinding]]:
        written = []
        with self._project.kept.asked.apart() as footprint:
            for claim, seen in observed:
                decision = decide_claim(claim, seen, scope)
                footprint.keys.update(path_key(found.file.path) for found in seen.found)
                with self._blindness.writing():
                    identity, finding = self._writer.of_claim(scope, decision)
                    written.append((identity, finding, trace_of(decision.result, self._project)))
        return _step(footprint, written), [(finding, trace) for _, finding, trace in written]

    def _again(self, step: _Step) -> tuple[_Step, list[TracedFinding]]:
        for skip in step.skips:
            self._project.skip(*skip)
        outcomes = []
        for identity, finding, trace in _decode_outcomes(step.outcomes):
            with self._blindness.writing():
                outcomes.append((self._writer.stamp(identity, cast(Finding, finding)), trace))
        return step, outcomes


def _step(footprint: Footprint, written: list[tuple[str, Finding, Trace | None]]) -> _Step | None:
    if footprint.has_doubts:
        return None
    return _Step(array("I", footprint.keys).tobytes(), footprint.skips, Raw(msgpack.encode(written)))


def _layout_of(read: NoteClaims | None) -> list[tuple[int, int]]:
    return [(claims[0].mention.block.start, len(claims)) for claims in read.blocks] if read else []
