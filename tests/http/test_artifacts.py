import base64
import hashlib

import pytest

from store import tasks
from tests.support.api import NOTE, SOURCE, job_body, ok, refusal, submit, upload
from tests.support.databases import context_of
from tests.support.jobs import complete_job, make_finding

DEFINITION = "def load_cfg():\r\n    return 1"


@pytest.fixture
def publish(http, context, sample_project, sample_repo):
    """Runs a job whose one finding points at the sample's function. Returns the artifact's path."""
    at = {"projectId": sample_project, "revision": sample_repo.git("rev-parse", "HEAD")}
    start = SOURCE.encode().index(b"def")
    record = {"path": "app/cfg.py", "contentDigest": "", "language": "python", "parser": {"name": "", "version": ""}}
    record["range"] = {"startByte": start, "endByte": start + len(DEFINITION)}
    notes = [{"note": "CLAUDE.md", "path": "CLAUDE.md", "snapshotDigest": "d" * 64}]
    coverage = {"state": "available", "files": 2, "unsupported": {}, "skipped": []}

    def run(verdict="holds", project=None, **fields):
        submit(http, sample_project, project=project, **fields)
        place = at | (project or {})
        found = {"evidence": [record | place], "locations": [{"path": "app/cfg.py", "line": 2}], **place}
        finding = make_finding(0, verdict=verdict, severity="none" if verdict == "holds" else "error", **found)
        summary = place | {"repositoryIdentity": "shop", "notes": notes, "coverage": coverage}
        return f"/v1/artifacts/{complete_job(context, [finding], projects=[summary])}"

    return run


def test_a_download_has_the_jobs_digest_and_can_be_revalidated(http, publish):
    path = publish()
    digest = ok(http.get("/v1/jobs"))["items"][0]["result"]["digest"]
    response = http.get(path)
    assert (hashlib.sha256(response.content).hexdigest(), response.headers["ETag"]) == (digest, f'"{digest}"')
    assert http.get(f"/v1/artifacts/{digest}").content == response.content
    assert http.get(path, headers={"If-None-Match": response.headers["ETag"]}).status_code == 304
    assert ok(http.get(f"{path}/outline"))["projects"] == response.json()["projects"]
    assert ok(http.get(f"{path}/findings"))["findings"] == response.json()["findings"]


def test_findings_are_filtered_and_counted_by_query(http, publish):
    path = publish("gone")
    assert ok(http.get(f"{path}/findings?verdict=holds&verdict=moved"))["total"] == 0
    page = ok(http.get(f"{path}/findings?verdict=holds&verdict=gone&countBy=note&limit=0"))
    assert (page["findings"], page["total"], page["counts"]) == ([], 1, {"note": {"CLAUDE.md": 1}})
    assert refusal(http.get(f"{path}/findings?verdict=stale")) == (422, "invalid_request")
    assert refusal(http.get(f"{path}/findings?cursor=-1")) == (422, "invalid_cursor")


def test_source_and_notes_are_read_at_the_pinned_revision(http, publish, sample_repo):
    path = publish()
    sample_repo.commit({"app/cfg.py": None, "CLAUDE.md": "Rewritten."})
    source = f"{path}/findings/{make_finding(0)['id']}/source"

    def shown(query):
        excerpt = ok(http.get(f"{source}?{query}"))
        return excerpt["startLine"], excerpt["before"], excerpt["match"], excerpt["after"]

    assert shown("lines=0") == (4, "", DEFINITION, "\r\n")
    assert shown("lines=2") == (2, "import os\r\n\r\n", DEFINITION, "\r\n\r\nLAST = 2\r\n")
    assert shown("part=locations&lines=1") == (1, "# größe\r\n", "import os\r\n", "\r\n")
    assert refusal(http.get(f"{source}?index=1")) == (404, "unknown_evidence")
    assert ok(http.get(f"{path}/notes/{'d' * 64}"))["content"] == NOTE
    assert refusal(http.get(f"{path}/notes/{'e' * 64}")) == (404, "unknown_note")


def test_uncommitted_source_is_shown_to_its_owner_only(http, http_as, context, publish):
    edited = base64.b64encode(SOURCE.replace("return 1", "return 9").encode()).decode()
    overlay = ok(http.post("/v1/overlays", json={"files": {"app/cfg.py": {"content": edited}}}))
    source = f"{publish(project={'workingTreeDigest': overlay['workingTreeDigest']})}/findings/{'0' * 16}/source"
    assert ok(http.get(source))["match"].endswith("return 9")
    assert refusal(http_as(context_of(context, "ana")).get(source)) == (404, "unknown_artifact")


def test_runs_are_counted_and_compared(http, publish, sample_project):
    before, after = publish("holds"), publish("gone")
    runs = ok(http.get(f"/v1/projects/{sample_project}/runs"))["items"]
    assert [run["verdicts"] for run in runs] == [{"gone": 1}, {"holds": 1}]
    comparison = ok(http.get(f"{after}/comparison", params={"before": before.rpartition("/")[2]}))
    assert [(each["before"]["verdict"], each["after"]["verdict"]) for each in comparison["new"]] == [("holds", "gone")]


def test_personal_notes_and_their_artifacts_stay_their_owners(http, http_as, context, publish, sample_project):
    note, shared = upload(http), upload(http, "For everyone.", name="team.md", shared=True)
    personal, public = publish(snapshots=[note, shared]), publish(snapshots=[shared])
    job = ok(http.get("/v1/jobs"))["items"][1]
    other = http_as(context_of(context, "ana", "operator"))
    hidden = [personal, f"{personal}/findings", f"{personal}/notes/{note['digest']}", f"/v1/jobs/{job['jobId']}/input"]
    for path in [*hidden, f"/v1/snapshots/{note['digest']}", f"/v1/artifacts/{job['result']['digest']}"]:
        assert (http.get(path).status_code, other.get(path).status_code) == (200, 404), path
    assert refusal(other.post("/v1/jobs", json=job_body(sample_project, snapshots=[note]))) == (404, "unknown_snapshot")
    assert refusal(other.post(f"/v1/jobs/{job['jobId']}/rerun"))[0] == 404
    assert ok(other.get("/v1/snapshots"))["items"] == []
    assert len(ok(other.get(f"/v1/projects/{sample_project}/runs"))["items"]) == 1
    assert ok(other.get(f"{public}/notes/{shared['digest']}"))["content"] == "For everyone."


def test_revoking_stops_new_and_running_jobs_but_keeps_artifacts(http, database, publish, sample_project):
    note = upload(http)
    path, running = publish(snapshots=[note]), submit(http, sample_project, snapshots=[note])
    lease = tasks.claim(database)
    ok(http.post(f"/v1/snapshots/{note['digest']}/revoke"), 204)
    assert not tasks.is_held(database, lease)
    assert ok(http.get(f"/v1/jobs/{running['jobId']}"))["state"] == "cancelled"
    assert refusal(http.post("/v1/jobs", json=job_body(sample_project, snapshots=[note]))) == (404, "unknown_snapshot")
    assert refusal(http.get(f"{path}/notes/{note['digest']}")) == (404, "unknown_snapshot")
    assert http.get(path).status_code == 200
    ok(http.delete(f"/v1/snapshots/{note['digest']}"), 204)
    assert http.get(path).status_code == 410


def test_erasing_removes_whole_every_artifact_that_used_it(http, http_as, context, publish):
    note, kept = upload(http, "zebracrossing " * 500, name="quagga.md"), upload(http)
    used, unrelated = publish(snapshots=[note, kept]), publish(snapshots=[kept])
    ok(http.get(f"{used}/findings"))
    ok(http.delete(f"/v1/snapshots/{note['digest']}"), 204)
    for path in (used, f"{used}/findings", f"{used}/outline", f"{used}/notes/{kept['digest']}"):
        assert refusal(http.get(path)) == (410, "artifact_erased")
    assert http.get(unrelated).status_code == 200
    assert [each["name"] for each in ok(http.get("/v1/snapshots"))["items"]] == ["MEMORY.md"]
    if context.database.is_sqlite:
        stored = b"".join(file.read_bytes() for file in context.settings.home.glob("stilltrue.db*"))
        assert (b"zebracrossing" in stored, b"quagga" in stored, b"load_cfg" in stored) == (False, False, True)


def test_equal_bytes_of_two_owners_are_erased_apart(http, http_as, context):
    other = http_as(context_of(context, "ana"))
    path = f"/v1/snapshots/{upload(http)['digest']}"
    upload(other)
    ok(other.delete(path), 204)
    assert (ok(http.get(path))["content"], other.get(path).status_code) == (NOTE, 404)


def test_the_latest_snapshot_of_a_document_is_the_one_last_granted(http):
    first, _, _ = (upload(http, content) for content in ("one", "two", "one"))
    assert len(ok(http.get("/v1/snapshots"))["items"]) == 2
    assert [each["digest"] for each in ok(http.get("/v1/snapshots?latest=true"))["items"]] == [first["digest"]]
