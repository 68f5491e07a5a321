"""The launcher behind `stilltrue` and `python -m stilltrue`."""

import os
import sys
from pathlib import Path


def use_own_packages() -> None:
    """Make `api`, `worker` and the rest mean ours, here and in every Python child, whatever the user's folder holds."""
    package = Path(__file__).resolve().parent
    installed = package / "_app"
    root = installed if installed.is_dir() else package.parent
    working_directory = os.path.realpath(os.curdir)
    # Stilltrue runs inside the repository that it checks, and must import nothing from it.
    others = [entry for entry in sys.path if os.path.realpath(entry) not in (working_directory, str(root))]
    sys.path[:] = [str(root), *others]
    os.environ["PYTHONSAFEPATH"] = "1"
    os.environ.pop("PYTHONPATH", None)


def main() -> None:
    use_own_packages()
    from api.cli.root import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
