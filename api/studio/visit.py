"""One signed-in request to Studio, and how a refusal becomes a page."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ParamSpec, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from api.http.problems import unrouted
from api.http.state import WORKSPACE_HEADER, authenticate
from api.studio.preferences import preferences_of
from api.studio.rendering import address, render
from service.admin.access import who_am_i
from service.admin.erasure import get_erasure
from service.context import Context
from service.projects.registry import get_project, list_projects
from stilltrue.contract import MAX_PAGE
from stilltrue.errors import StilltrueError

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Visit:
    request: Request
    context: Context

    def show(self, template: str, status: int = 200, **values: Any) -> Response:
        me = who_am_i(self.context)
        erasure = None if self.request.url.path.startswith("/parts/") else get_erasure(self.context).erase_at
        return render(self.request, template, status, me=me, project_name=self.project_name, erasure=erasure, **values)

    def project_name(self, project_id: str) -> str:
        """A project that has been removed is known only by its id."""
        if project_id not in self._names:
            project = if_readable(get_project, self.context, project_id)
            self._names[project_id] = project.name if project else project_id
        return self._names[project_id]

    @cached_property
    def _names(self) -> dict[str, str]:
        return {each.project_id: each.name for each in list_projects(self.context, limit=MAX_PAGE).items}


def attempt(read: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T | StilltrueError:
    """For a part of a page that can be missing while the rest is shown."""
    try:
        return read(*arguments, **options)
    except StilltrueError as error:
        if error.code == "database_unavailable":
            raise
        return error


def if_readable(read: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T | None:
    result = attempt(read, *arguments, **options)
    return None if isinstance(result, StilltrueError) else result


def _visit(request: Request) -> Visit:
    """A script names the workspace of its page. Otherwise it is the address's, or the one last chosen."""
    named = request.query_params.get("workspace") or preferences_of(request).workspace
    chosen = None if WORKSPACE_HEADER in request.headers else named
    try:
        return Visit(request, authenticate(request, chosen))
    except StilltrueError as error:
        if chosen and error.code == "unknown_workspace":
            return Visit(request, authenticate(request))
        raise


CurrentVisit = Annotated[Visit, Depends(_visit)]


class _PageRoute(APIRoute):
    """A script is refused with a problem document, as by the API, and a person with a page."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_explain(request: Request) -> Response:
            try:
                return await handle(request)
            except (StilltrueError, RequestValidationError) as error:
                if WORKSPACE_HEADER in request.headers:
                    raise
                refusal = error if isinstance(error, StilltrueError) else StilltrueError("invalid_address", "")
                return await run_in_threadpool(_explain, request, refusal)

        return handle_or_explain


async def explain_unrouted(request: Request, error: HTTPException) -> Response:
    """An address that no route takes is a page for a browser, and under the API a problem document for everyone."""
    if "text/html" not in request.headers.get("accept", "") or request.url.path.startswith("/v1/"):
        return await unrouted(request, error)
    return await run_in_threadpool(_explain, request, StilltrueError("invalid_address", "", status=error.status_code))


def _explain(request: Request, error: StilltrueError) -> Response:
    if error.status == 401:
        wanted = f"{request.url.path}?{request.url.query}".removesuffix("?") if request.method == "GET" else "/"
        return RedirectResponse(address("/sign-in", next=wanted if wanted != "/" else None), 303)
    try:
        return _visit(request).show("error.html", error.status, error=error)
    except StilltrueError:
        return render(request, "error.html", error.status, me=None, error=error)


def new_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute, include_in_schema=False)
