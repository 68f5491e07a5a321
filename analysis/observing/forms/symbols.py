"""Claims that a function, type, constant or key exists."""

from collections.abc import Iterator
from functools import partial

from analysis.observing.claim import Claim, Observation
from analysis.observing.forms.members import check_member
from analysis.observing.forms.names import check_name, other_spellings
from analysis.observing.forms.presence import best_sighting, is_in_use
from analysis.observing.resolving.origins import origin_of
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for reference in scope.references[block]:
        names = [*reference.parts, *other_spellings(reference, scope.project)]
        names += [reference.tail] if len(reference.parts) > 1 else []
        yield Claim("symbol", reference.mention, partial(check_reference, reference, scope), names)


def check_reference(reference: Reference, scope: Scope) -> Observation | None:
    seen = check_member(reference, scope) if len(reference.parts) > 1 else check_name(reference, scope)
    if seen and seen.departure and not seen.scope and (origin := origin_of(reference.mention.block, scope)):
        seen.scope = origin.path
    if seen and seen.verdict in ("gone", "renamed") and len(reference.parts) == 1:
        seen.is_still_in_use = is_in_use(best_sighting(scope.project, reference.name))
    if seen and seen.verdict == "holds" and (reference.arguments or "").strip(" .…"):
        # That a name exists vouches for none of its arguments.
        mention = reference.mention
        seen.words = Mention.at(mention.block, mention.start, mention.start + len(reference.chain))
    return seen
