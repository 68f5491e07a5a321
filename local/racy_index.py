"""Spare git comparing the files of a fresh checkout anew at every check.

Git trusts no file that is as new as the index, and reads each until a command writes the index again, which ours never
do. Once that second is over and git has found nothing that the files' times do not show, a newer copy of the index
gives the same answers.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

# Some file systems count in steps of two seconds.
_SETTLED_SECONDS = 3
_SLOW_SECONDS = 0.03

Compare = Callable[[str | None], bytes]
"""Compares the work tree with that index, or else with its own."""


def compare_sparingly(compare: Compare, index: Path, mark: Path) -> bytes:
    """`mark` is a file of the cache, which names the state of the index that a copy may stand for."""
    own = None
    with suppress(OSError), index.open("rb") as opened:
        status, began = os.fstat(opened.fileno()), time.time()
        state = b"%d %d %d %d" % (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if not (mark.exists() and mark.read_bytes() == state):
            own = compare(None)
            if time.time() - began < _SLOW_SECONDS or began - status.st_mtime < _SETTLED_SECONDS:
                return own
        with NamedTemporaryFile() as copy:
            copy.write(opened.read())
            copy.flush()
            by_copy = compare(copy.name)
        if own is None:
            return by_copy
        if own == by_copy:
            for folder in (mark.parent.parent, mark.parent):
                folder.mkdir(mode=0o700, exist_ok=True)
            mark.write_bytes(state)
    return compare(None) if own is None else own
