"""Claims of a product that a sentence names in passing, whose package the project has since dropped."""

import re
from collections.abc import Iterator
from functools import partial

from analysis.kept import once_a_task
from analysis.observing.claim import Claim, Observation
from analysis.observing.forms.stack import has_a_trace, stem_of_product
from analysis.observing.resolving.grounding import earliest
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention, of_text_alone
from analysis.reading.names import is_distinctive
from analysis.repository.declarations import Declarations, package_key, short_key
from analysis.repository.history import last_departure
from analysis.repository.project import Project

# Any word may have a capital at the start of a sentence, or as part of a longer name.
_PROPER_NAME = re.compile(r"(?:[a-z,+] +|\()([A-Z][A-Za-z]{3,}\d?(?:\.js)?)(?![\w/-]|\.\w| [A-Z])")


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for mention in _proper_names(block):
        name = mention.text
        if block.is_free(mention.start, mention.end) and _may_be_dropped(scope.project, scope.declarations, name):
            yield Claim("dependency", mention, partial(_check, mention, scope), [name, stem_of_product(name)])


@of_text_alone
def _proper_names(block: Block) -> list[Mention]:
    return [Mention.at(block, *found.span(1)) for found in _PROPER_NAME.finditer(block.prose)]


@once_a_task
def _may_be_dropped(_: Project, declarations: Declarations, name: str) -> bool:
    return not declarations.named(name) and bool(declarations.changes_dropping(stem_of_product(name)))


def _check(mention: Mention, scope: Scope) -> Observation | None:
    """Many a word is part of some package's name. This one was all of it, when the line was written."""
    name, declarations, time = mention.text, scope.declarations, earliest(mention, scope)
    key = package_key(stem_of_product(name))

    def was_declared(path: str, blob: str) -> bool:
        libraries = (each.name for each in declarations.manifest(path, blob).dependencies if each.ecosystem != "tool")
        return any(key in _keys_as_a_product(library) for library in libraries)

    departure = last_departure((each for each in declarations.changes_dropping(key) if each.time > time), was_declared)
    if departure is None or has_a_trace(name, scope, spellings=(name, stem_of_product(name))):
        return None
    message = f"It was removed from {departure.change.path}."
    return Observation("gone", message, departure=departure, is_minor=not is_distinctive(name))


def _keys_as_a_product(package: str) -> tuple[str, str]:
    return short_key(package), package_key(package.rpartition("/")[2].removesuffix("-client"))
