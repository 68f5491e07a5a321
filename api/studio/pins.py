"""What a job was pinned to, beyond the commits that its tasks name."""

from collections.abc import Sequence
from dataclasses import dataclass

from api.studio.visit import if_readable
from service.context import Context
from service.jobs.lifecycle import job_input, job_projects
from service.projects.registry import list_branches
from stilltrue.contract import Run

_USUAL_BRANCHES = frozenset({"main", "master"})
_JOBS_KEPT = 5000


@dataclass(frozen=True)
class Pin:
    """`tip_of` names the branches that were at the revision then."""

    project_id: str
    revision: str
    has_edits: bool = False
    has_own_notes: bool = False
    tip_of: frozenset[str] = frozenset()


_kept: dict[tuple[str, str], list[Pin]] = {}


def pins_of(context: Context, job_id: str) -> list[Pin]:
    """An input never changes, and can be large. Of another user's personal job only the commits are known."""
    key = (job_id, context.caller.user_id)
    if pins := _kept.get(key):
        return pins
    if (pinned := if_readable(job_input, context, job_id)) is None:
        return [Pin(task.project_id, task.revision) for task in job_projects(context, job_id).projects]
    if len(_kept) >= _JOBS_KEPT:
        _kept.clear()
    pins = _kept[key] = [
        Pin(
            each["projectId"],
            each["revision"],
            "workingTreeDigest" in each,
            bool(each["notes"]),
            frozenset(
                name.removeprefix("origin/") for name, tip in each["branches"].items() if tip == each["revision"]
            ),
        )
        for each in pinned["projects"]
    ]
    return pins


def telling_runs(context: Context, project_id: str, runs: Sequence[Run]) -> list[Run]:
    """Those that speak for the project: of its own notes, at what was the tip of its main or current branch."""
    tips = if_readable(list_branches, context, project_id) if runs else None
    head = tips and tips.head
    wanted = _USUAL_BRANCHES.union(name for name, tip in (tips.branches if tips else {}).items() if tip == head)
    return [
        run
        for run in runs
        if any(
            (pin.project_id, pin.revision) == (project_id, run.revision)
            and pin.has_own_notes
            and (pin.revision == head or pin.tip_of & wanted)
            for pin in pins_of(context, run.job_id)
        )
    ]
