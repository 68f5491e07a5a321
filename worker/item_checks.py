"""Re-check a project's items and decisions whenever a job checks that project. None of this enters its artifact."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Sequence

import msgspec

from analysis.inputs import Note
from stilltrue.artifact import QUIET_VERDICTS, Finding
from stilltrue.errors import StilltrueError
from stilltrue.memory import Truth
from store.database import Database
from store.memory.checkable import Checkable, memory_to_check, record_check
from store.memory.items import batches
from store.memory.truth import CHECK_FAILED, doubted, truth_of
from store.tasks import Lease
from worker.messages import Analyse, Answer, Descendants, Request

Ask = Callable[[Request], Answer]

_INTERRUPTIONS = ("lease_lost", "worker_stopping", "database_unavailable")


def check_items(database: Database, lease: Lease, pin: str, checked: Analyse, ask: Ask) -> None:
    """`checked` is the request that the job has just had answered."""
    project = checked.task.project
    with database.read() as connection:
        due = memory_to_check(connection, lease.owner, project.project_id, pin, clean=project.overlay is None)
    check_memory(database, due, pin, checked, ask, lease.job_id)


def check_memory(
    database: Database, due: Sequence[Checkable], pin: str, at: Analyse, ask: Ask, job_id: str | None = None
) -> dict[str, Truth]:
    """Records each verdict, and returns it by id. What cannot be checked loses its `holds`."""
    findings: dict[str, list[Finding]] | None = None
    try:
        due = _not_checked_later(due, at, ask)
        findings = findings_on(due, at, ask) if due else {}
    except StilltrueError as error:
        if error.code in _INTERRUPTIONS:
            raise
    truths = {}
    for batch in batches(due):
        with database.write() as connection:
            for memory in batch:
                if findings is None:
                    truths[memory.id] = doubted(memory.truth or Truth(reason=CHECK_FAILED), CHECK_FAILED)
                    record_check(connection, memory, truths[memory.id], None)
                else:
                    truths[memory.id] = truth_at(at, memory, findings[memory.id], job_id)
                    record_check(connection, memory, truths[memory.id], pin, findings[memory.id])
    return truths


def findings_on(memories: Sequence[Checkable], at: Analyse, ask: Ask) -> dict[str, list[Finding]]:
    project = msgspec.structs.replace(at.task.project, note_globs=())
    notes = tuple(_note(memory, project.project_id) for memory in memories)
    task = msgspec.structs.replace(at.task, project=project, notes=notes, evidence=())
    # Merging would change nothing: the notes are bound to this one project.
    by_note = defaultdict(list)
    for finding in msgspec.json.decode(ask(Analyse(task, at.origin)).decode(bytes))["result"]["findings"]:
        by_note[finding["claim"]["note"]].append(finding)
    return {memory.id: _on_its_text(memory, by_note[_name(memory)]) for memory in memories}


def truth_at(at: Analyse, memory: Checkable, findings: Sequence[Finding], job_id: str | None = None) -> Truth:
    project = at.task.project
    truth = truth_of(findings, job_id, project.revision, time.time())
    truth.project_id = project.project_id
    truth.working_tree_digest = project.overlay.digest if project.overlay else None
    confirmed = {finding["claim"]["text"] for finding in findings if finding["verdict"] == "holds"}
    if truth.verdict in QUIET_VERDICTS and not confirmed.issuperset(memory.pinned_claims):
        truth.verdict, truth.reason = "unchecked", "What it was pinned to cannot be confirmed."
    return truth


def _not_checked_later(due: Sequence[Checkable], at: Analyse, ask: Ask) -> Sequence[Checkable]:
    """A look into history must not undo what a newer revision showed. A branch's tip or a work tree is the present."""
    project = at.task.project
    revision = project.revision
    if project.overlay or revision in project.branches.values():
        return due
    known = {memory.id: memory.truth and memory.truth.revision for memory in due}
    others = sorted({other for other in known.values() if other and other != revision})
    later = ask(Descendants(at.origin, revision, others)).decode(list[str]) if others else []
    return [memory for memory in due if known[memory.id] not in later]


def _name(memory: Checkable) -> str:
    return f"{memory.id}.md"


def _preamble(memory: Checkable) -> str:
    """The headings that the text stood under in its note, which often say what it is about."""
    headings = memory.reading.get("headings")
    return f"{headings}\n\n" if headings else ""


def _note(memory: Checkable, project_id: str) -> Note:
    content = f"{_preamble(memory)}{memory.text}\n".encode()
    return Note(
        name=_name(memory),
        digest=hashlib.sha256(content).hexdigest(),
        content=content,
        written_at=memory.reading.get("writtenAt"),
        project_ids=(project_id,),
        repository_path=memory.reading.get("repositoryPath"),
    )


def _on_its_text(memory: Checkable, findings: Sequence[Finding]) -> list[Finding]:
    """The headings are not shown with the item, and cannot be edited, so what they claim is not held against it."""
    return [finding for finding in findings if finding["claim"]["line"] > _preamble(memory).count("\n")]
