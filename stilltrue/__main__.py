"""The launcher behind `stilltrue` and `python -m stilltrue`."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from pathlib import Path


def use_own_packages() -> None:
    """Make `api`, `worker` and the rest mean ours, whatever the user's folder holds.

    Our own Python children are handed this path. The environment stays as it is, for git's credential helpers.
    """
    package = Path(__file__).resolve().parent
    installed = package / "_app"
    root = installed if installed.is_dir() else package.parent
    # Stilltrue runs inside the repository that it checks, and must import nothing from it.
    others = [entry for entry in sys.path if entry.endswith("-packages") or not _is_working_directory(entry)]
    sys.path[:] = dict.fromkeys([str(root), *others])


def _is_working_directory(entry: str) -> bool:
    return Path(entry).exists() and Path(entry).samefile(os.curdir)


def main() -> None:
    if os.name != "posix":
        sys.stderr.write(
            "stilltrue: Windows is not supported. Run it in WSL, or on macOS or Linux. [unsupported_system]\n"
        )
        sys.exit(2)
    use_own_packages()
    # Imports make many objects and little garbage, and collecting it would be a fifth of a short run.
    gc.set_threshold(500_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(100_000))
    # Looking for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    status = 2
    # Registered first, it runs last: all that it leaves out is taking every module apart.
    atexit.register(lambda: _leave(status))
    from cli.launch import launch

    try:
        status = launch(sys.argv[1:])
    except SystemExit as request:  # from a library, such as click once it has completed a word
        status = request.code if isinstance(request.code, int) else 2 * bool(request.code)


def _leave(status: int) -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):  # it is closed, or was never open
            stream.flush()
    os._exit(status)


if __name__ == "__main__":
    main()
