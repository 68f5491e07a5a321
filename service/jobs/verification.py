"""Re-check an artifact's evidence against the clones on this machine."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec

from analysis.inputs import Overlay
from analysis.overlays import decode_overlay, make_overlay
from analysis.pinning import Repository, find_commits, locate_repository
from local.worktree import capture_overlay
from reports.report import evidence_in
from service.context import Context
from service.jobs.evidence import MALFORMED, is_well_formed
from service.projects.registry import git_dirs_of
from stilltrue.artifact import Artifact, Evidence
from stilltrue.errors import StilltrueError
from stilltrue.pinned import (
    Origin,
    PinKey,
    pin_key,
)
from store.overlays import read_overlay
from worker.verification import verify_records

NO_CLONE = "no clone here has the commit"


class Doubt(NamedTuple):
    evidence: Evidence
    reason: str


@dataclass
class Verification:
    genuine: int = 0
    false: list[Doubt] = field(default_factory=list)
    unverifiable: list[Doubt] = field(default_factory=list)


def verify_artifact(context: Context, artifact: Artifact, paths: Sequence[Path]) -> Verification:
    """A commit's id vouches for its content, so any clone that has the commit will do."""
    clones = [locate_repository(path) for path in paths]
    with suppress(StilltrueError):
        clones.append(locate_repository(Path.cwd()))
    pinned: defaultdict[PinKey, list[Evidence]] = defaultdict(list)
    found = Verification()
    for record in evidence_in(artifact, former=True):
        if is_well_formed(record):
            pinned[pin_key(record)].append(record)
        else:
            found.false.append(Doubt(record, MALFORMED))
    holders = _holders(context, pinned, clones)
    questions, are_exact = [], []
    overlays: dict[str, Overlay] = {}
    for (project_id, revision, digest), records in pinned.items():
        git_dir = holders.get((project_id, revision))
        if git_dir is None:
            found.unverifiable += [Doubt(record, NO_CLONE) for record in records]
            continue
        overlay, exact = _overlay(context, digest, revision, [clone for clone in clones if clone.git_dir == git_dir])
        questions += [(record, Origin.at(git_dir)) for record in records]
        overlays |= {overlay.digest: overlay} if overlay else {}
        are_exact += [exact] * len(records)
    reasons = verify_records(context.settings, context.caller.workspace_id, questions, overlays)
    for (record, _), exact, reason in zip(questions, are_exact, reasons, strict=True):
        if reason is None:
            found.genuine += 1
        elif exact:
            found.false.append(Doubt(record, reason))
        else:
            found.unverifiable.append(Doubt(record, "the uncommitted edits that it came from are not here"))
    return found


def _holders(context: Context, pins: Iterable[PinKey], clones: Sequence[Repository]) -> dict[tuple[str, str], Path]:
    """For each project and revision, the first git directory that has the commit."""
    revisions = defaultdict(list)
    for project_id, revision, _ in pins:
        revisions[project_id].append(revision)
    holders: dict[tuple[str, str], Path] = {}
    for project_id, wanted in revisions.items():
        for git_dir in (*(clone.git_dir for clone in clones), *git_dirs_of(context, project_id)):
            for revision, commit in zip(wanted, find_commits(git_dir, wanted), strict=True):
                if commit:
                    holders.setdefault((project_id, revision), git_dir)
    return holders


def _overlay(
    context: Context, digest: str | None, revision: str, clones: Sequence[Repository]
) -> tuple[Overlay | None, bool]:
    """And whether it is the very one. If that is lost, today's edits can still confirm a record, but not refute it."""
    if digest is None:
        return None, True
    with suppress(StilltrueError), context.database.read() as connection:
        return decode_overlay(read_overlay(connection, context.caller, digest)), True
    today = (capture_overlay(clones[0]._replace(head=revision)) if clones else None) or make_overlay({})
    return msgspec.structs.replace(today, digest=digest), today.digest == digest
