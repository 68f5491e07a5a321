"""The shapes of native memory, as plain JSON values: sources, their documents, and what a read or a search returns."""

import os
from typing import Literal, NotRequired

from typing_extensions import TypedDict

SHORT_ID = 12  # how much of an id is shown to a person, and is enough to name it
DEFAULT_MATCHES = 200
MAX_MATCHES = 10_000

Support = Literal["filesystem-native", "host-observed", "unavailable"]
Scope = Literal["user", "project", "team", "agent"]
DocumentRole = Literal["index", "topic", "pinned", "generated", "consolidated", "instructions", "unknown"]
RootOrigin = Literal["default", "config", "host-discovery"]
Binding = Literal["project", "global", "orphaned", "inactive", "unknown"]


class SourceWorkspace(TypedDict):
    """The folder that a source is about, or the host's own key for it where no folder is known."""

    identity: str
    qualification: Literal["git-root", "working-directory", "host-native", "unknown"]


class SourceRoot(TypedDict):
    displayPath: str
    source: RootOrigin


class Capabilities(TypedDict):
    enumerate: bool
    read: bool
    metadata: bool
    write: Literal[False]


class SourceCoverage(TypedDict):
    """`reason` is a stable code, and `detail` says the same to a person."""

    state: Literal["available", "partial", "unavailable"]
    reason: NotRequired[str]
    detail: NotRequired[str]


class Source(TypedDict):
    """One folder of a host's memory. `allowed` is the standing consent; `projectId` is set if it was bound by hand.

    A listing gives in `projectIds` the registered projects that it is about, however that is known.
    """

    sourceId: str
    host: str
    support: Support
    scope: Scope
    library: NotRequired[str]
    binding: Binding
    projectId: NotRequired[str]
    projectIds: NotRequired[list[str]]
    workspace: NotRequired[SourceWorkspace]
    root: NotRequired[SourceRoot]
    capabilities: Capabilities
    coverage: SourceCoverage
    documentCount: int
    allowed: bool


class NativeIdentity(TypedDict):
    path: str


class DocumentMetadata(TypedDict):
    """`title` is the path below the source's root, since a heading would take opening the file."""

    title: str
    updatedAt: str
    byteSize: int


class DocumentProvenance(TypedDict):
    host: str
    sourceKind: Literal["native-memory"]
    observedAt: str


class Document(TypedDict):
    id: str
    sourceId: str
    nativeIdentity: NativeIdentity
    role: DocumentRole
    scope: Scope
    metadata: DocumentMetadata
    provenance: DocumentProvenance


class SourceList(TypedDict):
    version: Literal[1]
    sources: list[Source]


class Inventory(SourceList):
    documents: list[Document]


class DocumentEntry(TypedDict):
    """Lines that the host treats as one entry, from 1. `about` holds the folders or remotes that it declares."""

    line: int
    endLine: int
    about: list[str]


class ReadProvenance(TypedDict):
    host: str
    sourceId: str
    nativeIdentity: NativeIdentity


class DocumentRead(TypedDict):
    """`digest` is the SHA-256 of `content` in UTF-8. `sourceRevision` is modification time in ms, a colon, and size."""

    version: Literal[1]
    documentId: str
    content: str
    digest: str
    capturedAt: str
    sourceRevision: str
    scope: Scope
    workspace: NotRequired[SourceWorkspace]
    provenance: ReadProvenance
    entries: list[DocumentEntry]
    warnings: list[str]


class LineMatch(TypedDict):
    """`column` counts characters from 1. A long line is cut to the part around the match, and is then `truncated`."""

    documentId: str
    sourceId: str
    host: str
    scope: Scope
    path: str
    line: int
    column: int
    text: str
    truncated: bool


class SkippedDocument(TypedDict):
    documentId: str
    path: str
    code: str
    message: str


class LineSearch(TypedDict):
    """`truncated` says that there were more matches than the limit."""

    version: Literal[1]
    matches: list[LineMatch]
    truncated: bool
    skipped: list[SkippedDocument]


def short_path(path: str | os.PathLike[str]) -> str:
    """With `~` for the home, which is shorter to read and keeps the account's name out of artifacts."""
    text, home = os.fspath(path), os.path.expanduser("~/")  # noqa: PTH111 (Path is too slow for 10,000 rows)
    return f"~/{text.removeprefix(home)}" if text.startswith(home) else text
