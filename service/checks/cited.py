"""Which notes an edit could have made stale, by what an earlier check found them to cite."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from analysis.inputs import OverlayFile
from analysis.manifests import is_manifest
from analysis.overlays import decode_overlay
from local.worktree import MAX_FILE_BYTES
from stilltrue.artifact import Artifact
from stilltrue.git import find_blob
from stilltrue.notes import is_usual_note
from stilltrue.pinned import JobInput

_MAX_EDITS = 20
_WORD = re.compile(r"\w+")


class Citations(Struct):
    """Of one note: the files and folders that its findings point at, and the words of its claims."""

    paths: set[str] = set()
    words: set[str] = set()


class Cited(Struct):
    """What each note cited when it was last checked. `grounds` are those of the whole check that this began with."""

    grounds: str
    job: JobInput
    notes: dict[str, Citations]


class _Edit(NamedTuple):
    """`words` have come into the file or left it. One that `came_or_went` as a whole also changed its folders."""

    path: str
    words: set[str]
    came_or_went: bool

    def touches(self, note: Citations) -> bool:
        folders = (str(folder) for folder in PurePosixPath(self.path).parents if self.came_or_went)
        return not (note.paths.isdisjoint((self.path, *folders)) and note.words.isdisjoint(self.words))


def citations_in(artifact: Artifact) -> dict[str, Citations]:
    read = (note for project in artifact["projects"] for note in project["notes"])
    notes = {note["note"]: Citations({note["path"]} if "path" in note else set()) for note in read}
    for finding in artifact.get("findings", []):
        claim = finding["claim"]
        note = notes[claim["note"]]
        note.words.update(_WORD.findall(f"{claim['text']} {claim.get('subject', '')}"))
        note.paths.update(record["path"] for record in finding["evidence"])
        note.paths.update(location["path"].rstrip("/") for location in finding.get("locations", ()))
    return notes


def touched_notes(cited: Cited, job: JobInput) -> set[str] | None:
    """By name. None where any note may be touched, as by a commit, a manifest or very many edits."""
    if len(job.origins) > 1 or _frame(cited.job) != _frame(job):
        return None
    touched = {each["name"] for each in job.input["snapshots"] if each not in cited.job.input["snapshots"]}
    for edit in _edits_between(cited.job, job):
        if edit is None:
            return None
        touched.update(name for name, note in cited.notes.items() if edit.touches(note))
        if is_usual_note(edit.path):
            touched.add(edit.path)
    return touched


def narrowed(job: JobInput, known: Collection[str], touched: Collection[str]) -> JobInput:
    """The same job, without those of the `known` notes that are not `touched`."""
    (project,), snapshots = job.input["projects"], job.input["snapshots"]
    committed = sorted(set(known) - {each["name"] for each in snapshots})
    globs = ["!" * (path not in touched) + "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path) for path in committed]
    pinned = job.input.copy()
    pinned["projects"] = [{**project, "notes": project["notes"] + globs}]
    pinned["snapshots"] = [each for each in snapshots if each["name"] in touched]
    return replace(job, input=pinned)


def _frame(job: JobInput) -> object:
    """All but the edits and the notes outside git."""
    projects = [{**project, "workingTreeDigest": None} for project in job.input["projects"]]
    return projects, job.input["limits"]


def _edits_between(before: JobInput, after: JobInput) -> Iterator[_Edit | None]:
    """None stands for one whose reach cannot be told."""
    git_dir, revision = Path(after.origins[0].folder or ""), after.input["projects"][0]["revision"]
    old, new = _uncommitted(before), _uncommitted(after)
    paths = [path for path in old.keys() | new.keys() if path not in old or path not in new or old[path] != new[path]]
    for path in paths:
        name = PurePosixPath(path)
        if len(paths) > _MAX_EDITS or is_manifest(path) or name.name.startswith("."):
            yield None
        was, now = (files[path] if path in files else _committed(git_dir, revision, path) for files in (old, new))
        if was and now and (was.content is None or now.content is None or was.symlink or now.symlink):
            yield None
        came_or_went = was is None or now is None
        named = set(_WORD.findall(name.stem)) if came_or_went else set()
        yield _Edit(path, (_words_in(was) ^ _words_in(now)) | named, came_or_went)


def _uncommitted(job: JobInput) -> dict[str, OverlayFile | None]:
    """A file that is deleted has None."""
    overlays = map(decode_overlay, job.overlays.values())
    return {path: file for each in overlays for path, file in (dict.fromkeys(each.deleted) | each.files).items()}


def _committed(git_dir: Path, revision: str, path: str) -> OverlayFile | None:
    blob = find_blob(git_dir, revision, path)
    return blob and OverlayFile(blob.read() if blob.size <= MAX_FILE_BYTES else None)


def _words_in(file: OverlayFile | None) -> set[str]:
    return set(_WORD.findall(file.content.decode(errors="replace"))) if file and file.content else set()
