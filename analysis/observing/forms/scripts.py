"""Claims on commands, routes and the schema."""

from collections.abc import Iterator

from analysis.observing import commands, routes, schema
from analysis.observing.claim import Claim
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for form in (commands, routes, schema):
        yield from form.find(block, scope)
