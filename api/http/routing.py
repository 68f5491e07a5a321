"""The router that every part of the API is built on. None of its routes can be reached without a token."""

from collections.abc import Callable, Coroutine
from typing import Any

import pydantic_core
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic.alias_generators import to_camel
from starlette.concurrency import run_in_threadpool

from api.http.state import authenticate
from stilltrue.errors import StilltrueError


class _StrictRequest(Request):
    async def json(self) -> Any:
        """Unlike the standard library's parser, this one refuses lone surrogates, NaN and deep nesting."""
        try:
            return pydantic_core.from_json(await self.body(), allow_inf_nan=False)
        except ValueError as error:
            raise StilltrueError("invalid_json", f"The body is not JSON in UTF-8: {error}.", status=400) from None


class _AuthenticatedRoute(APIRoute):
    """A dependency would run only after FastAPI had read and parsed a stranger's body."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def authenticate_and_handle(request: Request) -> Response:
            request.state.context = await run_in_threadpool(authenticate, request)
            return await handle(_StrictRequest(request.scope, request.receive))

        return authenticate_and_handle


class PolledRoute(APIRoute):
    """For a route that takes only the context and plain path parameters, and that clients call over and over.

    The usual way passes a request to a thread three times, which costs more than reading a row. This does so once.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        def answer(request: Request) -> Response:
            model = self.endpoint(authenticate(request), *request.path_params.values())
            return Response(model.model_dump_json(), media_type="application/json")

        async def handle(request: Request) -> Response:
            return await run_in_threadpool(answer, request)

        return handle


def new_router(tag: str) -> APIRouter:
    return APIRouter(
        prefix="/v1",
        tags=[tag],
        route_class=_AuthenticatedRoute,
        generate_unique_id_function=lambda route: to_camel(route.name),
    )
