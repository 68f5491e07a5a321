"""Where a name may live on without being the program's own."""

import re

from analysis.repository.roles import is_peripheral

_MIGRATION = re.compile(r"(?i)(?:^|/)migrat(?:e|ions?)/(?:versions/)?[vm]?_?\d(?!.*\.sql$)")


def is_at_the_edge(path: str) -> bool:
    """An old migration keeps every name that it ever knew."""
    return is_peripheral(path) or ("migrat" in path.lower() and bool(_MIGRATION.search(path)))
