"""Keep each remote's branch tips on record, so that accepting a job need not ask it, and fetch what has moved."""

import logging
from collections.abc import Callable

from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store.database import Database
from store.projects import claim_due_refresh
from store.recheck import record_tips
from worker.analysts import Analyst
from worker.calls import call
from worker.messages import Prefetch, Resources
from worker.mirrors import Mirrors
from worker.remotes import list_remote

_LISTING_SECONDS = 30.0

_log = logging.getLogger(__name__)


class Refresher:
    """A job may pin any recorded tip. Fetching it early keeps it to hand even if the remote then loses it."""

    def __init__(self, settings: Settings, database: Database, wake: Callable[[], None]) -> None:
        self._settings = settings
        self._database = database
        self._wake = wake
        self._mirrors = Mirrors(settings.mirror_dir, settings.mirror_bytes, settings.fetch_seconds)
        self._unfetched: dict[str, tuple[str, list[str]]] = {}
        # A fetch can fail after most of a repository has come, so it is not repeated until the tips move.
        self._failed: dict[str, list[str]] = {}
        self._analyst: Analyst | None = None
        self._is_closed = False

    def refresh(self) -> None:
        """A remote that fails keeps the tips that it was last seen with."""
        while not self._is_closed and (due := claim_due_refresh(self._database, self._settings.refresh_seconds, 1)):
            workspace_id, project_id, url = due[0]
            try:
                tips = list_remote(url, _LISTING_SECONDS)
            except StilltrueError as error:
                _log.warning(error.message, extra={"action": "refresh", "project_id": project_id, "code": error.code})
                continue
            if job_id := record_tips(self._database, workspace_id, project_id, tips):
                _log.info("re-check queued", extra={"action": "recheck", "project_id": project_id, "job_id": job_id})
                self._wake()
            if (commits := list(tips["branches"].values())) and commits != self._failed.get(url):
                self._unfetched[url] = project_id, commits

    def prefetch(self) -> None:
        """Runs in an analyst, so that git ends with this process. It pushes no mirror out to make room."""
        try:
            while self._unfetched and not self._is_closed:
                url, (project_id, commits) = self._unfetched.popitem()
                if self._mirrors.has_room() and not self._mirrors.has(url, commits):
                    self._fetch(project_id, url, commits)
        finally:
            self._end_analyst()

    def _fetch(self, project_id: str, url: str, commits: list[str]) -> None:
        if self._analyst is None or not self._analyst.is_ready:
            self._end_analyst()
            self._analyst = Analyst()
        try:
            call(self._analyst, Resources.of(self._settings, ""), Prefetch(url, commits))
        except StilltrueError as error:
            self._failed[url] = commits
            if not self._is_closed:
                _log.warning(error.message, extra={"action": "prefetch", "project_id": project_id, "code": error.code})

    def close(self) -> None:
        self._is_closed = True
        if analyst := self._analyst:
            analyst.stop()

    def _end_analyst(self) -> None:
        if self._analyst:
            self._analyst.close()
            self._analyst = None
