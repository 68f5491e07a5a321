"""Check notes against one project: read their claims, check each, and weigh the note's stance."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from analysis.deciding.weighing import weigh
from analysis.inputs import Note
from analysis.observing.claim import Claim, Observation
from analysis.observing.forms import (
    amounts,
    enums,
    environment,
    lines,
    links,
    literals,
    packages,
    paths,
    pins,
    scripts,
    signatures,
    symbols,
    values,
    versions,
)
from analysis.observing.forms.presence import sources_among
from analysis.observing.resolving.homing import read_references
from analysis.observing.resolving.placing import read_places
from analysis.observing.resolving.scope import Scope
from analysis.reading.markdown import ParsedNote
from analysis.repository.declarations import Declarations
from analysis.repository.project import Project
from analysis.repository.sightings import Use, likely_definers

MAX_CLAIMS_PER_NOTE = 20_000

# These take the text that they read, so that it is not also read as paths or names.
_READ_FIRST = (links, scripts, versions, packages)
# Where several read the same words, `_rank` chooses; between equals, the first is kept.
_READ_NEXT = (paths, lines, signatures, environment, enums, symbols, values, pins, amounts, literals)


def check_notes(project: Project, notes: Sequence[Note]) -> Iterator[tuple[Scope, Claim, Observation]]:
    declarations = Declarations(project)
    claims_by_scope = {}
    for note in notes:
        try:
            document = _document_of(note, project)
        except UnicodeDecodeError:
            project.skip(note.name, "note_not_utf8")
            continue
        if document.oversized:
            project.skip(note.name, "paragraph_too_long")
        scope = Scope(project, declarations, note, document)
        claims_by_scope[scope] = _read_claims(scope)
    project.expect({name for claims in claims_by_scope.values() for claim in claims for name in claim.names})
    _parse_ahead(project, claims_by_scope)
    for scope, claims in claims_by_scope.items():
        claims.sort(key=_span)
        for _, rivals in groupby(claims, key=_span):
            project.services.progress(0)
            if decided := _decide(list(rivals)):
                yield scope, *weigh(*decided, scope)


def _document_of(note: Note, project: Project) -> ParsedNote:
    documents: dict[bytes, ParsedNote] = project.kept.answers["notes"]
    if note.content not in documents:
        documents[note.content] = ParsedNote(note.content.decode("utf-8-sig"))
    return documents[note.content]


def _parse_ahead(project: Project, scopes: Iterable[Scope]) -> None:
    """Checks ask for one file at a time. The file that each will ask for first can be parsed now, on all cores."""
    references = (reference for scope in scopes for found in scope.references.values() for reference in found)
    names = dict.fromkeys(one.name for one in references if one.is_distinctive and len(one.parts) == 1 and not one.home)
    definers = (likely_definers(project, name, sources_among(project.files_with(name))) for name in names)
    project.files.parse([file for files in definers for file in islice(files, 1)])


def _span(claim: Claim) -> tuple[int, int]:
    return claim.mention.block.start + claim.mention.start, claim.mention.end - claim.mention.start


def _read_claims(scope: Scope) -> list[Claim]:
    claims: list[Claim] = []
    project_id = scope.project.pinned.project_id
    for index, block in enumerate(scope.document.blocks):
        bound_to = scope.note.projects_at(scope.document.position(block.start)[0])
        if bound_to is not None and project_id not in bound_to:
            continue
        if max(index, len(claims)) > MAX_CLAIMS_PER_NOTE:
            scope.project.skip(scope.note.name, "too_many_claims")
            break
        block.begin_reading()
        if block.kind == "setting":
            claims += links.find(block, scope)
            continue
        early = [claim for kind in _READ_FIRST for claim in kind.find(block, scope)]
        scope.add_places(block, read_places(block, scope))
        scope.references[block] = read_references(block, scope)
        claims += [claim for kind in _READ_NEXT for claim in kind.find(block, scope)] + early
    return claims


def _decide(rivals: list[Claim]) -> tuple[Claim, Observation] | None:
    """One finding for one mention, from the reading that says most."""
    decided = []
    for claim in rivals:
        if seen := claim.check():
            decided.append((claim, seen))
            if _rank(claim, seen) == 0:
                break
    return min(decided, key=lambda entry: _rank(*entry), default=None)


def _rank(claim: Claim, seen: Observation) -> int:
    """If it holds under any reading it holds, unless all that holds is a word in a string. A signature only objects."""
    if seen.verdict == "holds":
        is_stray = claim.kind in ("symbol", "value") and any(found.use < Use.CODE for found in seen.found)
        return 2 if is_stray else 0
    if seen.verdict == "unchecked":
        return 4
    return {"signature": 0, "dependency": 1 if seen.departure else 3}.get(claim.kind, 3)
