"""Put the notes of a check right: as a patch, or where asked, in the work tree."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from local.saving import save
from local.sites import from_here
from reports.fix import LeftOut, Rewrite
from reports.patch import unified_diff
from service.checks.result import CheckResult
from service.inbox.corrections import list_corrections
from service.inbox.rewriting import correct_note
from stilltrue.artifact import Finding
from stilltrue.errors import StilltrueError
from stilltrue.notes import MAX_NOTE_BYTES

if TYPE_CHECKING:
    from service.seam.protocol import Service
    from stilltrue.inbox import Correction


@dataclass(frozen=True)
class FixedNote:
    """`is_memory` marks an agent's own memory, which is never written."""

    file: Path
    before: bytes
    rewrite: Rewrite
    is_memory: bool


@dataclass
class Fix:
    notes: list[FixedNote] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


@dataclass(frozen=True)
class Patch:
    """`command` applies it from the current folder. `postponed` wait for a second patch, with another root."""

    content: bytes
    command: list[str]
    notes: list[FixedNote]
    postponed: list[FixedNote]


def fixed_in(notes: Sequence[FixedNote]) -> list[Finding]:
    return [finding for note in notes for finding in note.rewrite.fixed]


def accepted_corrections(result: CheckResult, open_service: Callable[[], "Service"]) -> list["Correction"]:
    """What the user accepted or wrote in the Inbox. A store that is out of reach does not stop the other fixes."""
    if not (result.report.alarms or result.report.baselined):
        return []
    try:
        return (result.service or open_service()).call(list_corrections, lambda client: client.list_corrections).items
    except (StilltrueError, OSError) as error:
        result.notes.notices.append(f"The corrections in the Inbox could not be read: {error}")
        return []


def plan_fix(result: CheckResult, corrections: Sequence["Correction"] = ()) -> Fix:
    """A baseline only puts a finding off, so it is fixed too. A dismissed one is said to be true, and is not."""
    alarms: defaultdict[Path | None, list[Finding]] = defaultdict(list)
    for finding in result.report.alarms + result.report.baselined:
        alarms[result.file_of(finding)].append(finding)
    holding = [finding for finding in result.artifact.get("findings", []) if finding["verdict"] == "holds"]
    fix = Fix(left_out=_left_out(alarms[None], "the note is not a file here"))
    for file in sorted(filter(None, alarms)):
        with file.open("rb") as opened:
            content = opened.read(2 * MAX_NOTE_BYTES)
        digests = _digests(content)
        current = [each for each in alarms[file] if each["claim"]["snapshotDigest"] in digests]
        outdated = [each for each in alarms[file] if each["claim"]["snapshotDigest"] not in digests]
        fix.left_out += _left_out(outdated, "the note has changed since it was checked")
        if current:
            same_text = (each for each in holding if each["claim"]["snapshotDigest"] in digests)
            rewrite = correct_note(
                content, current, corrections, [each for each in same_text if result.file_of(each) == file]
            )
            fix.left_out += rewrite.left_out
            fix.notes += [FixedNote(file, content, rewrite, file in result.memory_files)] if rewrite.fixed else []
    return fix


def write_notes(result: CheckResult, fix: Fix) -> list[FixedNote]:
    """Writes the notes that are files of a work tree, and takes them out of `fix`. What stays there needs a patch."""
    written = []
    for note in [each for each in fix.notes if result.may_write(each.file)]:
        fix.notes.remove(note)
        try:
            save(note.file, note.before, note.rewrite.content)
        except StilltrueError as error:
            fix.left_out += [LeftOut(each, error.message.removesuffix(".")) for each in note.rewrite.fixed]
        else:
            written.append(note)
    return written


def make_patch(result: CheckResult, notes: Sequence[FixedNote]) -> Patch:
    # An agent's memory would move the root out of the repository, and `git apply` would then fix nothing at all.
    outside = [note for note in notes if note.is_memory and not result.is_in_a_work_tree(note.file)]
    postponed = outside if len(outside) < len(notes) else []
    patched = [note for note in notes if note not in postponed]
    root, command = _root_and_command(result, [note.file for note in patched])
    diffs = (unified_diff(str(note.file.relative_to(root)), note.before, note.rewrite.content) for note in patched)
    return Patch(b"".join(diffs), command, patched, postponed)


def _left_out(alarms: Sequence[Finding], reason: str) -> list[LeftOut]:
    return [LeftOut(each, reason) for each in alarms if "replacement" in each]


def _root_and_command(result: CheckResult, files: Sequence[Path]) -> tuple[Path, list[str]]:
    """Neither git nor patch follows `..`, and git changes nothing above the folder that it runs in."""
    here = Path.cwd()
    around = [each.work_tree for each in result.sites if each.work_tree and here.is_relative_to(each.work_tree)]
    top = max(around, key=lambda tree: len(tree.parts), default=here)
    if all(file.is_relative_to(here) for file in files):
        return top, ["git", "apply"]
    if all(file.is_relative_to(top) for file in files):
        return top, ["git", "-C", from_here(top), "apply"]
    common = Path(os.path.commonpath([file.parent for file in files]))
    return common, ["patch", "-p1", "-d", str(common)]


def _digests(content: bytes) -> set[str]:
    """A checkout may have turned the committed line feeds into CRLF, which moves no claim."""
    return {hashlib.sha256(form).hexdigest() for form in (content, content.replace(b"\r\n", b"\n"))}
