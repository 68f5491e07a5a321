"""The notes of one job, as its cards need them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, select

from service.context import Context
from service.projects.files import ProjectFiles, unless_out_of_reach
from stilltrue.artifact import Finding, NoteRead, ProjectSummary
from store.artifacts import read_outline
from store.database import AnyRow
from store.jobs import read_input
from store.owner import Owner
from store.snapshots import read_snapshot
from store.tables import grants, job_snapshots

NoteKey = tuple[str, str, str | None]

# Git reads this many notes about as fast as one, and the next cards are in the next notes.
_READ_AHEAD = 40


@dataclass(frozen=True)
class Note:
    """`content` is None where the bytes are not at hand. `reading` is what a later check of its text needs to know.

    `path` is its place in the project `project_id`, if it has one. It is `private` if it is kept out of git.
    """

    name: str
    digest: str
    content: bytes | None
    project_id: str | None = None
    path: str | None = None
    private: bool = False
    personal: bool = False
    grant_id: int | None = None
    document_id: str | None = None
    host: str | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)


def granted_snapshots(connection: Connection, job: AnyRow) -> dict[tuple[str, str], AnyRow]:
    """The grants that still stand, by digest and document."""
    named = (grants.c.digest == job_snapshots.c.digest) & (grants.c.document_id == job_snapshots.c.document_id)
    query = (
        select(grants).join(job_snapshots, named).where(Owner.of(job).owns(grants), job_snapshots.c.job_id == job.id)
    )
    return {(row.digest, row.document_id): row for row in connection.execute(query)}


class JobNotes:
    """Each is read when it is first asked for. `problems` says what was out of reach."""

    def __init__(self, context: Context, artifact: AnyRow, granted: Mapping[tuple[str, str], AnyRow]) -> None:
        self._context, self._artifact, self._granted = context, artifact, granted
        with context.database.read() as connection:
            snapshots = read_input(connection, artifact.job_id).get("snapshots", [])
            self._projects: list[ProjectSummary] = read_outline(connection, artifact.id)["projects"]
        self.problems: list[str] = []
        self._contents: dict[str, bytes | None] = {}
        self._snapshots = {(each["name"], each["digest"]): each for each in snapshots}

    def key_of(self, finding: Finding) -> NoteKey:
        """A snapshot is one note in every project. Equal files of two projects are two."""
        named = finding["claim"]["note"], finding["claim"]["snapshotDigest"]
        return *named, None if named in self._snapshots else finding["projectId"]

    @property
    def snapshot_names(self) -> list[str]:
        return sorted({name for name, _ in self._snapshots})

    def read(self, key: NoteKey) -> Note:
        name, digest, project_id = key
        if project_id is None:
            return self._snapshot(self._snapshots[name, digest])
        path, content = self._project_file(project_id, name, digest)
        return Note(name, digest, _if_text(content), project_id, path, reading={"repositoryPath": path})

    def _snapshot(self, snapshot: Mapping[str, Any]) -> Note:
        grant, content = self._granted.get((snapshot["digest"], snapshot["documentId"])), None
        if grant:
            with unless_out_of_reach(), self._context.database.read() as connection:
                content = bytes(read_snapshot(connection, Owner.of(grant), grant.digest).content)
        about = snapshot.get("projectIds") or []
        path = snapshot.get("repositoryPath") if len(about) == 1 else None
        about_a_project = bool(about) and not (grant and grant.scope == "user")
        return Note(
            snapshot["name"],
            snapshot["digest"],
            _if_text(content),
            project_id=about[0] if path else None,
            path=path,
            private=not (path and self._is_in_git(about[0], path)),
            personal=not (about_a_project or (grant and grant.shared)),
            grant_id=grant.id if grant else None,
            document_id=snapshot["documentId"],
            host=grant.host if grant else None,
            reading={key: snapshot[key] for key in ("repositoryPath", "writtenAt") if key in snapshot},
        )

    def _is_in_git(self, project_id: str, path: str) -> bool:
        for project in self._pins_of(project_id):
            with unless_out_of_reach():
                return ProjectFiles(self._context, self._artifact, project).find(path) is not None
        return False

    def _project_file(self, project_id: str, name: str, digest: str) -> tuple[str, bytes | None]:
        for project in self._pins_of(project_id):
            for at, note in enumerate(project["notes"]):
                if (note["note"], note["snapshotDigest"]) == (name, digest) and "path" in note:
                    if digest not in self._contents:
                        self._read_files(project, project["notes"][at : at + _READ_AHEAD])
                    return note["path"], self._contents[digest]
        return name, None

    def _read_files(self, project: ProjectSummary, notes: list[NoteRead]) -> None:
        files = ProjectFiles(self._context, self._artifact, project)
        for read in (files.uncommitted_notes, files.committed_notes):
            with unless_out_of_reach(self.problems.append):
                self._contents |= read(notes)
        for note in notes:
            self._contents.setdefault(note["snapshotDigest"], None)

    def _pins_of(self, project_id: str) -> list[ProjectSummary]:
        return [project for project in self._projects if project["projectId"] == project_id]


def _if_text(content: bytes | None) -> bytes | None:
    try:
        return content if content is None or content.decode() else b""
    except UnicodeDecodeError:
        return None
