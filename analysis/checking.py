"""Check notes against one project: read their claims, observe each in git, and decide it."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from msgspec.structs import replace

from analysis.deciding.verdicts import Decision, could_alarm_without_history, decide
from analysis.inputs import Note
from analysis.observing import commands, links, routes, schema
from analysis.observing.claim import Claim, Observation
from analysis.observing.forms import (
    counts,
    dropped,
    enums,
    environment,
    lengths,
    lines,
    literals,
    numbers,
    packages,
    paths,
    quotes,
    releases,
    shapes,
    signatures,
    stack,
    symbols,
    terms,
    values,
    versions,
)
from analysis.observing.forms.presence import sources_among
from analysis.observing.resolving.homing import read_references
from analysis.observing.resolving.placing import read_places
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.partial_reading import OnDemand, leader_of
from analysis.reading.blocks import Block
from analysis.reading.markdown import ParsedNote
from analysis.repository.declarations import Declarations
from analysis.repository.project import Project
from analysis.repository.sightings import Use, could_define, likely_definers

MAX_CLAIMS_PER_NOTE = 20_000
_VOUCHED, _ALARM = 1, 2

# These take the text that they read, so that it is not also read as paths or names.
_READ_FIRST = (links, commands, routes, schema, versions, packages)
# Where several read the same words, `_rank` chooses; between equals, the first is kept.
_READ_NEXT = (paths, lines, signatures, shapes, environment, enums, symbols, values, literals)
# These ground any span, and speak only of what no sharper reading has settled.
_GROUNDED = (stack, dropped, lengths, counts, numbers, releases, quotes, terms)


class NoteClaims(NamedTuple):
    scope: Scope
    blocks: list[list[Claim]]


def read_note(project: Project, declarations: Declarations, note: Note) -> NoteClaims | None:
    try:
        document = _document_of(note, project)
    except UnicodeDecodeError:
        project.skip(note.name, "note_not_utf8")
        return None
    if document.oversized:
        project.skip(note.name, "paragraph_too_long")
    scope = Scope(project, declarations, note, document, could_alarm_without_history)
    return NoteClaims(scope, _by_block(_read_claims(scope)))


def read_again(project: Project, declarations: Declarations, note: Note, starts: Container[int]) -> NoteClaims:
    """Only the blocks that start there, of a note that has been read before without a gap and is all the project's."""
    scope = Scope(project, declarations, note, _document_of(note, project), could_alarm_without_history)
    found: dict[Block, list[Claim]] = {}
    due = [block for block in scope.document.blocks if block.start in starts]
    wanted = {*due, *map(leader_of, due)}  # some claims of a fence are read at its first line
    reader = OnDemand(scope, lambda block: found.setdefault(block, _read_block(block, scope, block in wanted)))
    for block in due:
        reader.reach(block)
    claims = (claim for block in scope.document.blocks for claim in found.get(block, ()))
    return NoteClaims(scope, _by_block(claim for claim in claims if _block_of(claim).start in starts))


def _by_block(claims: Iterable[Claim]) -> list[list[Claim]]:
    in_order = sorted(claims, key=lambda each: each.mention.block.start)
    return [list(of_block) for _, of_block in groupby(in_order, key=_block_of)]


def prepare(project: Project, blocks: Sequence[tuple[Scope, list[Claim]]]) -> None:
    """For all the blocks that will be observed."""
    project.expect({name for _, claims in blocks for claim in claims for name in claim.names})
    _parse_ahead(project, (each for scope, claims in blocks for each in scope.references.get(_block_of(claims[0]), ())))


def decide_claim(claim: Claim, seen: Observation, scope: Scope) -> Decision:
    return decide(replace(claim, mention=seen.words) if seen.words else claim, seen, scope)


def _block_of(claim: Claim) -> Block:
    return claim.mention.block


def observe_block(claims: list[Claim], project: Project) -> Iterator[tuple[Claim, Observation]]:
    settled = bytearray(len(claims[0].mention.block.source))
    for _, rivals in groupby(sorted((claim for claim in claims if not claim.is_grounded), key=_span), key=_span):
        project.services.progress(0)
        if observed := _observe(list(rivals)):
            yield _settle(settled, *observed)
    for claim in (claim for claim in claims if claim.is_grounded):
        if _is_open(claim, settled[claim.mention.start : claim.mention.end]) and (seen := claim.check()):
            yield _settle(settled, claim, seen)


def _is_open(claim: Claim, marks: bytearray) -> bool:
    """A quote or a term says more than a part of it that holds. A number or a product does not."""
    is_more = claim.stated is None and claim.kind != "dependency" and 0 in marks
    return _ALARM not in marks and (_VOUCHED not in marks or is_more)


def _settle(settled: bytearray, claim: Claim, seen: Observation) -> tuple[Claim, Observation]:
    mention = seen.words or claim.mention
    start, end = mention.start, mention.end
    if seen.verdict != "unchecked" and _ALARM not in settled[start:end]:
        settled[start:end] = bytes([_VOUCHED if seen.verdict == "holds" else _ALARM]) * (end - start)
    return claim, seen


def _document_of(note: Note, project: Project) -> ParsedNote:
    documents: dict[bytes, ParsedNote] = project.kept.answers["notes"]
    if note.content not in documents:
        documents[note.content] = ParsedNote(note.content.decode("utf-8-sig"))
    return documents[note.content]


def _parse_ahead(project: Project, references: Iterable[Reference]) -> None:
    """Checks ask for one file at a time. The file that each will ask for first can be parsed now, on all cores."""
    names = dict.fromkeys(one.name for one in references if one.is_distinctive and len(one.parts) == 1 and not one.home)
    definers = ((name, likely_definers(project, name, sources_among(project.files_with(name)))) for name in names)
    first = ((name, file) for name, files in definers for file in islice(files, 1))
    project.files.parse([file for name, file in first if could_define(project, file, name)])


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
        claims += _read_block(block, scope)
    return claims


def _read_block(block: Block, scope: Scope, is_wanted: bool = True) -> list[Claim]:
    """One that is not wanted is read only for what other blocks may ask of it."""
    block.begin_reading()
    if block.kind == "setting":
        return [*links.find(block, scope), *releases.find(block, scope)]
    early = [claim for kind in _READ_FIRST for claim in kind.find(block, scope)]
    scope.places[block] = read_places(block, scope)
    scope.references[block] = read_references(block, scope)
    if not is_wanted:
        return early
    claims = [claim for kind in _READ_NEXT for claim in kind.find(block, scope)] + early
    return claims + [replace(claim, is_grounded=True) for kind in _GROUNDED for claim in kind.find(block, scope)]


def _observe(rivals: list[Claim]) -> tuple[Claim, Observation] | None:
    """One finding for one mention, from the reading that says most."""
    decided = []
    for claim in rivals:
        if seen := claim.check():
            decided.append((claim, seen))
            if _rank(claim, seen) == 0:
                break
    return min(decided, key=lambda entry: _rank(*entry), default=None)


def _rank(claim: Claim, seen: Observation) -> int:
    """A reading in scope wins. Otherwise what holds under any reading holds, unless that is a word in a string."""
    if seen.scope and seen.verdict != "unchecked":
        return 0
    if seen.verdict == "holds":
        is_stray = claim.kind in ("symbol", "value") and any(found.use < Use.CODE for found in seen.found)
        return 2 if is_stray else 0
    if seen.verdict == "unchecked":
        return 4
    if claim.kind in ("dependency", "route", "script") and seen.departure:
        return 1
    return 0 if claim.kind == "signature" else 3
