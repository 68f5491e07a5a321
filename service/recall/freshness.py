"""A verdict is about the code that was checked. What is recalled must be about the code that is there now."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from service.context import Context
from service.items.present import Present
from service.items.rechecking import recheck
from service.projects.files import unless_out_of_reach
from stilltrue.memory import Truth
from stilltrue.recall import Decision, Hit
from store.memory.truth import CHECK_FAILED, doubted

CHANGED = "The code has changed since it was checked."
_OUT_OF_REACH = "The code that it was checked against cannot be reached now."


def bring_up_to_date(context: Context, hits: Sequence[Hit], asked_project: str | None) -> None:
    """On the user's own machine, items and decisions are checked again. Anything else only loses its `holds`."""
    by_project: defaultdict[str | None, list[Hit]] = defaultdict(list)
    for hit in hits:
        by_project[hit.truth.project_id or hit.project_id].append(hit)
    for project_id, about_it in by_project.items():
        if project_id is None or asked_project not in (None, project_id):
            _doubt(about_it, "It has not been checked against this project.")
        elif not _compare(context, project_id, about_it):
            _doubt(about_it, _OUT_OF_REACH)


def doubt_what_changed(found: Iterable[Hit | Decision], has_changed: Callable[[Truth], bool]) -> None:
    _doubt([each for each in found if each.truth.verdict == "holds" and has_changed(each.truth)], CHANGED)


def _compare(context: Context, project_id: str, hits: Sequence[Hit]) -> bool:
    """Whether the project could be reached."""
    own = [hit for hit in hits if context.caller.local and hit.kind in ("item", "decision")]
    if not own and not any(hit.truth.verdict == "holds" for hit in hits):
        return True
    with unless_out_of_reach():
        present = Present(context, project_id)
        if present.clone and (due := [hit.id for hit in own if _is_due(hit.truth, present)]):
            truths = recheck(context, present, due)
            for hit in own:
                hit.truth = truths.get(hit.id, hit.truth)
        doubt_what_changed(hits, present.has_changed)
        return True
    return False


def _is_due(truth: Truth, present: Present) -> bool:
    """One that failed waits for a job, or each recall would wait for it."""
    if truth.reason == CHECK_FAILED:
        return False
    return truth.checked_at is None or (bool(truth.claims) and present.has_changed(truth))


def _doubt(found: Iterable[Hit | Decision], reason: str) -> None:
    for each in found:
        each.truth = doubted(each.truth, reason)
