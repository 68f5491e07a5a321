from service.notes.snapshots import grant_snapshot, list_snapshots
from tests.support.api import ok, submit, upload
from tests.support.jobs import complete_job

EARLY, LATE = 1_000_000_000, 1_500_000_000


def test_a_line_keeps_the_date_of_the_first_version_that_had_it_also_in_a_rerun(http, context, sample_project):
    upload(http, "Old.", writtenAt=EARLY)
    job = submit(http, sample_project, snapshots=[upload(http, "New.\nOld.", writtenAt=LATE)])
    assert ok(http.get(f"/v1/jobs/{job['jobId']}/input"))["snapshots"][0]["lineTimes"] == [LATE, EARLY]
    complete_job(context)
    upload(http, "New.\nOld.", writtenAt=LATE + 1)
    assert ok(http.post(f"/v1/jobs/{job['jobId']}/rerun", json={}))["inputDigest"] == job["inputDigest"]


def test_touching_a_file_does_not_redate_it_but_an_upload_may(context):
    for ids in ({"source_id": "files", "document_id": "a"}, {}):
        for written_at in (EARLY, LATE):
            grant_snapshot(context, b"Same.", name="a.md", written_at=written_at, **ids)
    assert [each.written_at.timestamp() for each in list_snapshots(context).items] == [LATE, EARLY]
