"""Read one document. Consent is the caller's to establish."""

import re
import time
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from hosts.discovery import Discovery, FoundSource
from hosts.files import read_file, refusal
from hosts.listing import identifier, printable, timestamp
from stilltrue.documents import DocumentRead
from stilltrue.errors import StilltrueError

_LINE_END = re.compile(r"\r\n|\r|\n")


class Place(NamedTuple):
    """`title` is the document's path below the root of its source."""

    found: FoundSource
    title: str

    @property
    def path(self) -> Path:
        return self.found.store.root / self.title

    @property
    def document_id(self) -> str:
        return identifier(self.found.source["sourceId"], self.title)


class Body(NamedTuple):
    content: bytes
    text: str
    modified_ns: int

    @property
    def lines(self) -> list[str]:
        """As an editor and Markdown number them; `str.splitlines` also breaks at form feeds and the like."""
        return _LINE_END.split(self.text.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r"))


def places(found: FoundSource) -> list[Place]:
    return [Place(found, document["metadata"]["title"]) for document in found.listing.documents]


def locate(discovery: Discovery, document_id: str) -> Place:
    """By its id or a unique start of it. A file that has become a link is found too, for its read to say so."""
    candidates = [
        place
        for found in discovery.found
        for place in (*places(found), *(Place(found, title) for title in found.listing.refused))
        if place.document_id.startswith(document_id)
    ]
    if len(candidates) > 1:
        raise StilltrueError("ambiguous_id", "Several documents have ids that start like that. Give more of it.")
    if not candidates:
        raise StilltrueError("unknown_document", "No document has that id. List them again.", status=404)
    return candidates[0]


def read_body(place: Place) -> Body:
    store = place.found.store
    content, status = read_file(store.anchor or store.root, place.path)
    try:
        return Body(content, content.decode(), status.st_mtime_ns)
    except UnicodeDecodeError as error:
        offset = error.start
    raise refusal("not_utf8", place.path, f"see byte {offset}")  # outside the handler, whose error holds the body


def describe(place: Place, body: Body) -> DocumentRead:
    found, lines = place.found, body.lines
    limit = found.store.layout.limits.get(place.title)
    excess = limit and limit.warning(found.host.title, lines)
    read: DocumentRead = {
        "version": 1,
        "documentId": place.document_id,
        "content": body.text,
        "digest": sha256(body.content).hexdigest(),
        "capturedAt": timestamp(time.time()),
        "sourceRevision": f"{body.modified_ns // 1_000_000}:{len(body.content)}",
        "scope": found.store.scope,
        "provenance": {
            "host": found.host.name,
            "sourceId": found.source["sourceId"],
            "nativeIdentity": {"path": printable(place.path)},
        },
        "entries": list(found.host.entries(found.store, place.title, lines)),
        "warnings": [f"{printable(place.path)} {excess}."] if excess else [],
    }
    if "workspace" in found.source:
        read["workspace"] = found.source["workspace"]
    return read
