"""A store that the released commit filled opens whole, on SQLite and on PostgreSQL."""

import hashlib
import json

from sqlalchemy import text

from store.database import Database
from tests.support.api import follow, ok, submit
from tests.support.checks import alarms
from tests.support.cli import stilltrue, stilltrue_json
from tests.support.homes import claude_memory

COMMITTED = {"load_cfg", "MAX_ITEMS = 50", "app/coupons.py", "app/refunds.py"}


def as_released(today, released):
    """Today's answer without the fields that were added since."""
    if isinstance(today, dict) and isinstance(released, dict):
        return {name: as_released(value, released[name]) for name, value in today.items() if name in released}
    if isinstance(today, list) and isinstance(released, list) and len(today) == len(released):
        return list(map(as_released, today, released))
    return today


def test_the_server_gives_back_all_that_was_stored(record, start_server):
    server, answers = start_server(), record["answers"]
    with server.http() as http:
        for path, released in answers.items():
            today = ok(http.get(path))
            if path.startswith("/v1/jobs"):
                # Who else may see a job with uncommitted edits is a rule, and no part of what was stored.
                for job in released.get("items", [released]):
                    if job.get("jobId") == record["jobs"]["uncommitted"]:
                        del job["personal"]
            assert as_released(today, released) == released, path
        for job in answers["/v1/jobs"]["items"]:
            artifact = http.get(f"/v1/artifacts/{job['result']['artifactId']}").content
            assert hashlib.sha256(artifact).hexdigest() == job["result"]["digest"]

        decisions = ok(http.post("/v1/why", json={"task": "totals"}))
        assert as_released(decisions, record["decisions"]) == record["decisions"]
        hits = ok(http.post("/v1/recall", json={"query": "coupons totals"}))["hits"]
        assert {"item", "decision", "snapshot"} <= {hit["kind"] for hit in hits}
        (deleted,) = ok(http.get("/v1/items?state=deleted"))["items"]
        assert ok(http.post(f"/v1/items/{deleted['itemId']}/restore"))["text"] == "Deploys on Fridays."

    job = f"/v1/jobs/{record['jobs']['committed']}"
    for name, status in {"reviewer": 200, "stranger": 404, "revoked": 401}.items():
        with server.http(record["tokens"][name]) as http:
            assert http.get(job).status_code == status, name


def test_stored_overlays_and_snapshots_are_checked_again(record, start_server):
    jobs = record["jobs"]
    with start_server().http() as http:

        def alarms_of(job):
            ended = follow(http, job["jobId"])[-1]
            assert ended["state"] == "succeeded", ended
            result = ok(http.get(f"/v1/jobs/{job['jobId']}"))["result"]
            return alarms(ok(http.get(f"/v1/artifacts/{result['artifactId']}"))["findings"])

        def rerun(name):
            return alarms_of(ok(http.post(f"/v1/jobs/{jobs[name]}/rerun", json={})))

        with_edits = rerun("uncommitted")
        assert with_edits.keys() == COMMITTED | {"total_cents", "app/tax.py"}
        assert with_edits["total_cents"] == "renamed sum_cents"
        assert rerun("uploaded") == {"load_cfg": "renamed read_config"}
        assert rerun("memory").keys() == COMMITTED

        (pinned,) = record["answers"][f"/v1/jobs/{jobs['uncommitted']}/input"]["projects"]
        note = ok(http.post("/v1/snapshots", json={"name": "new.md", "content": "See `size_of` in `app/größe.py`.\n"}))
        project = {"workingTreeDigest": pinned["workingTreeDigest"]}
        job = submit(http, record["projectId"], project=project, snapshots=[note])
        assert alarms_of(job) == {}
        result = ok(http.get(f"/v1/jobs/{job['jobId']}"))["result"]
        findings = ok(http.get(f"/v1/artifacts/{result['artifactId']}"))["findings"]
        assert [finding["verdict"] for finding in findings] == ["holds", "holds"]


def test_reviews_of_the_inbox_still_hold(record):
    report = stilltrue("check", "--no-memory", status=1).stdout
    assert "app/coupons.py" in report and "app/refunds.py" not in report
    cards = stilltrue_json("inbox", "list", "--kind", "stale")["cards"]
    still_open = {card["findings"][0]["claim"]["text"] for card in cards}
    assert "MAX_ITEMS = 50" in still_open and "app/refunds.py" not in still_open
    assert [each["projectId"] for each in stilltrue_json("project", "list")["items"]] == [record["projectId"]]


def test_a_consent_still_names_its_source(record, database_url, home, shop):
    def released_id(memory, project):
        return hashlib.sha256(json.dumps(["claude", memory, project], separators=(",", ":")).encode()).hexdigest()

    recorded = "/tmp/stilltrue-release/home/.claude/projects/-tmp-stilltrue-release-shop/memory"
    assert released_id(recorded, "project") == record["sourceId"]
    memory = claude_memory(home, shop.path, {"MEMORY.md": "- The loader is `load_cfg`.\n"})
    database = Database(database_url)
    with database.write() as connection:
        connection.execute(text("UPDATE consents SET source_id = :id"), {"id": released_id(str(memory), "project")})
    database.close()

    findings = stilltrue_json("check", status=1)["findings"]
    assert any(finding["claim"]["note"].endswith("MEMORY.md") for finding in findings)
