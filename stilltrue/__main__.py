"""The launcher behind `stilltrue` and `python -m stilltrue`."""

import gc
import os
import sys
from pathlib import Path


def use_own_packages() -> None:
    """Make `api`, `worker` and the rest mean ours, here and in every Python child, whatever the user's folder holds."""
    package = Path(__file__).resolve().parent
    installed = package / "_app"
    root = installed if installed.is_dir() else package.parent
    # Stilltrue runs inside the repository that it checks, and must import nothing from it.
    others = [entry for entry in sys.path if entry.endswith("-packages") or not _is_working_directory(entry)]
    sys.path[:] = dict.fromkeys([str(root), *others])
    os.environ["PYTHONSAFEPATH"] = "1"
    os.environ.pop("PYTHONPATH", None)


def _is_working_directory(entry: str) -> bool:
    return Path(entry).exists() and Path(entry).samefile(os.curdir)


def main() -> None:
    use_own_packages()
    # Imports make many objects and little garbage. Collecting it often, and again at exit, is a fifth of a short run.
    gc.set_threshold(100_000)
    from api.cli.root import run

    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
