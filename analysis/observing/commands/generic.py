"""Commands that a skill would give for any project, and that ran here only by chance."""

import re

from analysis.observing.commands.tools import EVERYDAY_SCRIPTS
from analysis.observing.resolving.scope import Scope
from stilltrue.notes import purpose_of

_SAMPLE = re.compile(r"(?i)[/_-](?:example|template|sample)s?[/_.-]")
_STOCK_NAMES = frozenset(("backend", "client", "frontend", "monorepo", "project", "server", "website", "workspace"))


def is_everyday(script: str) -> bool:
    return set(re.split(r"[-_:]", script)) <= set(EVERYDAY_SCRIPTS.split())


def is_for_any_project(scope: Scope) -> bool:
    """Whether it is a skill that names neither this project nor any of its files."""
    if scope.path is None or purpose_of(scope.path) != "skill":
        return False
    if _SAMPLE.search(scope.path):
        return True
    places = (place for places in scope.places.values() for place in places)
    files = (place.written.removeprefix("./") for place in places if place.located and not place.is_folder)
    if any("/" in path and not path.startswith(".") and not _is_its_own(path, scope) for path in files):
        return False
    names = {scope.project.pinned.name, *(package.name for _, package in scope.declarations.own[:1])} - _STOCK_NAMES
    spellings = (re.sub(r"[\W_]+", "[-_ ./]?", name.strip("@")) for name in names if name and len(name) > 4)
    return not any(re.search(rf"(?i)\b{each}\b", scope.document.written) for each in spellings)


def _is_its_own(path: str, scope: Scope) -> bool:
    return f"{scope.note_folder[0]}/{path}" in scope.project.tree
