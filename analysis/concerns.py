"""Check only the blocks of notes that one change concerns: it raised an alarm there, or rewrote what they cite.

Three sieves, each dearer than the last. What a claim names says whether the change could concern it. Such a suspect is
observed alone, in no more of history than the change, which says whether it does. Only then is its block checked,
exactly as in a whole check.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing

from analysis.checking import NoteClaims, decide_claim, observe_block, prepare, read_note
from analysis.findings import FindingWriter, words_of_line
from analysis.inputs import Note
from analysis.observing.claim import Claim, Observation
from analysis.observing.resolving.grounding import line_with
from analysis.observing.resolving.homing import files_named
from analysis.observing.resolving.scope import Scope
from analysis.reading.signs import Sign, has_sign
from analysis.reading.tokens import words_of
from analysis.repository.change import Changeset
from analysis.repository.declarations import Declarations
from analysis.repository.hunks import lines_of
from analysis.repository.project import Project
from analysis.repository.scan import term_of
from analysis.repository.tree import name_of
from analysis.scouting import Scout
from analysis.sharing import observe_all
from stilltrue.artifact import Finding

_OF_ABSENCE: tuple[Sign, ...] = ("denied", "found_missing")


def findings_near(change: Changeset, project: Project, notes: Sequence[Note], writer: FindingWriter) -> list[Finding]:
    """Among them are all those of a whole check that a report of the change would show."""
    project.ledger.keeps_unused = True
    declarations = Declarations(project)
    with closing(Scout(project, change.rewritten_files)) as scout:
        read = [each for note in scout.alongside(notes) if (each := read_note(project, declarations, note))]
    with project.short_sighted(change.first_edit):
        lines = _Sieve(change, project, declarations, read).lines_concerned()
    # Going by the words of a line takes its repeats along, by which a finding's id is counted.
    lines.update(line for note in notes for line in _new_lines(note, change, project))
    due = list(_read_anew(read, lines, project)) if lines else []
    prepare(project, due)
    with closing(observe_all([claims for _, claims in due], observe_block, project)) as observed:
        return [
            writer.of_claim(scope, decide_claim(claim, seen, scope))[1]
            for (scope, _), of_block in zip(due, observed, strict=True)
            for claim, seen in of_block
        ]


def _read_anew(read: list[NoteClaims], lines: set[str], project: Project) -> Iterator[tuple[Scope, list[Claim]]]:
    """The blocks with one of those lines. The claims that the sieve has observed remember what it showed them."""
    declarations = Declarations(project)
    for scope, blocks in read:
        wanted = (claims for claims in blocks if not lines.isdisjoint(_lines_of_block(claims, scope)))
        starts = {claims[0].mention.block.start for claims in wanted}
        if starts and (again := read_note(project, declarations, scope.note)):
            project.expect(_names_in([again]))
            yield from ((again.scope, claims) for claims in again.blocks if claims[0].mention.block.start in starts)


def _names_in(read: list[NoteClaims]) -> set[str]:
    """A claim also asks for its neighbours' names, and each that comes unannounced costs a search."""
    return {name for _, blocks in read for claims in blocks for claim in claims for name in claim.names}


class _Sieve:
    def __init__(self, change: Changeset, project: Project, declarations: Declarations, read: list[NoteClaims]) -> None:
        self._change, self._project = change, project
        self._claims = [(scope, claim) for scope, blocks in read for claims in blocks for claim in claims]
        project.expect(names := _names_in(read))
        self._lost, self._near, self._beside = change.terms_met(set(map(term_of, names)))
        self._drops_a_dependency = change.drops_a_dependency(declarations)
        self._names_of_places = set(map(name_of, change.places))

    def lines_concerned(self) -> set[str]:
        suspects = [(scope, claim) for scope, claim in self._claims if self._is_suspect(claim, scope)]
        with closing(observe_all([[claim] for _, claim in suspects], _observe_alone, self._project)) as observed:
            return {
                words_of_line(scope.document.line(scope.line_of(claim.mention)))
                for (scope, claim), alone in zip(suspects, observed, strict=True)
                if any(self._is_concerned(claim, seen, scope) for _, seen in list(alone)) or _is_fenced_quote(claim)
            }

    def _is_suspect(self, claim: Claim, scope: Scope) -> bool:
        """Of a claim that names nothing, nothing is presumed."""
        change, mention, terms = self._change, claim.mention, set(map(term_of, claim.names))
        places = [place for place in scope.places.get(mention.block, ()) if place.mention == mention]
        if claim.kind == "path" and places:
            names = (name_of(path.rstrip("/")) for place in places for path in (place.written, *place.located.paths))
            return not (self._names_of_places.isdisjoint(names) and self._lost.isdisjoint(terms))
        if claim.kind == "quote":
            return terms <= self._near and self._has_lost(mention.block.source[mention.start : mention.end])
        if claim.kind == "dependency":
            return (change.has_manifest if claim.stated else self._drops_a_dependency) or bool(self._lost & terms)
        if not terms or claim.kind == "link":
            return True
        if claim.kind in ("script", "route"):
            return change.has_manifest or not self._beside.isdisjoint(terms)
        if not (self._near if claim.kind in ("value", "signature") else self._lost).isdisjoint(terms):
            return True
        if claim.stated and not claim.subject:  # a file that is named near a number may give it in another unit
            return not change.paths.isdisjoint(files_named(mention.block, scope))
        # What a change adds can break only a claim of absence.
        return not self._beside.isdisjoint(terms) and any(has_sign(mention, sign) for sign in _OF_ABSENCE)

    def _has_lost(self, quote: str) -> bool:
        files, words = self._project.files, words_of(quote)[:2]
        edits = (edit for edit in self._change.code_edits if files.holds_word(words[0], edit.old))
        return any(line_with(files, quote, edit.old) and not line_with(files, quote, edit.new) for edit in edits)

    def _is_concerned(self, claim: Claim, seen: Observation, scope: Scope) -> bool:
        change = self._change
        if seen.verdict == "holds":
            if any(found.definition and change.rewrites(found.file.path, found.definition) for found in seen.found):
                return True
            seen = decide_claim(claim, seen, scope).result
        if seen.departure:
            return seen.departure.since in change.commits
        paths = (*seen.paths, *(found.file.path for found in seen.found))
        return seen.verdict == "changed" and not change.paths.isdisjoint(paths)


def _is_fenced_quote(claim: Claim) -> bool:
    """Only older history may tell which file it was taken from."""
    return claim.kind == "quote" and claim.mention.block.kind == "code"


def _observe_alone(claims: list[Claim], _: Project) -> Iterator[tuple[Claim, Observation]]:
    return ((claim, seen) for claim in claims if (seen := claim.check()))


def _new_lines(note: Note, change: Changeset, project: Project) -> Iterator[str]:
    if edit := change.net.get(note.repository_path or ""):
        old = set(map(str.strip, lines_of(project.files.content(edit.old))))
        yield from (words_of_line(line) for line in lines_of(note.content) if line.strip() not in old and line)


def _lines_of_block(claims: list[Claim], scope: Scope) -> Iterator[str]:
    block, document = claims[0].mention.block, scope.document
    first, last = (document.position(block.start + at)[0] for at in (0, len(block.source)))
    return (words_of_line(document.line(number)) for number in range(first, last + 1))
