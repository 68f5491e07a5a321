"""Make evidence records from definitions, and verify records that come back."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from pathlib import Path

from analysis.facts import Definition
from analysis.inputs import Overlay, Services
from analysis.kept import Kept, stored
from analysis.languages.registry import parser_identity
from analysis.repository.files import File, Files
from analysis.repository.objects import MISSING, GitObjects
from analysis.repository.project import Project
from analysis.repository.tree import Tree, read_tree
from stilltrue.artifact import Evidence, Range
from stilltrue.errors import StilltrueError

_TREES_KEPT = 4


def evidence_for(
    project: Project, file: File, definitions: Iterable[Definition], revision: str | None = None
) -> list[Evidence]:
    """`revision` is for a file that is not today's."""
    record = record_of(project, file, content_digest(project, file), revision)
    return [{**record, "symbol": each.name, "kind": each.kind, "range": _range_of(each)} for each in definitions]


def record_of(project: Project, file: File, digest: str, revision: str | None = None) -> Evidence:
    """What all evidence from one file has in common. Its range is empty."""
    language = project.files.language(file) or ""
    record: Evidence = {
        "projectId": project.pinned.project_id,
        "revision": revision or project.pinned.revision,
        "path": file.path,
        "contentDigest": digest,
        "language": language,
        "parser": parser_identity(language),
        "range": {"startByte": 0, "endByte": 0},
    }
    if not revision and project.pinned.overlay and file.path in project.tree.edits:
        record["workingTreeDigest"] = project.pinned.overlay.digest
    return record


@stored
def content_digest(project: Project, file: File) -> str:
    return hashlib.sha256(project.files.content(file.blob)).hexdigest()


class Verifier:
    """Verifies many records of one repository. Most cite the same revision, so the last few trees are kept."""

    def __init__(self, git_dir: Path, overlays: Mapping[str, Overlay], services: Services) -> None:
        self._objects = GitObjects(git_dir)
        self._overlays = overlays
        self._services = services
        self._last_revision = ""
        self._tree = lru_cache(maxsize=_TREES_KEPT)(self._read_tree)

    def close(self) -> None:
        self._objects.close()

    def verify(self, record: Evidence) -> None:
        """Raises `forged_evidence` unless a parser finds that very definition in that file of that revision."""
        digest = record.get("workingTreeDigest", "")
        # Each former definition cites a revision of its own, of which one path is all that is needed.
        tree_of = partial(self._tree, record["revision"], digest) if record["revision"] == self._last_revision else None
        self._last_revision = record["revision"]
        definition_cited(record, self._objects, self._overlays.get(digest), self._services, tree_of)

    def _read_tree(self, revision: str, digest: str) -> Tree:
        return read_tree(self._objects, revision, self._overlays.get(digest))


def definition_cited(
    record: Evidence,
    objects: GitObjects,
    overlay: Overlay | None,
    services: Services,
    tree_of: Callable[[], Tree] | None = None,
) -> tuple[File, Definition]:
    """`tree_of` gives the record's tree, for a caller that keeps it."""

    def refuse(cause: str) -> StilltrueError:
        return StilltrueError("forged_evidence", f"The evidence for {record['path']} does not match git: {cause}.")

    revision = record["revision"]
    if len(revision) not in (40, 64) or revision.strip("0123456789abcdef") or "\0" in record["path"]:
        raise refuse("it names no commit and file")
    digest = record.get("workingTreeDigest")
    if digest and not (overlay and overlay.digest == digest):
        raise StilltrueError(
            "unknown_digest", f"The evidence for {record['path']} is of a work tree that is not stored."
        )
    try:
        tree = tree_of() if tree_of else read_tree(objects, revision, overlay if digest else None, only=record["path"])
    except StilltrueError:
        raise refuse(f"the repository has no commit {revision}") from None
    if record["path"] not in tree.blobs:
        raise refuse("that revision has no such file")
    file = File(record["path"], tree.blobs[record["path"]])
    files = Files(objects, tree.uncommitted, services, Kept(), None)
    content = files.content(file.blob)
    if files.blind_spots:
        raise StilltrueError(MISSING, f"The repository cannot give {record['path']}, which the evidence cites.")
    if hashlib.sha256(content).hexdigest() != record["contentDigest"]:
        raise refuse("the file's digest differs")
    if record["language"] != files.language(file):
        raise refuse("the file is not in that language")
    facts = files.facts(file)
    for definition in facts.definitions if facts else ():
        actual = _range_of(definition)
        if actual | record["range"] == actual and record.get("symbol", definition.name) == definition.name:
            return file, definition
    raise refuse("no such definition has that range")


def _range_of(definition: Definition) -> Range:
    return {
        "startByte": definition.start_byte,
        "endByte": definition.end_byte,
        "startLine": definition.start_line,
        "endLine": definition.end_line,
    }
