"""A list of names tells on each of them: where the others are all this project's, so is the one that is missing."""

import re
from bisect import bisect_left
from collections import Counter

from analysis.observing.forms.presence import is_own
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.repository.files import File
from analysis.repository.sightings import find_definitions

_MAX_COMPANY = 16
_COMMA = re.compile(r"`?,\s*`?")


def _company(reference: Reference, scope: Scope) -> list[Reference]:
    """The names in the same run of commas, or else those that lead the items beside its own."""
    block = reference.mention.block
    references = scope.references[block]
    at = bisect_left(references, reference.mention.start, key=lambda other: other.mention.start)
    if len(references[at].parts) > 1:
        return []
    run = [reference]
    for step in (-1, 1):
        for index in range(
            at + step, min(len(references), at + _MAX_COMPANY) if step > 0 else max(-1, at - _MAX_COMPANY), step
        ):
            first, second = sorted((references[index], references[index - step]), key=lambda one: one.mention.start)
            if not _COMMA.fullmatch(block.text, first.mention.end, second.mention.start):
                break
            run.append(references[index])
    if len(run) > 2 or not block.is_item or not _leads(reference):
        return run[1:]
    position = bisect_left(block.group, block.start, key=lambda other: other.start)
    neighbours = block.group[max(0, position - _MAX_COMPANY // 2) : position + _MAX_COMPANY // 2]
    items = (scope.references.get(other, ())[:1] for other in neighbours if other is not block)
    return [first for item in items for first in item if _leads(first)]


def _leads(reference: Reference) -> bool:
    return not reference.mention.block.text[: reference.mention.start].strip("` ")


def files_of_company(reference: Reference, scope: Scope) -> Counter[File]:
    """How many of its company each file defines; empty unless this project defines two of them, and most."""
    project = scope.project
    company = [other for other in _company(reference, scope) if len(other.parts) == 1]
    files: Counter[File] = Counter()
    for other in sorted(company, key=lambda other: len(project.files_with(other.name))):
        home = other.home.place.located.today if other.home else ()
        candidates = sorted(project.files_with(other.name), key=lambda file: file.path not in home)
        candidates.sort(key=lambda file: -files[file])
        if found := next(find_definitions(project, other.name, candidates, is_own), None):
            files[found.file] += 1
    return files if files.total() >= 2 and files.total() * 2 >= len(company) else Counter()
