"""Claims that the program reads a variable of the environment."""

import re
from collections.abc import Iterator
from functools import partial

from analysis.observing.claim import Claim
from analysis.observing.forms.names import check_name
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block

_SPEAKS_OF_ENVIRONMENT = re.compile(r"\benv(?:iron\w*)?\b|环境变量|環境変数|\bambiente\b|\bentorno\b", re.IGNORECASE)


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for reference in scope.references[block]:
        if is_variable(reference):
            yield Claim("environment", reference.mention, partial(check_name, reference, scope), reference.parts)


def is_variable(reference: Reference) -> bool:
    mention = reference.mention
    if len(reference.parts) > 1 or not reference.name.isupper() or reference.arguments is not None:
        return False
    text, heading = mention.block.text, mention.block.heading
    if text[max(0, mention.start - 7) : mention.start].endswith(("$", "${", "export ")):
        return True
    around = (mention.before[-80:], mention.after[:80], heading.prose[:200] if heading else "")
    return any(map(_SPEAKS_OF_ENVIRONMENT.search, around))
