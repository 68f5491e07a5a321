"""Ranked full-text search over items, decisions, authorised snapshots and committed notes."""

from collections.abc import Sequence

from service.context import Context
from service.items.views import unchecked_truth
from stilltrue.memory import Truth
from stilltrue.recall import Hit, Recalled, RecallRequest
from store.database import AnyRow
from store.memory.derived import outdated_mark
from store.memory.passages import search_passages


def recall(context: Context, request: RecallRequest) -> Recalled:
    if request.source not in (None, "item", "decision", "snapshot", "committed"):
        from hosts.registry import host_named

        host_named(request.source)  # a mistyped one is refused, not answered with nothing
    filters = {"project_id": request.project_id, "source": request.source}
    with context.database.read() as connection:
        rows = search_passages(connection, context.caller, request.query, request.limit, **filters)
        mark = rows[0].mark if rows else outdated_mark(connection, context.caller)
    if mark is not None:
        from service.recall.note_index import index_notes

        index_notes(context, mark)
        with context.database.read() as connection:
            rows = search_passages(connection, context.caller, request.query, request.limit, **filters)
    return with_verdicts(context, rows, request.project_id)


def with_verdicts(context: Context, rows: Sequence[AnyRow], asked_project: str | None) -> Recalled:
    """`rows` are those of `search_passages`."""
    hits = [
        {
            "kind": kind,
            "id": origin_id,
            "source": source,
            "text": text,
            "score": score,
            "projectId": project_id,
            "note": note,
            "line": line,
            "truth": Truth.model_validate_json(truth) if truth else unchecked_truth(kind, project_id is not None),
        }
        for kind, origin_id, source, text, score, project_id, note, line, truth, _ in rows
    ]
    recalled = Recalled.model_validate({"hits": hits})
    if about_code := [hit for hit in recalled.hits if _may_be_outdated(context, hit)]:
        from service.recall.freshness import bring_up_to_date

        bring_up_to_date(context, about_code, asked_project)
    return recalled


def _may_be_outdated(context: Context, hit: Hit) -> bool:
    return hit.truth.verdict == "holds" or (context.caller.local and hit.project_id is not None)
