"""Read one document. Consent is the caller's to establish."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from hosts.discovery import Discovery, FoundSource
from hosts.files import printable, read_file, refusal
from hosts.listing import identifier, timestamp
from stilltrue.documents import SHORT_ID, DocumentRead, short_path
from stilltrue.errors import StilltrueError
from stilltrue.notes import note_lines

T = TypeVar("T")


class FoundDocument(NamedTuple):
    """`title` is the document's path below the root of its source."""

    found: FoundSource
    title: str

    @property
    def path(self) -> Path:
        return self.found.store.root / self.title

    @property
    def document_id(self) -> str:
        return identifier(self.found.source["sourceId"], self.title)


@dataclass(frozen=True, repr=False)
class Body:
    content: bytes
    text: str
    modified_ns: int

    @cached_property
    def lines(self) -> list[str]:
        return note_lines(self.text.removesuffix("\n").removesuffix("\r"))


def places(found: FoundSource) -> list[FoundDocument]:
    return [FoundDocument(found, document["metadata"]["title"]) for document in found.listing.documents]


def only_match(candidates: Mapping[str, T], given: str, kind: Literal["document", "source"]) -> T:
    """By a whole id, or by a unique start of one that is as long as listings show."""
    matches = [value for name, value in candidates.items() if len(given) >= SHORT_ID and name.startswith(given)]
    if len(matches) > 1:
        raise StilltrueError("ambiguous_id", f"Several {kind}s have ids that start like that. Give more of it.")
    if not matches:
        raise StilltrueError(f"unknown_{kind}", f"No {kind} has that id. List them again.", status=404)
    return matches[0]


def locate(discovery: Discovery, document_id: str) -> FoundDocument:
    """A link or a special file is found too, so that reading it gives the reason for the refusal."""
    listed = (place for found in discovery.found for place in places(found))
    refused = (FoundDocument(found, title) for found in discovery.found for title in found.listing.refused)
    return only_match({place.document_id: place for place in (*listed, *refused)}, document_id, "document")


def read_body(place: FoundDocument) -> Body:
    store = place.found.store
    content, status = read_file(store.anchor or store.root, place.path)
    offset = content.find(b"\0")  # UTF-16 would otherwise pass
    if offset < 0:
        try:
            return Body(content, content.decode(), status.st_mtime_ns)
        except UnicodeDecodeError as error:
            offset = error.start
    line = content.count(b"\n", 0, offset) + 1
    raise refusal("not_utf8", place.path, f"see line {line}")  # outside the handler, whose error holds the body


def describe(place: FoundDocument, body: Body) -> DocumentRead:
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
        "warnings": [f"{printable(short_path(place.path))} {excess}."] if excess else [],
    }
    if "workspace" in found.source:
        read["workspace"] = found.source["workspace"]
    return read
