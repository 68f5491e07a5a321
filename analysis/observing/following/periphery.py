"""Where a name may live on without being the program's own."""

import re
from functools import lru_cache

from analysis.repository.roles import is_peripheral, is_test, is_tool_setting

# An old migration keeps every name that it ever knew. SQL's are replayed instead.
_LEFT_OVER = re.compile(
    r"(?:^|/)migrat(?:e|ions?)/(?:versions/)?[vm]?_?\d(?!.*\.sql$)|(?:^|/)[._]?(?:archived?|backups?)/"
    r"|\.(?:bak|backup|old|orig)(?:\.\w+)?$|(?:^|/)docs?/.*\.html$"
    r"|^(?:docs?/)?(?:plans?|openspec|reports?)/.*\.(?:ya?ml|json)$|\.min\.mjs$",
    re.IGNORECASE,
)


@lru_cache(maxsize=1 << 16)
def is_at_the_edge(path: str) -> bool:
    """In tests, borrowed code, a tool's settings, an old migration, a backup, a plan or a generated page."""
    return is_peripheral(path) or is_tool_setting(path) or bool(_LEFT_OVER.search(path))


def is_left_over(path: str) -> bool:
    """At the edge, and no test either: nothing that still runs needs what is there."""
    return is_at_the_edge(path) and not is_test(path)
