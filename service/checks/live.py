"""Make a check that was pinned here a job like any other, and run it to its end."""

from collections.abc import Collection

from service.context import local_context
from service.jobs.lifecycle import get_job, job_projects
from service.recall.stale import stale_memory_of
from service.seam.local import LocalService
from service.seam.protocol import OnEvent
from stilltrue.pinned import PinnedInput, pin_of
from stilltrue.recall import Hit
from stilltrue.settings import Settings
from store.memory.checkable import memory_to_check
from store.recorded import accept
from store.spool import Submission
from store.sweep import new_runner
from worker.embedded import run_job


def run_live(
    settings: Settings, submission: Submission, on_event: OnEvent, with_memory: Collection[str]
) -> tuple[bytes, str, list[tuple[int, int, int]], list[Hit]]:
    """The artifact, the job's state, each project's counts as the spool keeps them, and the stale memory asked for."""
    with local_context(settings) as context:
        job_id = accept(context.database, submission, new_runner())
        run_job(settings, context.database, job_id, on_event)
        job = get_job(context, job_id)
        counts = [(project.processed_files, 0, 0) for project in job_projects(context, job_id).projects]
        service = LocalService(context)
        return service.download(job), job.state, counts, stale_memory_of(service, with_memory)


def stale_memory_if_checked(settings: Settings, pinned: PinnedInput, with_memory: Collection[str]) -> list[Hit] | None:
    """None where an item or a decision is yet to be checked at this input, which takes a job."""
    with local_context(settings) as context:
        with context.database.read() as connection:
            for project in pinned["projects"]:
                is_clean = "workingTreeDigest" not in project
                if memory_to_check(connection, context.caller, project["projectId"], pin_of(project), clean=is_clean):
                    return None
        return stale_memory_of(LocalService(context), with_memory)
