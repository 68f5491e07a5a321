import pytest

from service.projects.registry import add_project
from tests.support.api import NOTE, SOURCE, ok, submit, upload
from tests.support.homes import claude_memory
from tests.support.jobs import complete_job, make_finding
from tests.support.repos import Repo


@pytest.fixture(autouse=True)
def _no_embedding_model(home, monkeypatch):
    """A generated request may ask for a semantic search, and must not start a download."""
    monkeypatch.setenv("STILLTRUE_EMBEDDING_MODEL", str(home))


@pytest.fixture
def http(http_as, context):
    """The first operator's client."""
    return http_as(context)


@pytest.fixture
def sample_repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"app/cfg.py": SOURCE, "CLAUDE.md": NOTE})
    return repo


@pytest.fixture
def sample_project(context, sample_repo):
    return add_project(context, sample_repo.path).project_id


@pytest.fixture
def owned(http, context, home, sample_project, sample_repo):
    """Something of the default workspace for every path parameter. A route with a new parameter needs one here."""
    claude_memory(home, sample_repo.path, {"MEMORY.md": "- A note.\n"})
    document = ok(http.get("/v1/documents"))["documents"][0]
    note = upload(http, shared=True)
    job = submit(http, sample_project, snapshots=[note])
    at = {"projectId": sample_project, "revision": sample_repo.git("rev-parse", "HEAD")}
    record = {"path": "app/cfg.py", "contentDigest": "", "language": "python", "parser": {"name": "", "version": ""}}
    record |= at | {"range": {"startByte": 0, "endByte": 1}}
    finding = make_finding(
        0, note="MEMORY.md", text="load_cfg", verdict="gone", severity="error", evidence=[record], **at
    )
    finding["claim"]["snapshotDigest"] = note["digest"]
    coverage = {"state": "available", "files": 2, "unsupported": {}, "skipped": []}
    notes = [{"note": "MEMORY.md", "snapshotDigest": note["digest"]}]
    summary = at | {"repositoryIdentity": "shop", "notes": notes, "coverage": coverage}
    artifact_id = complete_job(context, [finding], projects=[summary])
    item = ok(http.post("/v1/items", json={"text": "A kept thought.", "owner": "shared"}))
    return {
        "artifactId": artifact_id,
        "before": artifact_id,
        "cardId": ok(http.get("/v1/inbox"))["cards"][0]["cardId"],
        "digest": note["digest"],
        "documentId": document["id"],
        "findingId": finding["id"],
        "itemId": item["itemId"],
        "jobId": job["jobId"],
        "projectId": sample_project,
        "sourceId": document["sourceId"],
    }
