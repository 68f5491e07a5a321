"""The FastAPI application. Every module in `routes` adds its `router`."""

import pkgutil
import warnings
from collections.abc import AsyncIterator, Collection
from contextlib import ExitStack, asynccontextmanager
from importlib import import_module
from typing import Any

from fastapi import FastAPI
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.concurrency import run_in_threadpool

from api import studio
from api.http import routes
from api.http.guard import Guard
from api.http.problems import MEDIA_TYPE, install_problems
from api.http.rate import RateLimit
from api.http.state import ServerState
from api.http.watching import Watcher
from stilltrue import __version__
from stilltrue.contract import Problem
from stilltrue.settings import Settings
from store.database import Database
from worker.background import background_work

OPEN_PATHS = ("/healthz", "/readyz")


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Tokens and problems are handled outside the routes, so FastAPI cannot see them there."""
        if self.openapi_schema is not None:
            return self.openapi_schema
        document = super().openapi()
        components = document["components"]
        components["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
        components["schemas"]["Problem"] = Problem.model_json_schema()
        for unused in ("HTTPValidationError", "ValidationError"):
            components["schemas"].pop(unused, None)
        content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["security"] = [] if path in OPEN_PATHS else [{"bearer": []}]
                operation["responses"].pop("422", None)
                operation["responses"]["4XX"] = {"description": "Refused; `code` says why.", "content": content}
                operation["responses"]["503"] = {"description": "Try again after `Retry-After`.", "content": content}
        return document


def create_app(settings: Settings, database: Database, *, work: bool = False, hosts: Collection[str] = ()) -> FastAPI:
    """With `work`, jobs are run or handed to the fleet while it is up. `hosts` are more names to answer to."""
    # FastAPI silences this while it declares a route, but our models put off being built until their first use.
    warnings.filterwarnings("ignore", "The 'alias' attribute", UnsupportedFieldAttributeWarning)
    server = ServerState(settings, database, RateLimit(settings.requests_per_minute), Watcher(database))

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        stack = ExitStack()
        if work:
            server.wake = stack.enter_context(background_work(settings, database, server.watcher.hurry))
        try:
            yield
        finally:
            await run_in_threadpool(stack.close)

    app = _Application(
        title="Stilltrue",
        version=__version__,
        lifespan=lifespan,
        # FastAPI's documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.server = server
    app.add_middleware(Guard, allowed_hosts=[*settings.allowed_hosts, *hosts])
    install_problems(app)
    # Routes are tried in order, so those that clients poll come first. `include_router` would slow every match.
    for module in sorted(pkgutil.iter_modules(routes.__path__), key=lambda each: each.name != "jobs"):
        app.router.routes.extend(import_module(f"{routes.__name__}.{module.name}").router.routes)
    studio.install(app)
    return app
