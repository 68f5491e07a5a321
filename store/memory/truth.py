"""Whether a piece of memory is still true, from the findings on its text."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select, update

from stilltrue.artifact import QUIET_VERDICTS, Finding
from stilltrue.memory import CheckedClaim, Truth
from stilltrue.pinned import pin_key, pin_of
from store.database import AnyRow
from store.inputs import find_input
from store.memory.keys import key_of
from store.memory.tables import item_subjects, items
from store.owner import Owner
from store.tables import job_inputs, jobs, tasks

NO_CLAIMS = "It says nothing about the code that can be checked."
OUTDATED = "The project has been checked at another revision since."
CHECK_FAILED = "The latest check of it failed."
_MAX_CLAIMS = 50
_MAX_FILES = 50
_JOBS_LOOKED_AT = 20
_VALUE_KINDS = frozenset({"value", "dependency", "signature"})
_ABOUT_ANY_FILE = frozenset({"absence", "count"})


def states_a_value(finding: Finding) -> bool:
    claim = finding["claim"]
    return claim["kind"] in _VALUE_KINDS and "subject" in claim and "stated" in claim


def truth_of(findings: Iterable[Finding], job_id: str | None, revision: str | None, checked_at: float) -> Truth:
    """The worst verdict stands for the whole. Mentions that could not be decided count neither way."""
    worst_first = sorted(findings, key=_gravity)
    verdict = worst_first[0]["verdict"] if worst_first else "unchecked"
    return Truth(
        verdict=verdict,
        reason=NO_CLAIMS if verdict == "unchecked" else None,
        job_id=job_id,
        project_id=worst_first[0]["projectId"] if worst_first else None,
        revision=worst_first[0]["revision"] if worst_first else revision,
        working_tree_digest=worst_first[0].get("workingTreeDigest") if worst_first else None,
        files=_files_of(worst_first) if verdict == "holds" else None,
        checked_at=datetime.fromtimestamp(checked_at, UTC),
        claims=[_checked_claim(finding) for finding in worst_first[:_MAX_CLAIMS]],
    )


def doubted(truth: Truth, reason: str) -> Truth:
    """What held no longer counts as true. What was stale stays so until a check says otherwise."""
    if truth.verdict != "holds":
        return truth
    return truth.model_copy(update={"verdict": "unchecked", "reason": reason})


def raises_alarm(truth: ColumnElement[Any]) -> ColumnElement[bool]:
    verdict: ColumnElement[str] = truth["verdict"].as_string()
    return verdict.not_in(sorted(QUIET_VERDICTS))


def newest_pins(connection: Connection, owner: Owner, project_id: str) -> set[str]:
    """What the latest finished check of the project looked at. Another user's uncommitted work does not count."""
    query = select(jobs.c.owner_id, jobs.c.id).select_from(tasks.join(jobs).join(job_inputs))
    query = query.where(tasks.c.workspace_id == owner.workspace_id, tasks.c.project_id == project_id)
    query = query.where(tasks.c.state == "succeeded", jobs.c.kind == "check", jobs.c.artifact_id.is_not(None))
    for owner_id, job_id in connection.execute(query.order_by(jobs.c.created_at.desc()).limit(_JOBS_LOOKED_AT)).all():
        pinned = find_input(connection, job_id)
        pins = {
            pin_of(project)
            for project in (pinned["projects"] if pinned else ())
            if project["projectId"] == project_id and (owner_id == owner.user_id or "workingTreeDigest" not in project)
        }
        if pins:
            return pins
    return set()


def record_truth(
    connection: Connection, item: AnyRow, truth: Truth, pin: str | None, findings: Sequence[Finding] = ()
) -> None:
    """Does nothing where the text or project has changed since `item` was read. The first check that holds pins it."""
    values: dict[str, Any] = {"truth": truth.to_wire(), "checked_pin": pin}
    if is_committed(pin) if pin else findings and not any("workingTreeDigest" in each for each in findings):
        values["shared_truth"] = values["truth"]
    elif pin is None and item.shared_truth:  # the truth is being doubted, and so is what others see
        values["shared_truth"] = doubted(Truth.model_validate(item.shared_truth), truth.reason or OUTDATED).to_wire()
    held = [finding for finding in findings if finding["verdict"] == "holds"][:_MAX_CLAIMS]
    if item.evidence is None and held and truth.verdict in QUIET_VERDICTS:
        values["evidence"] = {
            "claims": [finding["claim"]["text"] for finding in held],
            "records": [record for finding in held for record in finding["evidence"]],
        }
    same = (items.c.id == item.id, items.c.text == item.text, items.c.project_id == item.project_id)
    if not connection.execute(update(items).where(*same, items.c.state != "deleted").values(values)).rowcount:
        return
    if keys := {key_of(item.project_id, claim.subject) for claim in truth.claims if claim.subject}:
        owner = Owner.of(item)
        connection.execute(delete(item_subjects).where(item_subjects.c.item_number == item.number))
        rows = [{"item_number": item.number, "subject_key": key, **owner.columns} for key in keys]
        connection.execute(item_subjects.insert(), rows)


def is_committed(pin: str) -> bool:
    return not pin.partition(" ")[2]


def _files_of(worst_first: Sequence[Finding]) -> dict[str, str | None] | None:
    """None where some claim names no file: that nothing is there, for one, can be undone anywhere."""
    files: dict[str, str | None] = {}
    for finding in worst_first:
        if finding["verdict"] != "holds" or pin_key(finding) != pin_key(worst_first[0]):
            continue
        if finding["claim"]["kind"] in _ABOUT_ANY_FILE or not (finding["evidence"] or finding.get("locations")):
            return None
        files = dict.fromkeys(place["path"] for place in finding.get("locations", ())) | files
        files |= {record["path"]: record["contentDigest"] for record in finding["evidence"]}
    return files if len(files) <= _MAX_FILES else None


def _gravity(finding: Finding) -> tuple[bool, bool, bool]:
    return finding["verdict"] == "unchecked", finding["verdict"] in QUIET_VERDICTS, finding["severity"] != "error"


def _checked_claim(finding: Finding) -> CheckedClaim:
    claim, valued = finding["claim"], states_a_value(finding)
    return CheckedClaim(
        text=claim["text"],
        verdict=finding["verdict"],
        message=finding["message"],
        now=finding["now"],
        since=finding["since"],
        subject=claim["subject"] if valued else None,
        stated=claim["stated"] if valued else None,
    )
