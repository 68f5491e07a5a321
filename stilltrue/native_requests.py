"""Requests about native memory. None of them can name a path or a host's home."""

from typing import Literal

from pydantic import Field

from stilltrue.contract import MAX_PROJECTS, Key, Model, SnapshotReference
from stilltrue.documents import DEFAULT_MATCHES, MAX_MATCHES


class DocumentReadRequest(Model):
    """A read is refused unless both switches are true and `scope` is the document's."""

    version: Literal[1] = 1
    scope: Key
    include_memories: bool = Field(False, strict=True)
    include_memory_content: bool = Field(False, strict=True)


class ReadRequest(DocumentReadRequest):
    """Asks the server to read one document and keep it as a snapshot."""

    document_id: Key


class LineSearchRequest(Model):
    """Without both switches, only sources with a standing consent are searched."""

    version: Literal[1] = 1
    query: str
    regex: bool = False
    case_sensitive: bool = False
    hosts: list[Key] = Field([], max_length=32)
    project_id: Key | None = None
    limit: int = Field(DEFAULT_MATCHES, ge=1, le=MAX_MATCHES)
    include_memories: bool = Field(False, strict=True)
    include_memory_content: bool = Field(False, strict=True)


class SourceSnapshotsRequest(Model):
    """Without `sourceId`, the notes that `stilltrue check` adds in the projects' clones. With it, that whole source.

    A source that has no standing consent is read only if both switches are true.
    """

    version: Literal[1] = 1
    project_ids: list[Key] = Field(min_length=1, max_length=MAX_PROJECTS)
    source_id: Key | None = None
    include_memories: bool = Field(False, strict=True)
    include_memory_content: bool = Field(False, strict=True)


class RefusedNote(Model):
    note: str
    code: str
    message: str


class SourceSnapshots(Model):
    """`snapshots` are ready for a job on those projects. `notices` say what was left out."""

    version: Literal[1] = 1
    snapshots: list[SnapshotReference]
    unread: list[RefusedNote]
    notices: list[str]


class SourceBinding(Model):
    version: Literal[1] = 1
    project_id: Key
