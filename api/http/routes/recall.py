from typing import Annotated

from fastapi import Header, Query

from api.http.dependencies import CurrentContext
from api.http.routing import new_router
from service.recall import journal, ranking, stale
from stilltrue.contract import Key
from stilltrue.memory import Label
from stilltrue.recall import Decision, NewDecision, Reasons, Recalled, RecallRequest, StaleMemory, WhyRequest

router = new_router("recall")


@router.post("/recall")
def recall(context: CurrentContext, request: RecallRequest) -> Recalled:
    """A read. The query travels in the body, to keep it out of access logs."""
    return ranking.recall(context, request)


@router.post("/learn", status_code=201)
def learn(
    context: CurrentContext, new: NewDecision, key: Annotated[Key | None, Header(alias="Idempotency-Key")] = None
) -> Decision:
    """The same key with the same decision journals it once."""
    return journal.learn(context, new, key)


@router.post("/why")
def why(context: CurrentContext, request: WhyRequest) -> Reasons:
    return journal.why(context, request)


@router.get("/memory/stale")
def list_stale_memory(
    context: CurrentContext, project_id: Annotated[Label | None, Query(alias="projectId")] = None
) -> StaleMemory:
    """The kept items, and the caller's decisions, that their latest check found stale."""
    return stale.list_stale_memory(context, project_id)
