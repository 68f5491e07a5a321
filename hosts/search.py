"""Search documents line by line, in time that is linear in their length whatever the query."""

import unicodedata
from collections.abc import Callable, Iterable

import re2

from hosts.files import printable
from hosts.reading import FoundDocument, read_body
from stilltrue.documents import LineMatch, LineSearch, SkippedDocument
from stilltrue.errors import StilltrueError

MAX_QUERY_LENGTH = 1000
MAX_TEXT_LENGTH = 400

Finder = Callable[[str], int | None]


def compile_query(query: str, *, regex: bool, case_sensitive: bool) -> Finder:
    """Gives the offset of the first match in a line."""
    if not 0 < len(query) <= MAX_QUERY_LENGTH or printable(query) != query:
        raise StilltrueError("invalid_query", f"A query is 1 to {MAX_QUERY_LENGTH:,} characters of UTF-8.")
    options = re2.Options()
    options.literal = not regex
    options.case_sensitive = case_sensitive
    options.never_capture = True
    options.log_errors = False
    try:
        pattern = re2.compile(_plain(query), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise StilltrueError("invalid_query", f"That is not an RE2 regular expression: {cause}.") from None
    return lambda line: match.start() if (match := pattern.search(line)) else None


def search(places: Iterable[FoundDocument], find: Finder, limit: int) -> LineSearch:
    result: LineSearch = {"version": 1, "matches": [], "truncated": False, "skipped": []}
    for place in places:
        try:
            lines = read_body(place).lines
        except StilltrueError as error:
            result["skipped"].append(skipped(place, error))
            continue
        for number, line in enumerate(map(_plain, lines), 1):
            if (offset := find(line)) is None:
                continue
            if len(result["matches"]) == limit:
                result["truncated"] = True
                return result
            result["matches"].append(_match(place, number, line, offset))
    return result


def skipped(place: FoundDocument, error: StilltrueError) -> SkippedDocument:
    path, message = printable(place.path), error.message
    return {"documentId": place.document_id, "path": path, "code": error.code, "message": message}


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _match(place: FoundDocument, number: int, line: str, offset: int) -> LineMatch:
    start = max(0, min(offset - MAX_TEXT_LENGTH // 4, len(line) - MAX_TEXT_LENGTH))
    return {
        "documentId": place.document_id,
        "sourceId": place.found.source["sourceId"],
        "host": place.found.host.name,
        "scope": place.found.store.scope,
        "path": printable(place.path),
        "line": number,
        "column": offset + 1,
        "text": line[start : start + MAX_TEXT_LENGTH],
        "truncated": len(line) > MAX_TEXT_LENGTH,
    }
