"""Signing in and out, and keeping preferences."""

import re
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, Query, Request, Response
from fastapi.responses import RedirectResponse

from api.http.state import authenticate, sign_in, sign_in_with_token, sign_out
from api.studio.preferences import cookie_name
from api.studio.rendering import render
from api.studio.visit import attempt, if_readable, new_router
from stilltrue.errors import StilltrueError

_MAX_FORM_BYTES = 16 << 10
_PREFERENCE_SECONDS = 365 * 86_400

router = new_router()


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body())[:_MAX_FORM_BYTES].decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(_form)]


@router.get("/sign-in")
def open_link(request: Request, code: str = "", wanted: Annotated[str, Query(alias="next")] = "/") -> Response:
    """A link works once, but opening it again in a browser that it signed in is no mistake."""
    response = _go_to(wanted)
    if code and not attempt(sign_in, request, response, code):
        return response
    if if_readable(authenticate, request):
        return response
    return render(request, "sign_in.html", me=None, wanted=wanted, refusal="used_link" if code else None)


@router.post("/sign-in")
def enter_token(request: Request, form: Form) -> Response:
    wanted = form.get("next", "/")
    response = _go_to(wanted)
    if isinstance(attempt(sign_in_with_token, request, response, form.get("token", "")), StilltrueError):
        return render(request, "sign_in.html", 401, me=None, wanted=wanted, refusal="bad_token")
    return response


@router.post("/sign-out")
def leave(request: Request) -> Response:
    response = _go_to("/sign-in")
    sign_out(request, response)
    response.delete_cookie(cookie_name(request, "workspace"))
    return response


@router.post("/preferences")
def keep_preferences(request: Request, form: Form) -> Response:
    response = _go_to(form.get("next", "/"))
    for name in form.keys() & {"language", "theme", "workspace", "shortcuts"}:
        if re.fullmatch(r"[\w-]{1,255}", form[name], re.ASCII):
            secure = request.url.scheme == "https"
            response.set_cookie(
                cookie_name(request, name), form[name], _PREFERENCE_SECONDS, httponly=True, secure=secure
            )
    return response


def _go_to(path: str) -> Response:
    """Never to another site, which a browser takes `//name` and `/\\name` for."""
    return RedirectResponse(path if re.fullmatch(r"/(?![/\\])[!-~]*", path) else "/", 303)
