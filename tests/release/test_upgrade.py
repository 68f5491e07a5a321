"""What an upgrade changes on purpose."""

from contextlib import closing

from sqlalchemy import select

from store.memory.tables import items
from store.schema import open_database
from store.tables import artifacts, jobs


def test_a_released_job_with_uncommitted_edits_becomes_its_owners_alone(record, database_url):
    with closing(open_database(database_url)) as database, database.read() as connection:
        rows = connection.execute(select(jobs.c.id, jobs.c.personal, artifacts.c.personal).join(artifacts))
        personal = {job_id: (of_job, of_artifact) for job_id, of_job, of_artifact in rows}
        truths = connection.execute(select(items.c.truth, items.c.shared_truth).where(items.c.truth.is_not(None))).all()
    assert personal[record["jobs"]["uncommitted"]] == (True, True)
    assert personal[record["jobs"]["committed"]] == (False, False)
    assert truths
    for truth, shared in truths:
        assert shared == (None if truth["jobId"] == record["jobs"]["uncommitted"] else truth)
