"""Decisions: `learn` journals one, and `why` finds it again."""

import secrets

from sqlalchemy import select

from service.context import Context
from service.items.editing import require_place
from service.items.views import unchecked_truth
from service.recall.ranking import with_verdicts
from stilltrue.errors import StilltrueError
from stilltrue.memory import Truth
from stilltrue.recall import Decision, NewDecision, Reasons, WhyRequest
from store.database import AnyRow, insert_on_conflict, now
from store.memory.passages import passage, search_passages
from store.memory.tables import decisions, passages

MAX_KEY_LENGTH = 255


def learn(context: Context, new: NewDecision, idempotency_key: str | None = None) -> Decision:
    """A key that was used before gives the decision that it made then, and journals nothing."""
    if idempotency_key is not None and not (
        0 < len(idempotency_key) <= MAX_KEY_LENGTH and idempotency_key.isprintable()
    ):
        raise StilltrueError("invalid_request", f"An idempotency key has 1 to {MAX_KEY_LENGTH} printable characters.")
    caller, body = context.caller, new.to_wire()
    with context.database.write() as connection:
        require_place(connection, caller, "personal", new.project_id)
        values = {"id": f"dec_{secrets.token_hex(10)}", "idempotency_key": idempotency_key, "body": body}
        insert = insert_on_conflict(connection, decisions).values(
            created_at=now(connection), **values, **caller.columns
        )
        if row := connection.execute(insert.on_conflict_do_nothing().returning(decisions)).first():
            searchable = passage(
                caller,
                "decision",
                row.id,
                f"{new.question}\nChosen: {new.chosen}\nBecause: {new.reasoning}",
                words="\n".join([new.question, new.chosen, new.reasoning, *new.alternatives]),
                decision_number=row.number,
                scope=new.scope,
                project_id=new.project_id,
            )
            connection.execute(passages.insert(), searchable)
            return _decision(row)
        earlier = select(decisions).where(caller.owns(decisions), decisions.c.idempotency_key == idempotency_key)
        row = connection.execute(earlier).one()
    # A repeat may come from inside a repository, where the first did not.
    if row.body not in (body, {name: value for name, value in body.items() if name != "projectId"}):
        raise StilltrueError("idempotency_conflict", "That idempotency key was used for another decision.", status=409)
    return _decision(row)


def why(context: Context, request: WhyRequest) -> Reasons:
    filters = {"source": "decision", "scope": request.scope, "project_id": request.project_id}
    with context.database.read() as connection:
        found = search_passages(connection, context.caller, request.task, request.limit, **filters)
        query = select(decisions).where(decisions.c.id.in_([each.origin_id for each in found]))
        rows = {row.id: row for row in connection.execute(query)}
    hits = with_verdicts(context, found, request.project_id).hits
    return Reasons(decisions=[_decision(rows[hit.id], hit.truth) for hit in hits if hit.id in rows])


def _decision(row: AnyRow, truth: Truth | None = None) -> Decision:
    truth = truth or unchecked_truth("decision", "projectId" in row.body)
    return Decision.model_validate(row.body | {"decisionId": row.id, "createdAt": row.created_at, "truth": truth})
