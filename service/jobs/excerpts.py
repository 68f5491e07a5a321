"""The notes and the code that an artifact speaks of. Every path comes from the artifact, none from the caller."""

import re
from typing import Any, Literal

from service.context import Context
from service.jobs.artifacts import get_finding
from service.notes.snapshots import note_text
from service.projects.files import ProjectFiles
from stilltrue.artifact import Claim, Finding, ProjectSummary
from stilltrue.contract import NoteText, SourceExcerpt
from stilltrue.errors import StilltrueError
from store.artifacts import find_artifact, read_outline
from store.jobs import read_input
from store.owner import Owner
from store.snapshots import read_snapshot

Part = Literal["evidence", "formerEvidence", "locations", "formerLocation"]

MAX_EXCERPT_BYTES = 64 << 10


def read_note(context: Context, artifact_id: str, digest: str) -> NoteText:
    """A note that the artifact checked: a snapshot that is still granted, or a file of the project."""
    with context.database.read() as connection:
        artifact = find_artifact(connection, context.caller, artifact_id)
        projects: list[ProjectSummary] = read_outline(connection, artifact.id)["projects"]
        for snapshot in read_input(connection, artifact.job_id)["snapshots"]:
            if snapshot["digest"] == digest:
                stored = read_snapshot(connection, Owner.of(artifact), digest)
                return note_text(digest, snapshot["name"], stored.content)
    for project in projects:
        for note in project["notes"]:
            if note["snapshotDigest"] == digest and "path" in note:
                return note_text(digest, note["note"], ProjectFiles(context, artifact, project).read(note["path"]))
    raise StilltrueError("unknown_note", "The artifact checked no note with that digest.", status=404)


def read_source(
    context: Context,
    artifact_id: str,
    finding_id: str,
    *,
    project_id: str | None = None,
    revision: str | None = None,
    part: Part = "evidence",
    index: int = 0,
    lines: int = 10,
) -> SourceExcerpt:
    """The code of one record of a finding, with `lines` lines on either side."""
    finding = get_finding(context, artifact_id, finding_id, project_id=project_id, revision=revision)
    with context.database.read() as connection:
        artifact = find_artifact(connection, context.caller, artifact_id)
    records = records_of(finding, part)
    if index >= len(records):
        raise StilltrueError("unknown_evidence", f"The finding has no {part}[{index}].", status=404)
    record = records[index]
    at = finding if part == "locations" else {"projectId": finding["projectId"]} | record
    content = ProjectFiles(context, artifact, at).read(record["path"])
    start = end = 0
    if "range" in record:
        start, end = record["range"]["startByte"], record["range"]["endByte"]
    elif line := _line_of_claim(finding["claim"], content) if part == "formerLocation" else record.get("line"):
        start = _lines_on(content, 0, line - 1)
        end = _lines_on(content, start, 1)
    texts = _cut(content, start, end, lines)
    return SourceExcerpt(path=record["path"], revision=at["revision"], language=record.get("language"), **texts)


def records_of(finding: Finding, part: Part) -> list[Any]:
    found = finding.get(part, [])
    return found if isinstance(found, list) else [found]


def _line_of_claim(claim: Claim, content: bytes) -> int | None:
    """The line that the claim names, or else the first that has most of its words. It is a text match, no more."""
    if claim["kind"] == "path":
        return None
    lines = content.decode("utf-8-sig", "replace").split("\n")
    if claim["kind"] == "line":
        named = re.search(r"(\d{1,9})(?:\W+L?\d+)?\W*$", claim["text"])
        return int(named[1]) if named and int(named[1]) <= len(lines) else None
    words = set(re.findall(r"\w+", f"{claim.get('subject', '')} {claim['text']}"))
    shared = [sum(map(len, words.intersection(re.findall(r"\w+", line)))) for line in lines]
    return shared.index(max(shared)) + 1 if any(shared) else None


def _cut(content: bytes, start: int, end: int, lines: int) -> dict[str, Any]:
    """Each of the three texts is bounded, since a minified file is one line and a class can be any length."""
    earlier = content[max(0, start - MAX_EXCERPT_BYTES) : start].rsplit(b"\n", lines + 1)[-lines - 1 :]
    before, match = b"\n".join(earlier), content[start:end]
    rest_of_line = 0 if match.endswith(b"\n") else 1
    after = b"" if len(match) > MAX_EXCERPT_BYTES else content[end : _lines_on(content, end, lines + rest_of_line)]
    texts = {"before": before, "match": match, "after": after}
    return {name: text[:MAX_EXCERPT_BYTES].decode("utf-8-sig", "replace") for name, text in texts.items()} | {
        "start_line": content.count(b"\n", 0, start - len(before)) + 1
    }


def _lines_on(content: bytes, offset: int, count: int) -> int:
    """The offset after `count` more line ends."""
    for _ in range(count):
        offset = content.find(b"\n", offset) + 1 or len(content)
    return offset
