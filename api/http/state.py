"""What one server process shares between requests, and how a request becomes a caller."""

from collections.abc import Callable
from dataclasses import dataclass

from fastapi import Request, Response

from api.http.rate import RateLimit
from api.http.watching import Watcher
from service.admin import access
from service.context import Context, catch_up
from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from store.database import Database

WORKSPACE_HEADER = "Stilltrue-Workspace"


@dataclass
class ServerState:
    settings: Settings
    database: Database
    rate_limit: RateLimit
    watcher: Watcher
    wake: Callable[[], None] = lambda: None


def state_of(request: Request) -> ServerState:
    server: ServerState = request.app.state.server
    return server


def authenticate(request: Request, workspace_id: str | None = None) -> Context:
    """By bearer token or else by session cookie. It reads the database, so call it from a thread."""
    server, headers = state_of(request), request.headers
    workspace_id = workspace_id or headers.get(WORKSPACE_HEADER)
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        credential = access.authenticate(server.database, "bearer", secret.strip(), workspace_id)
    elif session := request.cookies.get(_cookie_name(request)):
        # The guard has refused any other origin. Browsers name theirs on every request that can change something.
        if request.method not in ("GET", "HEAD") and "origin" not in headers:
            raise StilltrueError("origin_not_allowed", "A request with a session cookie needs an Origin.", status=403)
        credential = access.authenticate(server.database, "session", session, workspace_id)
    else:
        raise access.unauthenticated("Send `Authorization: Bearer TOKEN`. A command takes it from STILLTRUE_TOKEN.")
    server.rate_limit.admit(credential.caller.user_id)
    return catch_up(Context(server.settings, server.database, credential.caller, server.wake))


def sign_in(request: Request, response: Response, code: str) -> None:
    """Trades the code of a sign-in link for a session cookie."""
    response.set_cookie(
        _cookie_name(request),
        access.start_session(state_of(request).database, code),
        max_age=access.SESSION_SECONDS,
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )


def sign_in_with_token(request: Request, response: Response, token: str) -> None:
    """For a user who has a bearer token and no link."""
    database = state_of(request).database
    sign_in(request, response, access.link_for(database, access.authenticate(database, "bearer", token.strip())))


def sign_out(request: Request, response: Response) -> None:
    access.end_session(state_of(request).database, request.cookies.get(_cookie_name(request), ""))
    response.delete_cookie(_cookie_name(request))


def _cookie_name(request: Request) -> str:
    """Cookies ignore ports, so two servers on one machine would sign each other's users out."""
    return f"stilltrue_session_{request.url.port or 0}"
