"""Finished checks with findings of the test's choosing, and a clock that can be moved past the grace."""

import hashlib

from sqlalchemy import update

from service.jobs.submit import submit_job
from service.notes.snapshots import grant_snapshot
from stilltrue.contract import JobRequest
from store.inputs import load_input
from store.memory.tables import erasures, items
from tests.support.findings import finding
from tests.support.jobs import complete_job


def said(note, text, verdict="holds", *, claim=None, **fields):
    """A finding on the first place where `note` has `text`. `claim` adds to its claim."""
    return note, text, verdict, claim or {}, fields


def value(note, subject, stated, verdict="holds", **fields):
    return said(note, stated, verdict, claim={"kind": "value", "subject": subject, "stated": stated}, **fields)


def publish(context, project_id, notes, statements=(), *, personal=(), hosts=None, revision="main"):
    """`notes` maps names to texts; those named in `personal` are not bound to the project. Returns the job's id."""
    references = []
    for name, text in notes.items():
        reference = grant_snapshot(context, text.encode(), name=name, host=(hosts or {}).get(name))
        references.append(reference.model_copy(update={"project_ids": None if name in personal else [project_id]}))
    request = JobRequest(projects=[{"projectId": project_id, "revision": revision}], snapshots=references)
    job_id = submit_job(context, request).job_id
    commit = load_input(context.database, job_id).input["projects"][0]["revision"]
    digests = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in notes.items()}
    findings = []
    for note, text, verdict, claim, fields in statements:
        before = notes[note][: notes[note].index(text)]
        place = {"line": before.count("\n") + 1, "column": len(before.rpartition("\n")[2]) + 1}
        made = finding(text, note=note, verdict=verdict, kind="symbol", projectId=project_id, revision=commit, **place)
        made["claim"] |= {"snapshotDigest": digests[note], **claim}
        findings.append(made | fields)
    complete_job(context, findings)
    return job_id


def pass_hours(context, hours):
    """Brings every deadline that much nearer."""
    with context.database.write() as connection:
        connection.execute(update(items).values(purge_at=items.c.purge_at - hours * 3600))
        connection.execute(update(erasures).values(erase_at=erasures.c.erase_at - hours * 3600))
