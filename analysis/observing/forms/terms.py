"""Claims of any telling word that the code had when its line was written, whatever the word stands for.

That the code stopped using a word says little, unless another took its place, or it was a package or a copied line's.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from analysis.manifests import is_manifest
from analysis.observing.claim import Claim, Observation
from analysis.observing.following.periphery import is_at_the_edge, is_left_over
from analysis.observing.following.words import follow_word
from analysis.observing.forms.presence import best_sighting
from analysis.observing.forms.uses import is_of_a_shell
from analysis.observing.resolving.grounding import changes_since, earliest
from analysis.observing.resolving.origins import origin_of
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.reading.terms import terms_in
from analysis.repository.declarations import package_key
from analysis.repository.files import File
from analysis.repository.history import last_departure
from analysis.repository.project import Project
from analysis.repository.roles import is_borrowed
from analysis.repository.sightings import Use, sight
from stilltrue.artifact import ClaimKind

_MEMBER = re.compile(r"\w+(?:\.\w+)+")
_WIDESPREAD = 4
_MAX_CHANGES = 12


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for mention in terms_in(block):
        kind: ClaimKind = "symbol" if mention.text.isidentifier() else "value"
        yield Claim(kind, mention, partial(_check, mention, scope), [mention.text])


def _check(mention: Mention, scope: Scope) -> Observation | None:
    project, term = scope.project, mention.text
    own_files = (file for file in project.files_with(term) if not is_at_the_edge(file.path))
    if is_borrowed(term) or any(islice(own_files, _WIDESPREAD, None)) or project.tree.paths.ending_in(term):
        return None
    changes = [each for each in changes_since(project, term, earliest(mention, scope)) if not is_at_the_edge(each.path)]
    if not changes or project.tree.paths.with_stem(term):
        return None
    if (remnant := best_sighting(project, term)) and not is_at_the_edge(remnant.file.path):
        return None
    departure = last_departure(islice(changes, _MAX_CHANGES), partial(_is_in, project, term))
    if departure is None:
        return None
    path, origin = departure.change.path, origin_of(mention.block, scope)
    is_in_sample = mention.block.kind == "code" and not mention.block.is_shell
    # What a test still has is stale only where something else took its place.
    if remnant is None or is_left_over(remnant.file.path):
        if is_in_sample and term.isidentifier() and origin and origin.path == path:
            return Observation("gone", f"It is no longer in {path}.", departure=departure, is_minor=True, scope=path)
        if is_manifest(path) and package_key(term) in scope.declarations.package_keys(path, departure.change.old):
            return Observation("gone", f"It was removed from {path}.", departure=departure, is_minor=True)
    is_a_name = term.isidentifier() and (is_in_sample or "_" not in term or is_of_a_shell(mention))
    if is_a_name or (is_in_sample and _MEMBER.fullmatch(term)):
        return None
    now = follow_word(project, term, departure, _shape_of(term))
    heir = best_sighting(project, now) if now and now.lower() != term.lower() else None
    if heir is None:
        return None
    message = f"{now} took its place in {heir.file.path}."
    return Observation("changed", message, now, departure, [heir], is_minor=True, is_circumstantial=True)


def _shape_of(term: str) -> bytes:
    return rb"[\w@#./:-]*\w" if "/" in term else rb"[\w@#.:-]*\w"


def _is_in(project: Project, term: str, path: str, blob: str) -> bool:
    found = sight(project, File(path, blob), term)
    is_a_phrase = term.replace("-", "").isalpha() and not term.startswith("--")
    return found is not None and found.use > (Use.TEXT if is_a_phrase else Use.COMMENT)
