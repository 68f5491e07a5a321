"""Studio: pages rendered from the operations. Its scripts change things only through the public API."""

from fastapi import FastAPI

from api.studio import assets, session
from api.studio.screens import inbox, jobs, memory, projects, sources
from api.studio.visit import explain_unrouted


def install(app: FastAPI) -> None:
    for module in (session, inbox, jobs, projects, sources, memory):
        app.router.routes.extend(module.router.routes)
    for status in (404, 405):
        app.exception_handler(status)(explain_unrouted)
    app.mount(assets.prefix(), assets.Assets(directory=assets.FOLDER))
