"""Keep each remote's branch tips on record, so that accepting a job need not ask it, and fetch what has moved."""

import logging
from collections.abc import Callable

from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store.database import Database
from store.projects import DueProject, claim_due_refresh, update_project
from store.recheck import record_tips
from worker.access import Access
from worker.analysts import Analyst
from worker.calls import call
from worker.messages import Prefetch, Resources
from worker.mirrors import Mirrors
from worker.remotes import ends_access, list_remote

_LISTING_SECONDS = 30.0

_log = logging.getLogger(__name__)


class Refresher:
    """A job may pin any recorded tip. Fetching it early keeps it to hand even if the remote then loses it."""

    def __init__(self, settings: Settings, database: Database, wake: Callable[[], None]) -> None:
        self._settings = settings
        self._database = database
        self._wake = wake
        self._unfetched: dict[DueProject, list[str]] = {}
        # A fetch can fail after most of a repository has come, so it is not repeated until the tips move.
        self._failed: dict[DueProject, list[str]] = {}
        self._analyst: Analyst | None = None
        self._is_closed = False

    def refresh(self) -> None:
        """A remote that fails keeps the tips that it was last seen with, unless it has refused access."""
        while not self._is_closed and (due := claim_due_refresh(self._database, self._settings.refresh_seconds, 1)):
            workspace_id, project_id, url = project = due[0]
            try:
                tips = list_remote(Access.of(self._settings, workspace_id), url, _LISTING_SECONDS)
            except StilltrueError as error:
                _log.warning(error.message, extra={"action": "refresh", "project_id": project_id, "code": error.code})
                if ends_access(url, error):
                    with self._database.write() as connection:
                        update_project(connection, workspace_id, project_id, tips=None)
                continue
            if job_id := record_tips(self._database, workspace_id, project_id, tips):
                _log.info("re-check queued", extra={"action": "recheck", "project_id": project_id, "job_id": job_id})
                self._wake()
            if (commits := list(tips["branches"].values())) and commits != self._failed.get(project):
                self._unfetched[project] = commits

    def prefetch(self) -> None:
        """Runs in an analyst, so that git ends with this process. It pushes no mirror out to make room."""
        try:
            while self._unfetched and not self._is_closed:
                project, commits = self._unfetched.popitem()
                mirrors = Mirrors(Access.of(self._settings, project.workspace_id))
                if mirrors.has_room() and not mirrors.has(project.url, commits):
                    self._fetch(project, commits)
        finally:
            self._end_analyst()

    def _fetch(self, project: DueProject, commits: list[str]) -> None:
        workspace_id, project_id, url = project
        if self._analyst is None or not self._analyst.is_ready:
            self._end_analyst()
            self._analyst = Analyst()
        try:
            call(self._analyst, Resources.of(self._settings, workspace_id), Prefetch(url, commits))
        except StilltrueError as error:
            self._failed[project] = commits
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
