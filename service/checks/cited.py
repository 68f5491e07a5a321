"""Whether an edit could have broken what an earlier check found to hold."""

import re
from collections.abc import Iterator
from pathlib import Path

from analysis.inputs import OverlayFile
from analysis.manifests import is_manifest
from analysis.overlays import decode_overlay
from stilltrue.artifact import Artifact
from stilltrue.git import find_blob
from stilltrue.pinned import InputProject, JobInput

_MAX_EDITS = 20
_WORD = re.compile(r"\w+")


def touches_cited(before: JobInput, artifact: Artifact, after: JobInput) -> bool:
    """False only where the two differ in the text of a few files, none of which a finding points at, and no word of
    any claim has come into such a file or left it.
    """
    if _without_edits(before) != _without_edits(after):
        return True
    paths, words = set(_paths_in(artifact)), set(_WORD.findall(" ".join(_claims_in(artifact))))
    for earlier, later, origin in zip(before.input["projects"], after.input["projects"], after.origins, strict=True):
        (old, old_deleted), (new, new_deleted) = _edits(before, earlier), _edits(after, later)
        edited = [path for path in old.keys() | new.keys() if old.get(path) != new.get(path)]
        if old_deleted != new_deleted or len(edited) > _MAX_EDITS:
            return True
        for path in edited:
            if path in paths or is_manifest(path) or path.rpartition("/")[2].startswith("."):
                return True
            texts = [_text(files.get(path), Path(origin.folder or ""), later["revision"], path) for files in (old, new)]
            if texts[0] is None or texts[1] is None:
                return True
            if (set(_WORD.findall(texts[0])) ^ set(_WORD.findall(texts[1]))) & words:
                return True
    return False


def _without_edits(job: JobInput) -> object:
    return {**job.input, "projects": [{**project, "workingTreeDigest": None} for project in job.input["projects"]]}


def _edits(job: JobInput, project: InputProject) -> tuple[dict[str, OverlayFile], tuple[str, ...]]:
    if "workingTreeDigest" not in project:
        return {}, ()
    overlay = decode_overlay(job.overlays[project["workingTreeDigest"]])
    return overlay.files, overlay.deleted


def _text(edited: OverlayFile | None, git_dir: Path, revision: str, path: str) -> str | None:
    """None where there is no such file, or it was not read."""
    if edited:
        content = None if edited.symlink else edited.content
    else:
        content = blob.read() if (blob := find_blob(git_dir, revision, path)) else None
    return None if content is None else content.decode(errors="replace")


def _paths_in(artifact: Artifact) -> Iterator[str]:
    for project in artifact["projects"]:
        yield from (note["path"] for note in project["notes"] if "path" in note)
    for finding in artifact.get("findings", []):
        yield from (record["path"] for record in finding["evidence"])
        yield from (location["path"] for location in finding.get("locations", ()))


def _claims_in(artifact: Artifact) -> Iterator[str]:
    for finding in artifact.get("findings", []):
        yield f"{finding['claim']['text']} {finding['claim'].get('subject', '')}"
