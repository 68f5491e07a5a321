"""What a browser has chosen. It is kept in cookies, so that the first paint is already right."""

from dataclasses import dataclass

from fastapi import Request

from api.studio.catalogue import LANGUAGES, preferred_language

THEMES = ("system", "light", "dark")


@dataclass(frozen=True)
class Preferences:
    language: str
    theme: str
    workspace: str | None
    shortcuts: bool


def cookie_name(request: Request, preference: str) -> str:
    """Cookies ignore ports, and another server on this machine has other workspaces."""
    return f"stilltrue_{preference}_{request.url.port or 0}"


def preferences_of(request: Request) -> Preferences:
    def chosen(name: str) -> str:
        return request.cookies.get(cookie_name(request, name), "")

    language, theme = chosen("language"), chosen("theme")
    return Preferences(
        language if language in LANGUAGES else preferred_language(request.headers.get("accept-language", "")),
        theme if theme in THEMES else "system",
        chosen("workspace") or None,
        chosen("shortcuts") != "off",
    )
