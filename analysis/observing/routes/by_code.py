"""Routes and prefixes that source declares with a decorator or a call. Frameworks differ little in how."""

import re
from collections.abc import Iterator

from analysis.observing.routes.patterns import ANY, METHODS, REST, Piece, segments_of

_MAX_LINE = 300
_VERB = r"(?i:get|post|put|patch|delete|head|options)"
# By what is called: those that declare a route, those that declare a prefix, and those that may do either.
_ROUTES = (
    rf"(?:Map|Http|Wolverine)?{_VERB}(?:Mapping)?|all|All|Any|any|match|ws|websocket|webSocket|Sse|live|api_route|custom_route"
    r"|add_api_route|add_url_rule|add_route|WebSocketRoute|MapHub(?:<\w+>)?|MapHealthChecks"
)
_PREFIXES = (
    r"use|Group|group|MapGroup|nest|nest_service|scope|mount|Mount|basePath|setGlobalPrefix|PathPrefix|Controller"
    r"|prefix|namespace|forward|StripPrefix|UsePathBase"
)
_EITHER = r"route|Route|RequestMapping|Path|path|re_path|url|Handle|HandleFunc|resource|register|resources|apiResource"
_CALL = rf"""(?x)
    (?<![\w$])(?=\w++(?:[(<]|\ [:"']))
    (?P<name>(?P<route>{_ROUTES})|(?P<prefix>{_PREFIXES})|{_EITHER})
    (?:(?:<[^()]{{1,300}}?>)?\(\s*+
       (?:(?:value|path|template)\ ?[=:]\ ?|api,\ |["'](?P<verb>{"|".join(METHODS)})["'],\ )?[{{\[]?\ ?|\ )
    (?:[rf]?(?P<quote>["'`])(?:(?P<method>[A-Z]{{3,7}})\ )?(?P<path>[^"'`\s]{{0,200}}+)(?P=quote)
    |:(?P<symbol>\w+)|(?=\)))
"""
_SETTING = r"""(?x)
    \b(?=\w++(?::\ str)?\ ?[=:]\ *+\{?["'`])(?:(?P<prefix>(?i:\w*prefix|base_?path|root_path|api_v\d\w*))|[pP]ath)
    (?::\ str)?\ ?[=:]\ *+\{?["'`](?P<path>[^"'`\s]{1,200}+)["'`]
"""
_PAGE = r"<Route\b|\b(?:component|element|builder|pageBuilder|loadComponent)[:=]"
_TABLE_ENTRY = r"\.route\(\{|\b(?:handler|children|OperationID|responses|request)[:=]"
_BARE_DECORATOR = (
    r"(?m)^[ \t]*(?:@|\[Http)(Get|Post|Put|Patch|Delete|GET|POST|PUT|PATCH|DELETE)(?:Mapping)?\]?[ \t\r]*$"
)
_SIGNS = (
    *(b'("/', b"('/", b"(`/", b' "/', b" '/", b'="/', b"='/", b'\t"/', b"Handle"),
    *(
        b"@Controller",
        b"Mapping",
        b"@Path",
        b"[Route",
        b"[Http",
        b"[Wolverine",
        b"Route::",
        b"urlpatterns",
        b"draw do",
        b".Map",
    ),
)
_COMPARISON = r"""(?:\.pathname|\breq\.url|\bURL\.Path|\bself\.path) ===? ["'](/[^"'\s]{0,200})["']"""
_CLIENT = re.compile(
    r"(?i)axios|http|\w*client|request|requests|httpx|session|fetch|ky|cy|page|superagent|cache|map|os"
)
_HANDLER_FOLLOWS = re.compile(
    r"""\s*(?:,\s*(?![\s"'`\d])|\)\s*(?:\{|\.(?:get|post|put|route|to|Handler)|\n\s*\.)| do\b| =>)"""
)
_RESOURCE_ACTIONS = {(): ("GET", "POST"), (ANY,): ("GET", "PUT", "PATCH", "DELETE"), ("new",): (), (ANY, "edit"): ()}


def may_hold_pieces(content: bytes) -> bool:
    """Far quicker than reading them."""
    return any(sign in content for sign in _SIGNS)


def pieces_in(text: str, stem: str) -> list[Piece]:
    """`stem` is the file's name, which ASP.NET puts in the place of `[controller]`."""
    source = _Source(text, stem)
    pieces = [piece for found in re.finditer(_CALL, text) for piece in source.call(found)]
    pieces += [piece for found in re.finditer(_SETTING, text) for piece in source.setting(found)]
    pieces += [Piece((), source.line(each), (each[1].upper(),)) for each in re.finditer(_BARE_DECORATOR, text)]
    pieces += [Piece(segments_of(each[1]), source.line(each)) for each in re.finditer(_COMPARISON, text)]
    return pieces


class _Source:
    def __init__(self, text: str, stem: str) -> None:
        self._text = text
        self._controller = stem.removesuffix("Controller")

    def line(self, found: re.Match[str]) -> int:
        return self._text.count("\n", 0, found.start()) + 1

    def _around(self, found: re.Match[str]) -> tuple[str, str] | None:
        """The rest of its line, on both sides. None in a comment."""
        before = self._text[max(0, found.start() - _MAX_LINE) : found.start()].rpartition("\n")[2]
        after = self._text[found.end() : found.end() + _MAX_LINE].partition("\n")[0]
        return None if re.match(r"\s*(?://|#(?!\[)|/?\*|>>>)", before) else (before, after)

    def call(self, found: re.Match[str]) -> Iterator[Piece]:
        if not (around := self._around(found)):
            return
        before, after = around
        name, path = found["name"], found["path"] or found["symbol"] or ""
        receiver = re.search(r"\b(\w++)(?:\.|::|->)$", before)
        router = receiver[1] if receiver else ""
        is_decorator = bool(re.search(r"(?:@[\w.]*|^\s*#?\[(?:[\w, ]*, )?)$", before))
        if not is_decorator and not self._is_declaration(found, router, before):
            return
        segments = segments_of(re.sub(r"(?i)\[controller\]", self._controller, path).removeprefix("~"))
        line, ahead = self.line(found), self._text[found.end() : found.end() + _MAX_LINE]
        if not found["route"]:
            variable = re.match(r"\s*(?:(?:const|let|var|val|export|mut) )*(\w+)[^=(]{0,40}= ", before)
            words = ahead.partition(")")[0].lower() if "\n" in ahead.partition(")")[0] else after.lower()
            last_line = self._last_line(found, before, line) if re.search(r"(?:\{|\bdo)\s*$", after) else 0
            own = variable[1] if variable else ""
            yield Piece(segments, line, (), False, True, router=own, last_line=last_line, words=words)
        if name in ("resources", "apiResource") or (name == "register" and "ViewSet" in after):
            yield from (Piece((*segments, *rest), line, methods) for rest, methods in _RESOURCE_ACTIONS.items())
        elif not found["prefix"] and not re.match(
            r"\s*\)?\]?\s*(?:[@\[][^\n]*\s*)*(?:\w+ )*class\b|, *include\(", ahead
        ):
            methods = _methods(found["method"] or found["verb"] or (name if found["route"] else ""), after)
            yield Piece(segments, line, methods, router=router)

    def _is_declaration(self, found: re.Match[str], router: str, before: str) -> bool:
        """A client's `api.get("/x")` and a table's `get("x")` look much the same."""
        name, path = found["name"], found["path"]
        if found["symbol"] or (path and "(" not in found[0].partition(found["quote"])[0]):
            # Rails and Phoenix write no brackets.
            return not before.strip() and name not in ("use", "group")
        if path is None or _CLIENT.fullmatch(router) or re.search(r"\bawait\b", before):
            return False
        has_handler = _HANDLER_FOLLOWS.match(self._text, found.end(), found.end() + _MAX_LINE) is not None
        is_framework = router == "Route" or name in ("path", "re_path") or name.startswith("Map")
        is_framework |= name == "register" and "router" in router
        if not found["route"]:
            return (path.startswith("/") or is_framework) and bool(found["prefix"] or has_handler)
        is_rooted = path.startswith("/") or is_framework or name in METHODS
        # Nothing is done with what it returns, though it may follow other calls in a chain.
        is_statement = bool(re.fullmatch(r"\s*[\w.$>-]*(?:\((?:[^()]|\([^()]*\))*\)\.\w*)*", before))
        return has_handler and (is_rooted or not path) and (is_statement or is_framework)

    def _last_line(self, found: re.Match[str], before: str, line: int) -> int:
        """Of the block that its line opens, by indentation."""
        indent = len(before) - len(before.lstrip())
        closing = re.compile(rf"\n[ \t]{{0,{indent}}}\S").search(self._text, found.end())
        return line + self._text.count("\n", found.end(), closing.end() if closing else len(self._text))

    def setting(self, found: re.Match[str]) -> Iterator[Piece]:
        """A named argument or a key: `prefix="/users"`, or `path: "/cart"` in a table of routes."""
        if not (around := self._around(found)):
            return
        (before, after), segments, line = around, segments_of(found["path"]), self.line(found)
        if found["prefix"]:
            if not found["path"].startswith("/"):
                return
            variable = re.match(r"\s*(\w+) = \w*(?:Router|Blueprint)\(", before)
            words = self._text[max(0, found.start() - 80) : found.start()].rpartition("(")[2] + after
            yield Piece(segments, line, (), False, True, router=variable[1] if variable else "", words=words.lower())
            return
        near = self._text[max(0, found.start() - 120) : found.end() + 160]
        is_page = re.search(_PAGE, near) is not None
        if is_page or re.search(_TABLE_ENTRY, near):
            method = re.search(r"""\bmethod: *["'](\w+)""", near)
            yield Piece(segments, line, _methods(method[1] if method else "", ""), is_prefix=True, is_page=is_page)
            if segments[-1:] == (REST,):
                # `admin/*` hands the rest to the routes of what it shows.
                yield Piece(segments[:-1], line, (), False, True, words=self._text[found.end() :][:160].lower())


def _methods(name: str, rest_of_line: str) -> tuple[str, ...]:
    if named := tuple(method for method in METHODS if method in name.upper()):
        return named
    # A line that goes on may name more.
    is_complete = rest_of_line.count(")") > rest_of_line.count("(") and rest_of_line.rstrip().endswith((")", ";"))
    listed = re.findall(rf"""(?<!\w)(?:Method)?({_VERB})(?=["'(),])""", rest_of_line) if is_complete else []
    return tuple(dict.fromkeys(method.upper() for method in listed))
