"""What a job saw of a work tree reaches nobody but its owner, through any route."""

import base64

from service.jobs.submit import submit_job
from service.projects.registry import add_project
from stilltrue.contract import JobRequest
from store import tasks
from store.sweep import new_runner
from tests.support.api import job_body, ok, refusal
from tests.support.databases import context_of
from tests.support.jobs import LASTING, queue_job
from tests.support.repos import Repo
from worker.embedded import run_job

NOTE = "`MAX_TRIES` is 3.\n"
VALUE, LINE = "987654", "unshared_thought"


def check(context, project_id, **project):
    request = JobRequest.model_validate(job_body(project_id, project={"notes": ["CLAUDE.md"], **project}))
    job_id = submit_job(context, request, runner=new_runner()).job_id
    run_job(context.settings, context.database, job_id)
    return job_id


def test_uncommitted_values_and_note_lines_reach_only_their_owner(http, http_as, context, tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"c.py": "MAX_TRIES = 3\n", "CLAUDE.md": NOTE})
    project_id = add_project(context, repo.path).project_id
    item = ok(http.post("/v1/items", json={"text": NOTE, "owner": "project", "projectId": project_id}))["itemId"]
    clean = ok(http.get(f"/v1/jobs/{check(context, project_id)}"))["result"]["artifactId"]
    edits = {"c.py": f"MAX_TRIES = {VALUE}\n", "CLAUDE.md": f"{NOTE}\n`MAX_TRIES` is in `c.py`, an {LINE}.\n"}
    files = {path: {"content": base64.b64encode(text.encode()).decode()} for path, text in edits.items()}
    digest = ok(http.post("/v1/overlays", json={"files": files}))["workingTreeDigest"]
    job = ok(http.get(f"/v1/jobs/{check(context, project_id, workingTreeDigest=digest)}"))
    artifact = f"/v1/artifacts/{job['result']['artifactId']}"
    stale = ok(http.get(f"{artifact}/findings?verdict=changed"))["findings"][0]
    own = [
        artifact,
        f"/v1/artifacts/{job['result']['digest']}",
        f"{artifact}/findings",
        f"{artifact}/findings/{stale['id']}",
        f"{artifact}/findings/{stale['id']}/source",
        f"{artifact}/notes/{stale['claim']['snapshotDigest']}",
        f"{artifact}/comparison?before={clean}",
        f"/v1/artifacts/{clean}/comparison?before={job['result']['artifactId']}",
        f"/v1/inbox?jobId={job['jobId']}",
    ]

    def answers(client):
        shared = ["/v1/inbox", "/v1/items", f"/v1/items/{item}"]
        return [*map(client.get, own + shared), client.post("/v1/recall", json={"query": "MAX_TRIES"})]

    assert job["personal"]
    assert all(VALUE in answer.text or LINE in answer.text for answer in answers(http))
    for role in ("reviewer", "operator"):
        other = http_as(context_of(context, f"a {role}", role))
        seen = answers(other)
        assert [answer.status_code for answer in seen] == [404] * len(own) + [200] * 4
        assert not any(VALUE in answer.text or LINE in answer.text for answer in seen)
        assert refusal(other.get(f"/v1/jobs/{job['jobId']}/input")) == (404, "personal_job")
        assert [run["artifactId"] for run in ok(other.get(f"/v1/projects/{project_id}/runs"))["items"]] == [clean]
        assert ok(other.get(f"/v1/items/{item}"))["truth"]["verdict"] == "holds"


def test_others_see_only_the_code_of_such_a_jobs_failure(http, http_as, context):
    job_id = queue_job(context, overlay="0" * 64)
    tasks.fail_task(context.database, tasks.claim(context.database), LASTING)
    assert LASTING.message in http.get(f"/v1/jobs/{job_id}").text
    for path in ("/v1/jobs", f"/v1/jobs/{job_id}"):
        seen = http_as(context_of(context, "ana")).get(path).text
        assert LASTING.code in seen
        assert LASTING.message not in seen
