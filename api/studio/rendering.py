"""Templates, and the headers that every page is sent with."""

from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from api.studio import assets
from api.studio.catalogue import LANGUAGES, catalogue
from api.studio.markdown import first_words, render_markdown
from api.studio.preferences import THEMES, preferences_of
from api.studio.shares import VERDICTS, Share, chart_points
from hosts.registry import HOSTS
from reports.report import SHORT_COMMIT
from stilltrue.documents import short_path
from stilltrue.memory import CATEGORIES, MAX_TEXT_LENGTH

_HOST_TITLES = {host.name: host.title for host in HOSTS}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # With `no-referrer`, a browser would send no Origin with a form.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-DNS-Prefetch-Control": "off",
}


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    preferences = preferences_of(request)
    page = environment(preferences.language).get_template(template)
    return HTMLResponse(page.render(values, request=request, preferences=preferences), status, _HEADERS)


def address(path: str, base: dict[str, Any] | None = None, /, **changes: Any) -> str:
    """A URL whose query is `base` with `changes`. Empty values are left out."""
    query = urlencode({name: value for name, value in ((base or {}) | changes).items() if value}, doseq=True)
    return f"{path}?{query}" if query else path


@cache
def environment(language: str) -> Environment:
    words = catalogue(language)
    made = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals.update(
        t=words.text,
        sections=words.sections,
        address=address,
        assets=assets.prefix(),
        Share=Share,
        chart_points=chart_points,
        CATEGORIES=CATEGORIES,
        LANGUAGE=language,
        LANGUAGES=LANGUAGES,
        MAX_TEXT_LENGTH=MAX_TEXT_LENGTH,
        THEMES=THEMES,
        VERDICTS=VERDICTS,
    )
    made.filters.update(
        number=words.number,
        short=lambda commit: commit[:SHORT_COMMIT],
        markdown=render_markdown,
        first_words=first_words,
        short_path=short_path,
        host=lambda name: _HOST_TITLES.get(name, name),
    )
    return made
