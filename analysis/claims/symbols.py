"""Claims that a function, type, constant or key exists."""

from collections.abc import Iterator
from functools import partial

from analysis.claims.claim import Claim, Outcome
from analysis.claims.members import check_member
from analysis.claims.names import check_name
from analysis.mentions.references import Reference
from analysis.mentions.scope import Scope
from analysis.notes.blocks import Block


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for reference in scope.references[block]:
        also = reference.tail if len(reference.parts) > 1 else reference.as_field
        names = [*reference.parts, also] if also else reference.parts
        yield Claim("symbol", reference.mention, partial(check_reference, reference, scope), names)


def check_reference(reference: Reference, scope: Scope) -> Outcome | None:
    return check_member(reference, scope) if len(reference.parts) > 1 else check_name(reference, scope)
