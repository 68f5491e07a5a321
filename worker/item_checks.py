"""Re-check a project's items whenever a job checks that project. None of this enters the job's artifact."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Sequence

import msgspec

from analysis.inputs import Note
from stilltrue.artifact import QUIET_VERDICTS, Finding
from stilltrue.errors import StilltrueError
from stilltrue.memory import Truth
from store.database import AnyRow, Database
from store.memory.items import batches
from store.memory.truth import doubted, items_to_check, record_truth, truth_of
from store.tasks import Lease
from worker.messages import Analyse, Answer, Descendants, Request

Ask = Callable[[Request], Answer]

_INTERRUPTIONS = ("lease_lost", "worker_stopping", "database_unavailable")


def check_items(database: Database, lease: Lease, pin: str, checked: Analyse, ask: Ask) -> None:
    """`checked` is the request that the job has just had answered. An item that cannot be checked loses its `holds`."""
    project = checked.task.project
    with database.read() as connection:
        due = items_to_check(connection, lease.owner, project.project_id, pin, clean=project.overlay is None)
    if not due:
        return
    findings: dict[str, list[Finding]] | None = None
    try:
        due = _not_checked_later(due, checked, ask)
        findings = _findings(due, checked, ask) if due else {}
    except StilltrueError as error:
        if error.code in _INTERRUPTIONS:
            raise
    for batch in batches(due):
        with database.write() as connection:
            for item in batch:
                if findings is not None:
                    own = _on_its_text(item, findings.get(_name(item), []))
                    record_truth(connection, item, _truth(item, own, lease.job_id, project.revision), pin, own)
                elif item.truth:
                    failed = doubted(Truth.model_validate(item.truth), "The latest check of it failed.")
                    record_truth(connection, item, failed, None)


def _not_checked_later(due: Sequence[AnyRow], checked: Analyse, ask: Ask) -> list[AnyRow]:
    """A look into history must not undo what a newer revision showed. A branch's tip or a work tree is the present."""
    project = checked.task.project
    revision = project.revision
    if project.overlay or revision in project.branches.values():
        return list(due)
    known = {item.id: (item.truth or {}).get("revision") for item in due}
    others = sorted({other for other in known.values() if other not in (None, revision)})
    later = ask(Descendants(checked.origin, revision, others)).decode(list[str]) if others else []
    return [item for item in due if known[item.id] not in later]


def _findings(due: Sequence[AnyRow], checked: Analyse, ask: Ask) -> dict[str, list[Finding]]:
    project = msgspec.structs.replace(checked.task.project, note_globs=())
    notes = tuple(_note(item, project.project_id) for item in due)
    task = msgspec.structs.replace(checked.task, project=project, notes=notes, evidence=())
    # Merging would change nothing: the notes are bound to this one project.
    by_note = defaultdict(list)
    for finding in msgspec.json.decode(ask(Analyse(task, checked.origin)).decode(bytes))["result"]["findings"]:
        by_note[finding["claim"]["note"]].append(finding)
    return by_note


def _name(item: AnyRow) -> str:
    return f"{item.id}.md"


def _preamble(item: AnyRow) -> str:
    """The headings that the text stood under in its note, which often say what it is about."""
    headings = (item.reading or {}).get("headings")
    return f"{headings}\n\n" if headings else ""


def _note(item: AnyRow, project_id: str) -> Note:
    reading, content = item.reading or {}, f"{_preamble(item)}{item.text}\n".encode()
    return Note(
        name=_name(item),
        digest=hashlib.sha256(content).hexdigest(),
        content=content,
        written_at=reading.get("writtenAt") if item.version == 1 else None,
        project_ids=(project_id,),
        repository_path=reading.get("repositoryPath"),
    )


def _on_its_text(item: AnyRow, findings: Sequence[Finding]) -> list[Finding]:
    """The headings are not shown with the item, and cannot be edited, so what they claim is not held against it."""
    return [finding for finding in findings if finding["claim"]["line"] > _preamble(item).count("\n")]


def _truth(item: AnyRow, findings: Sequence[Finding], job_id: str, revision: str) -> Truth:
    truth = truth_of(findings, job_id, revision, time.time())
    confirmed = {finding["claim"]["text"] for finding in findings if finding["verdict"] == "holds"}
    if truth.verdict in QUIET_VERDICTS and item.evidence and not confirmed.issuperset(item.evidence["claims"]):
        return truth.model_copy(update={"verdict": "unchecked", "reason": "What it was pinned to cannot be confirmed."})
    return truth
