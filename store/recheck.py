"""Record what a remote's branches point at, and check a project again when its default branch has moved."""

from sqlalchemy import select

from stilltrue.contract import JobLimits
from stilltrue.pinned import (
    Origin,
    PinnedInput,
    PinnedLimits,
)
from store.access import lock_owner
from store.database import Database
from store.jobs import NewJob, insert_job
from store.owner import Owner
from store.projects import Tips, update_project
from store.tables import jobs, projects, tasks


def record_tips(database: Database, workspace_id: str, project_id: str, tips: Tips) -> str | None:
    """Returns the id of the job that it queued, if any. While one re-check is unfinished, the next waits."""
    this = select(projects).where(projects.c.workspace_id == workspace_id, projects.c.id == project_id)
    with database.write() as connection:
        if registered := connection.execute(this).first():
            lock_owner(connection, Owner.of(registered))  # an erasure takes the two locks in this order
        project = connection.execute(this.with_for_update(key_share=True)).first()
        if project is None:
            return None
        if project.tips != tips:
            update_project(connection, workspace_id, project_id, tips=tips)
        head = tips["head"]
        if not project.recheck or head is None or head == project.rechecked_revision:
            return None
        previous = (
            select(jobs.c.id).join(tasks).where(jobs.c.finished_at.is_(None), jobs.c.workspace_id == workspace_id)
        )
        previous = previous.where(tasks.c.project_id == project_id, tasks.c.revision == project.rechecked_revision)
        if connection.scalar(previous.limit(1)):
            return None
        update_project(connection, workspace_id, project_id, rechecked_revision=head)
        limits = JobLimits()
        pinned: PinnedInput = {
            "version": 1,
            "kind": "check",
            "projects": [
                {
                    "projectId": project_id,
                    "repositoryIdentity": project.repository_identity,
                    "revision": head,
                    "branches": tips["branches"],
                    "notes": project.recheck,
                }
            ],
            "snapshots": [],
            "evidence": [],
            "limits": PinnedLimits(maxFiles=limits.max_files, maxBytes=limits.max_bytes, timeoutMs=limits.timeout_ms),
        }
        new = NewJob(pinned, [Origin(None, project.url)])
        return str(insert_job(connection, Owner(workspace_id, project.owner_id), new).id)
