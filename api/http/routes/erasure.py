from api.http.dependencies import CurrentContext, Cursor, Limit
from api.http.routing import new_router
from service.admin import erasure
from stilltrue.memory import AuditTrail, Erasure

router = new_router("erasure")


@router.delete("/me", status_code=202)
def request_erasure(context: CurrentContext) -> Erasure:
    """After 24 hours, erases the caller's items, decisions, snapshots, jobs and artifacts in this workspace."""
    return erasure.request_erasure(context)


@router.get("/me/erasure")
def get_erasure(context: CurrentContext) -> Erasure:
    return erasure.get_erasure(context)


@router.delete("/me/erasure")
def cancel_erasure(context: CurrentContext) -> Erasure:
    return erasure.cancel_erasure(context)


@router.get("/audit")
def audit_trail(context: CurrentContext, cursor: Cursor = None, limit: Limit = 100) -> AuditTrail:
    return erasure.audit_trail(context, cursor=cursor, limit=limit)
