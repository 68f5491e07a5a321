"""Claims by which notes, and the settings around them, point at each other and at files."""

from collections.abc import Iterator

from analysis.observing.claim import Claim
from analysis.observing.links import headings, hooks, imports, neighbours, rule_globs, skills
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block
from stilltrue.conventions import HOOK_SETTINGS
from stilltrue.globs import lies_at


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    if scope.path and scope.path.endswith(".json") and lies_at(scope.path, HOOK_SETTINGS):
        yield from hooks.find(block, scope)
    elif block.kind == "setting":
        yield from rule_globs.find(block, scope)
        yield from skills.find_in_setting(block, scope)
    else:
        for form in (imports, headings, neighbours, skills):
            yield from form.find(block, scope)
