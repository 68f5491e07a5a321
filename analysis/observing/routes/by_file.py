"""Routes that a file declares by where it lies."""

import re
from typing import NamedTuple

from analysis.observing.routes.patterns import METHODS, Segments, segments_of

_SCRIPT = r"\.(?:[cm]?[jt]sx?)"


class Layout(NamedTuple):
    """`frameworks` are needed where other projects name a folder in the same way. `is_flat` reads dots as slashes."""

    pattern: str
    frameworks: tuple[str, ...] = ()
    prefix: str = ""
    is_flat: bool = False


_LAYOUTS = (
    Layout(rf"(?:^|/)app/((?:.+/)?)(?:route|page){_SCRIPT}$", ("next",)),
    Layout(r"(?:^|/)src/routes/((?:.+/)?)\+(?:server|page)[@\w.]*$"),
    Layout(
        rf"(?:^|/)(?:app|src)/routes/(.+?)(?:[/.](?:route|lazy))?{_SCRIPT}$",
        ("@remix-run/react", "@react-router/fs-routes", "@tanstack/react-router", "@solidjs/start"),
        is_flat=True,
    ),
    Layout(rf"(?:^|/)pages/(.+?)(?:{_SCRIPT}|\.vue|\.astro|\.mdx)$", ("next", "nuxt", "astro", "gatsby")),
    Layout(rf"(?:^|/)server/(?:routes/|(?=api/))(.+?){_SCRIPT}$", ("nuxt", "nitropack", "nitro")),
    Layout(r"(?:^|/)supabase/functions/([\w-]+)/index\.ts$", prefix="functions/v1/"),
    Layout(rf"^(?:functions/)?(api/[^.]+){_SCRIPT}$", ("vercel", "@vercel/node", "wrangler")),
)
_ROUTE_FOLDERS = ("app/", "routes/", "pages/", "api/", "functions/")


class FileRoute(NamedTuple):
    segments: Segments
    methods: tuple[str, ...]
    frameworks: tuple[str, ...]


def routes_at(path: str) -> list[FileRoute]:
    """One for each layout that the path fits."""
    routes = []
    for layout in _LAYOUTS if any(folder in path for folder in _ROUTE_FOLDERS) else ():
        if found := re.search(layout.pattern, path):
            route, _, method = found[1].rpartition(".")
            route, methods = (route, (method.upper(),)) if method.upper() in METHODS else (found[1], ())
            parts = re.split(r"[/.]" if layout.is_flat else "/", route)
            # Groups, slots, layouts and an optional language add nothing to the address.
            shown = [
                part.rstrip("_") for part in parts if not re.match(r"\(|[@_]|index$|\[\[\w|\[(lang|locale)\]", part)
            ]
            routes.append(FileRoute(segments_of(layout.prefix + "/".join(shown)), methods, layout.frameworks))
    return routes


def exported_methods(content: bytes) -> tuple[str, ...]:
    """Empty where a handler for any method, or another file's handlers, are exported."""
    if re.search(rb"export (?:\*|default)|\b(?:fallback|ALL)\b", content):
        return ()
    exports = b" ".join(re.findall(rb"\bexport\s+(?:(?:const\s+)?\{[^}]*|[\w ]+)", content))
    return tuple(method for method in METHODS if re.search(rb"\b%s\b" % method.encode(), exports))
