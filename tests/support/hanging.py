"""Make analysts meet a real parser that never returns: the COBOL grammar, on a file that holds just `x`.

`python -m tests.support.hanging ARGUMENTS` is `stilltrue ARGUMENTS` with such analysts.
"""

import os
import signal
from pathlib import Path

HANGS = "x"
# Where a test needs only a job that does not end, the parser of this sleeps and takes no core.
SLEEPS = "z"
MARKERS = "HUNG_PARSERS"
"""Names the folder in which each parser that is about to hang leaves its process id. Without one, none hangs."""


def extract_or_hang(extract):
    def wrapper(language, content, outline_only):
        folder = Path(os.environ[MARKERS])
        if content == SLEEPS.encode() and folder.exists():
            signal.pause()
        if content == HANGS.encode() and folder.exists():
            from tree_sitter_language_pack import get_parser

            parser = get_parser("cobol")
            (folder / str(os.getpid())).touch()
            parser.parse(content)
        return extract(language, content, outline_only)

    return wrapper


def analyst_boot():
    from worker import analysts

    patch = (
        "import sys; sys.path[:] = sys.argv[3:]; import worker.child.server as module; "
        "from tests.support.hanging import extract_or_hang; "
        "module.extract_facts = extract_or_hang(module.extract_facts); "
    )
    return patch + analysts._BOOT


def hung_groups(folder, count=1):
    """Waits for so many hung parsers, and returns every process of their analysts' groups."""
    import psutil

    from tests.support.processes import wait_until

    def group_of(process):
        try:
            return os.getpgid(process)
        except ProcessLookupError:
            return None

    wait_until(lambda: len(os.listdir(folder)) >= count, "a hung parser")  # noqa: PTH208
    markers = list(Path(folder).iterdir())
    groups = {group_of(int(marker.name)) for marker in markers} - {None}
    for marker in markers:
        marker.unlink()
    return [process for process in psutil.process_iter() if group_of(process.pid) in groups]


def survivors(processes):
    import psutil

    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if is_alive(process)]


if __name__ == "__main__":
    from stilltrue.__main__ import main
    from worker import analysts

    analysts._BOOT = analyst_boot()
    main()
