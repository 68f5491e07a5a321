import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import select

from analysis.inputs import OverlayFile
from analysis.overlays import encode_overlay, make_overlay
from service.jobs.submit import submit_job
from service.projects.registry import add_project
from stilltrue.contract import JobRequest
from store import tables, tasks
from store.inputs import load_input
from tests.support.api import NOTE, job_body, ok, refusal, submit, upload
from tests.support.jobs import LASTING, complete_job


def pinned(http, job):
    return ok(http.get(f"/v1/jobs/{job['jobId']}/input"))


def test_a_job_is_accepted_in_the_upstream_shape_with_its_inputs_pinned(http, sample_project, sample_repo):
    commit = sample_repo.git("rev-parse", "HEAD")
    note = upload(http, writtenAt="2025-06-01T00:00:00Z")
    job = submit(http, sample_project, snapshots=[note])
    sample_repo.commit({"later.py": ""})

    assert note.keys() == {"digest", "documentId", "sourceId"}
    assert note["digest"] == hashlib.sha256(NOTE.encode()).hexdigest()
    assert (job["version"], job["state"], job["sequence"], job["failures"]) == (1, "queued", 1, [])
    assert job["progress"] == {"completedProjects": 0, "totalProjects": 1, "processedFiles": 0}
    assert "result" not in job
    assert ok(http.get(f"/v1/jobs/{job['jobId']}")) == job
    inputs = pinned(http, job)
    assert (inputs["projects"][0]["revision"], inputs["projects"][0]["branches"]) == (commit, {"main": commit})
    assert inputs["snapshots"] == [note | {"name": "MEMORY.md", "writtenAt": 1748736000}]
    canonical = json.dumps(inputs, sort_keys=True, separators=(",", ":")).encode()
    assert job["inputDigest"] == hashlib.sha256(canonical).hexdigest()


def test_whatever_a_verdict_depends_on_changes_the_input_digest(http, sample_project, sample_repo):
    def digest(**fields):
        return submit(http, sample_project, snapshots=[upload(http, **fields)])["inputDigest"]

    digests = [digest(), digest(writtenAt="2025-06-01T00:00:00Z"), digest(name="other.md")]
    assert digest() == digests[0]
    sample_repo.git("branch", "topic")
    assert len({*digests, digest()}) == 4


def test_revisions_of_one_project_are_tasks_of_their_own_unless_they_are_one_commit(http, sample_project, sample_repo):
    sample_repo.commit({"later.py": ""})
    named = [("main", ["A.md"]), ("main~1", []), ("HEAD", ["B.md"])]
    projects = [{"projectId": sample_project, "revision": revision, "notes": notes} for revision, notes in named]
    job = submit(http, sample_project, projects=projects)
    assert [project["notes"] for project in pinned(http, job)["projects"]] == [["A.md", "B.md"], []]


def test_each_bad_request_has_its_own_error_and_leaves_no_job(http, sample_project):
    note = upload(http)
    record = {"projectId": sample_project, "revision": "--all", "path": "a", "contentDigest": "0", "language": "c"}
    record |= {"parser": {"name": "n", "version": "1"}, "range": {"startByte": 0, "endByte": 1}}
    cases = [
        ({"version": 2, "novel": 1}, 422, "unsupported_version"),
        ({"priority": 1}, 422, "unknown_field"),
        ({"project": {"path": "/etc"}}, 422, "unknown_field"),
        ({"evidence": [record | {"extra": 1}]}, 422, "unknown_field"),
        ({"projects": []}, 422, "no_projects"),
        ({"kind": "lint"}, 422, "invalid_request"),
        ({"limits": {"maxFiles": 0}}, 422, "invalid_request"),
        ({"limits": {"timeoutMs": True}}, 422, "invalid_request"),
        ({"project": {"revision": "a\0b"}}, 422, "invalid_request"),
        ({"project": {"projectId": "prj_none"}}, 404, "unknown_project"),
        ({"project": {"repositoryIdentity": "example.invalid/other"}}, 422, "identity_mismatch"),
        ({"project": {"revision": "absent"}}, 422, "unknown_revision"),
        ({"project": {"revision": "0" * 40}}, 422, "unknown_revision"),
        ({"project": {"revision": "--output=x"}}, 422, "invalid_revision"),
        ({"project": {"workingTreeDigest": "0" * 64}}, 404, "unknown_overlay"),
        ({"snapshots": [note | {"digest": "0" * 64}]}, 404, "unknown_snapshot"),
        ({"snapshots": [note | {"documentId": "other"}]}, 404, "unknown_snapshot"),
        ({"snapshots": [note | {"projectIds": ["prj_none"]}]}, 422, "project_not_in_job"),
        ({"evidence": [record]}, 422, "forged_evidence"),
    ]
    answers = [
        (fields, *refusal(http.post("/v1/jobs", json=job_body(sample_project, **fields)))) for fields, *_ in cases
    ]
    assert answers == cases
    assert ok(http.get("/v1/jobs"))["items"] == []


def test_a_note_of_one_mebibyte_is_the_largest(http):
    assert upload(http, "\x01" * (1 << 20))
    too_large = http.post("/v1/snapshots", json={"name": "big.md", "content": "é" * (1 << 19) + "x"})
    assert refusal(too_large) == (413, "note_too_large")


def test_an_idempotency_key_gives_the_same_job_even_after_the_branch_moves(http, sample_project, sample_repo):
    def post(key, **fields):
        return http.post("/v1/jobs", json=job_body(sample_project, **fields), headers={"Idempotency-Key": key})

    first = ok(post("a"), 202)
    sample_repo.commit({"later.py": ""})
    assert ok(post("a"), 202) == first
    assert ok(post("b"), 202)["jobId"] != first["jobId"]
    assert refusal(post("a", kind="symbols")) == (409, "idempotency_conflict")


def test_an_uploaded_overlay_keeps_its_digest_and_reaches_the_task(http, database, sample_project):
    overlay = make_overlay(
        {"new.py": OverlayFile(b"\xff\xfe = 1"), "big": OverlayFile(None, skipped="too_large")}, ["a"]
    )
    assert (
        ok(http.post("/v1/overlays", json=json.loads(encode_overlay(overlay))))["workingTreeDigest"] == overlay.digest
    )
    job = submit(http, sample_project, project={"workingTreeDigest": overlay.digest})
    assert load_input(database, job["jobId"], 0).overlays == {overlay.digest: encode_overlay(overlay)}
    for files in ({"../outside": {"content": ""}}, {"a": {"content": "not base64"}}):
        assert refusal(http.post("/v1/overlays", json={"files": files})) == (422, "invalid_overlay")


def test_cancelling_twice_is_harmless_and_too_late_is_a_conflict(http, context, sample_project):
    cancel = f"/v1/jobs/{submit(http, sample_project)['jobId']}/cancel"
    cancelled = ok(http.post(cancel))
    assert (cancelled["state"], ok(http.post(cancel))) == ("cancelled", cancelled)
    late = submit(http, sample_project)
    complete_job(context)
    assert refusal(http.post(f"/v1/jobs/{late['jobId']}/cancel")) == (409, "job_finished")


def test_a_rerun_keeps_the_commits_and_can_analyse_only_what_failed(
    http, context, sample_project, sample_repo, tmp_path
):
    other = add_project(context, shutil.copytree(sample_repo.path, tmp_path / "other")).project_id
    notes = [upload(http, name=name) | {"projectIds": ids} for name, ids in [("a", [sample_project]), ("b", [other])]]
    job = submit(http, other, projects=[{"projectId": other}, {"projectId": sample_project}], snapshots=notes)
    rerun = f"/v1/jobs/{job['jobId']}/rerun"
    assert refusal(http.post(rerun)) == (409, "job_unfinished")
    tasks.fail_task(context.database, tasks.claim(context.database), LASTING)
    complete_job(context, state="partial")
    sample_repo.commit({"later.py": ""})

    assert ok(http.post(rerun), 202)["inputDigest"] == job["inputDigest"]
    again = ok(http.post(rerun, json={"projects": "failed"}), 202)
    assert again["inputDigest"] == job["inputDigest"]
    progress = ok(http.get(f"/v1/jobs/{again['jobId']}/projects"))["projects"]
    assert [each["state"] for each in progress] == ["queued", "succeeded"]

    assert http.delete(f"/v1/snapshots/{notes[0]['digest']}").is_success
    with context.database.read() as connection:
        assert not connection.scalars(select(tables.tasks.c.result).where(tables.tasks.c.result.is_not(None))).all()


def test_a_project_that_has_gone_fails_and_is_pinned_when_rerun(http, sample_project, sample_repo, tmp_path):
    sample_repo.path.rename(tmp_path / "away")
    job = submit(http, sample_project)
    assert (job["state"], job["failures"][0]["code"]) == ("failed", "repository_unavailable")
    (tmp_path / "away").rename(sample_repo.path)
    again = ok(http.post(f"/v1/jobs/{job['jobId']}/rerun", json={"projects": "failed"}), 202)
    assert pinned(http, again)["projects"][0]["revision"] == sample_repo.git("rev-parse", "main")


def test_too_many_unfinished_jobs_are_refused_until_one_ends(http_as, context, sample_project):
    http = http_as(replace(context, settings=replace(context.settings, max_queued_jobs=2)))
    jobs = [submit(http, sample_project) for _ in range(2)]
    refused = http.post("/v1/jobs", json=job_body(sample_project))
    assert refusal(refused) == (429, "too_many_jobs")
    assert int(refused.headers["Retry-After"]) > 0
    ok(http.post(f"/v1/jobs/{jobs[0]['jobId']}/cancel"))
    assert submit(http, sample_project)["state"] == "queued"


def test_jobs_are_listed_newest_first_in_pages_and_by_filter(http, sample_project):
    ids = [submit(http, sample_project, kind=kind)["jobId"] for kind in ("check", "symbols", "check")]
    ok(http.post(f"/v1/jobs/{ids[0]}/cancel"))

    def listed(**query):
        page = ok(http.get("/v1/jobs", params=query))
        rest = listed(**query | {"cursor": page["nextCursor"]}) if page["nextCursor"] else []
        return [job["jobId"] for job in page["items"]] + rest

    assert listed(limit=1) == listed(projectId=sample_project) == ids[::-1]
    assert (listed(state="cancelled"), listed(kind="symbols"), listed(projectId="other")) == ([ids[0]], [ids[1]], [])


@pytest.mark.parametrize("path", ["/v1/jobs", "/v1/projects", "/v1/snapshots"])
def test_a_made_up_cursor_is_refused(http_as, sqlite_context, path):
    http = http_as(sqlite_context)
    for cursor in ("!", "é", "W10=", "WzFlOTk5XQ==", "WyJcdTAwMDAiLCJhIl0="):
        assert refusal(http.get(path, params={"cursor": cursor})) == (422, "invalid_cursor")


def test_a_passage_keeps_only_the_projects_of_the_job(http, sample_project):
    passages = [{"line": 1, "endLine": 1, "projectIds": ids} for ids in ([sample_project, "other"], ["other"])]
    job = submit(http, sample_project, snapshots=[upload(http) | {"passages": passages}])
    assert [each["projectIds"] for each in pinned(http, job)["snapshots"][0]["passages"]] == [[sample_project], []]


def test_a_linked_worktree_is_pinned_at_its_own_head(context, sample_project, sample_repo, tmp_path):
    linked_at = sample_repo.git("rev-parse", "HEAD")
    sample_repo.git("worktree", "add", "--detach", str(tmp_path / "linked"))
    sample_repo.commit({"later.py": ""})
    job = submit_job(context, JobRequest(projects=[{"projectId": sample_project}]), paths=[tmp_path / "linked"])
    loaded = load_input(context.database, job.job_id)
    assert loaded.input["projects"][0]["revision"] == linked_at
    assert Path(loaded.origins[0].folder).is_dir()
