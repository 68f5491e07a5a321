"""Use the time in which a command is still starting: compiling one language's query can take 50 ms."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import TimeoutExpired

from analysis.languages.extract import load_language
from analysis.languages.registry import language_of
from stilltrue.git import run_git

_LANGUAGES = 3
_LISTING_SECONDS = 0.1


def load_likely_grammars(project: str, *, until: Callable[[], bool]) -> None:
    """`project` is a guess, so nothing about it is an error. Parsers that are forked later inherit what is loaded."""
    if not project or until():
        return
    with suppress(OSError, TimeoutExpired):
        folder = Path(project if os.path.lexists(project) else project.rpartition("@")[0])
        listing = run_git("ls-tree", "-rz", "--name-only", "HEAD", cwd=folder, timeout=_LISTING_SECONDS, check=False)
        counts = Counter(filter(None, map(language_of, os.fsdecode(listing.stdout).split("\0"))))
        for language, _ in counts.most_common(_LANGUAGES):
            if not until():
                load_language(language)
