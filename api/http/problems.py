"""Every error as an RFC 9457 problem document. None repeats a value from the request's body."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import DataError
from starlette.exceptions import HTTPException

from stilltrue.contract import Problem
from stilltrue.errors import StilltrueError

MEDIA_TYPE = "application/problem+json"
_RETRY_SECONDS = 2

_log = logging.getLogger(__name__)


class TooManyRequests(StilltrueError):
    def __init__(self, retry_seconds: int) -> None:
        super().__init__("rate_limited", "You are sending requests too fast.", status=429, retryable=True)
        self.retry_seconds = retry_seconds


def problem(error: StilltrueError, headers: Mapping[str, str] | None = None) -> Response:
    document = Problem(
        title=HTTPStatus(error.status).phrase,
        status=error.status,
        code=error.code,
        detail=error.message.encode(errors="backslashreplace").decode(),
        retryable=error.retryable,
    )
    response = Response(document.model_dump_json(), error.status, headers, MEDIA_TYPE)
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if error.status in (429, 503):
        response.headers["Retry-After"] = str(getattr(error, "retry_seconds", _RETRY_SECONDS))
    return response


async def unrouted(_request: Request, error: HTTPException) -> Response:
    # FastAPI wraps whatever reading the body raises.
    if isinstance(error.__cause__, StilltrueError):
        return problem(error.__cause__)
    status = HTTPStatus(error.status_code)
    return problem(StilltrueError(status.name.lower(), f"{status.description}.", status=status), error.headers)


def install_problems(app: FastAPI) -> None:
    @app.exception_handler(StilltrueError)
    async def refused(_request: Request, error: StilltrueError) -> Response:
        if error.code == "database_unavailable":
            # The cause says where the database is, and reaches callers whose token could not be checked.
            _log.warning(error.message)
            error = StilltrueError(error.code, "The server cannot reach its database.", status=503, retryable=True)
        return problem(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> Response:
        # In a request of another version, every other complaint may be beside the point.
        refusals = [_refusal(complaint) for complaint in error.errors()[:100]]
        return problem(
            min(refusals, key=lambda each: (each.code != "unsupported_version", each.code != "unknown_field"))
        )

    app.exception_handler(HTTPException)(unrouted)

    @app.exception_handler(DataError)
    async def unstorable(_request: Request, _error: DataError) -> Response:
        return problem(StilltrueError("invalid_request", "The request holds a value that the database cannot store."))

    @app.exception_handler(Exception)
    async def crashed(_request: Request, _error: Exception) -> Response:
        return problem(StilltrueError("internal_error", "The server failed. Its log has the cause.", status=500))


def _refusal(complaint: Mapping[str, Any]) -> StilltrueError:
    path = [part for part in complaint["loc"][1:] if not str(part).startswith("(")]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in path).lstrip(".")
    if path == ["version"]:
        return StilltrueError("unsupported_version", "This server speaks version 1.")
    if complaint["type"] == "extra_forbidden":
        return StilltrueError("unknown_field", f"{field} is not a field of this request.")
    if path == ["projects"] and complaint["type"] == "too_short":
        return StilltrueError("no_projects", "projects must name at least one project.")
    if not path and isinstance(complaint.get("input"), bytes):
        return StilltrueError("unsupported_media_type", "Send the body as application/json.", status=415)
    return StilltrueError("invalid_request", f"{field or complaint['loc'][0]}: {complaint['msg']}.")
