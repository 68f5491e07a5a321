"""Ask many remotes for their tips at once, within one allowance of time."""

import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from service.context import Context
from stilltrue.errors import StilltrueError
from store.projects import Tips
from worker.access import Access
from worker.remotes import list_remote

_AT_ONCE = 32


def ask_remotes(context: Context, urls: Collection[str], seconds: float) -> dict[str, Tips | StilltrueError]:
    if not urls:
        return {}
    access, deadline = Access.of(context.settings, context.caller.workspace_id), time.monotonic() + seconds

    def ask(url: str) -> Tips | StilltrueError:
        if (left := deadline - time.monotonic()) <= 0:
            message = "The remote's branches have not been read yet. Rerun the failed projects in a minute."
            return StilltrueError("remote_unreachable", message, retryable=True)
        try:
            return list_remote(access, url, left)
        except StilltrueError as error:
            return error

    distinct = list(dict.fromkeys(urls))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return dict(zip(distinct, pool.map(ask, distinct), strict=True))
