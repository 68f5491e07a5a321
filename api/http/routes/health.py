"""What a supervisor and Prometheus ask."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

from api.http.state import authenticate, state_of
from service.admin.metrics import render_metrics
from stilltrue.contract import Model, Omissible
from store.schema import stored_revision

router = APIRouter(tags=["operating"])


class Health(Model):
    status: Literal["ok"] = "ok"
    redis: Omissible[Literal["up", "down"]] = None


@router.get("/healthz")
async def health() -> Health:
    """The process is up."""
    return Health()


@router.get("/readyz")
def readiness(request: Request) -> Health:
    """The database answers, with a schema that this version knows. Jobs are accepted even while Redis is down."""
    server = state_of(request)
    with server.database.read() as connection:
        stored_revision(connection)
    if server.settings.redis_url is None:
        return Health()
    from worker.waking import redis_is_up

    return Health(redis="up" if redis_is_up(server.settings.redis_url) else "down")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """Prometheus metrics of the whole installation, for any user of the default workspace."""
    return Response(render_metrics(authenticate(request)), media_type="text/plain; version=0.0.4; charset=utf-8")
