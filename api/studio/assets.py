"""Styles and scripts, under a path that changes when they do."""

import hashlib
from functools import cache
from pathlib import Path

from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

FOLDER = Path(__file__).with_name("static")


@cache
def prefix() -> str:
    contents = b"".join(path.read_bytes() for path in sorted(FOLDER.rglob("*")) if path.is_file())
    return f"/static/{hashlib.sha256(contents).hexdigest()[:12]}"


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        return response
