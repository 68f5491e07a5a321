"""Check one note that an agent names. Unlike a user's --note, its naming a file is no consent to read it."""

import os
from dataclasses import replace
from pathlib import Path

import msgspec

from hosts.checkouts import find_checkout
from service.checks.direct import check_here
from service.checks.request import Check
from service.checks.result import CheckResult
from stilltrue.artifact import Artifact
from stilltrue.errors import StilltrueError

_NOTE_SUFFIXES = (".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst")


def check_one_note(whole: Check, name: str) -> CheckResult:
    """A file of the project's work tree, by its path from here or from the top, or memory that has standing consent."""
    checkout = find_checkout(Path(os.path.expanduser(whole.projects[0])))  # noqa: PTH111 (Path raises on an unknown user)
    typed = os.path.expanduser(name)  # noqa: PTH111
    files = [Path(os.path.realpath(each)) for each in (typed, checkout.root / typed)]
    for file in files:
        is_inside = file.is_relative_to(checkout.root) and ".git" not in file.relative_to(checkout.root).parts
        if checkout.common_dir and is_inside and file.is_file() and file.suffix in _NOTE_SUFFIXES:
            return check_here(replace(whole, notes=[os.path.relpath(file)], memory=None))
    result = check_here(whole)
    names = {note.name for note in result.notes.read if note.path.resolve() in files} | {name}
    artifact = _only(result.artifact, names)
    unread = [each for each in result.notes.unread if each.name in names]
    if not unread and not any(project["notes"] for project in artifact["projects"]):
        message = f"{name!r} is neither a note of the project nor memory that the user has allowed. Pass it as text."
        raise StilltrueError("note_not_found", message, status=404)
    notes = replace(result.notes, unread=unread, notices=[])
    return replace(result, content=msgspec.json.encode(artifact), notes=notes, stale_memory=())


def _only(artifact: Artifact, names: set[str]) -> Artifact:
    narrowed = artifact.copy()
    narrowed["findings"] = [each for each in artifact.get("findings", []) if each["claim"]["note"] in names]
    narrowed["projects"] = [project.copy() for project in artifact["projects"]]
    for project in narrowed["projects"]:
        project["notes"] = [note for note in project["notes"] if note["note"] in names]
    return narrowed
