import subprocess
from pathlib import Path

import pytest
from sqlalchemy import select

from stilltrue.errors import StilltrueError
from store.memory import erasure
from store.schema import full_metadata
from store.tokens import issue_token
from tests.support.api import follow, ok, refusal, submit, upload
from tests.support.databases import context_of
from tests.support.fleet import Fleet
from tests.support.memory import pass_hours, publish, said
from tests.support.processes import wait_until
from worker.purging import purge_due

# The full-text index keeps a word less the start that it shares with its neighbour, so files are searched for the end.
WORD, ENDING = "zqxjkvwplumbq", b"kvwplumbq"


@pytest.fixture
def files_with_the_word(context, unused_database):
    """On PostgreSQL, the database's own files: its write-ahead log is the operator's to recycle."""

    def search():
        folder = context.settings.home
        if not context.database.is_sqlite:
            with context.database.read() as connection:
                connection.exec_driver_sql("CHECKPOINT")
                place = "current_setting('data_directory') || '/base/' || oid"
                query = f"SELECT {place} FROM pg_database WHERE datname = current_database()"
                folder = Path(connection.exec_driver_sql(query).scalar_one())
        # Another process reads them: closing a file here would drop this one's locks on it.
        found = subprocess.run(["grep", "-rla", ENDING, folder], capture_output=True, text=True)
        return found.stdout.splitlines()

    return search


def test_erasure_leaves_none_of_a_users_text_in_any_file(context, project, http, http_as, files_with_the_word):
    hers = context_of(context, "ana")
    ana = http_as(hers)
    ok(http.post("/v1/items", json={"text": "Someone else's"}))
    item = ok(ana.post("/v1/items", json={"text": f"First {WORD} " + "filler " * 2000}))
    ok(ana.patch(f"/v1/items/{item['itemId']}", json={"expectedVersion": 1, "text": f"Second {WORD}"}))
    ok(ana.post("/v1/proposals", json={"text": f"Proposed {WORD}"}))
    ok(ana.post("/v1/learn", json=dict.fromkeys(("question", "chosen", "reasoning"), WORD)))
    job = publish(hers, project, {f"{WORD}.md": f"`load_cfg` {WORD}"}, [said(f"{WORD}.md", "load_cfg")])
    ok(ana.post(f"/v1/jobs/{job}/inbox/0/review", json={"action": "accept", "owner": "project"}))
    assert len(ok(ana.post("/v1/recall", json={"query": WORD}))["hits"]) == 4
    running = submit(ana, project)["jobId"]
    context.settings.cache_dir.mkdir(parents=True, exist_ok=True)
    (context.settings.cache_dir / "facts.db").write_text(WORD)

    ok(ana.delete("/v1/me"), 202)
    pass_hours(context, 23.9)
    purge_due(context.settings, context.database)
    assert ok(ana.get("/v1/items"))["items"] and files_with_the_word()
    pass_hours(context, 0.1)
    purge_due(context.settings, context.database)

    assert files_with_the_word() == []
    assert not context.settings.cache_dir.exists()
    assert refusal(ana.get("/v1/items"))[0] == 401
    assert {http.get(f"/v1/jobs/{each}").status_code for each in (job, running)} == {404}
    with context.database.read() as connection:
        for table in full_metadata().tables.values():
            assert hers.caller.user_id not in repr(connection.execute(select(table)).all()), table.name
    trail = [(each["action"], each["actor"], each["count"]) for each in ok(http.get("/v1/audit"))["records"]]
    assert trail == [("user_erased", None, 3), ("erasure_requested", None, 0)]
    assert [hit["text"] for hit in ok(http.post("/v1/recall", json={"query": "someone"}))["hits"]] == ["Someone else's"]


def test_an_erasure_can_be_cancelled_during_its_grace(context, http):
    ok(http.post("/v1/items", json={"text": "kept"}))
    asked = ok(http.delete("/v1/me"))
    assert ok(http.delete("/v1/me")) == ok(http.get("/v1/me/erasure")) == asked
    assert ok(http.delete("/v1/me/erasure"))["eraseAt"] is None
    pass_hours(context, 25)
    purge_due(context.settings, context.database)
    assert len(ok(http.get("/v1/items"))["items"]) == 1


def test_the_first_operator_keeps_an_empty_account_and_the_workspace_its_shared_items(context, http):
    for owner in ("personal", "shared"):
        ok(http.post("/v1/items", json={"text": owner, "owner": owner}))
    ok(http.delete("/v1/me"))
    pass_hours(context, 24)
    purge_due(context.settings, context.database)
    (item,) = ok(http.get("/v1/items"))["items"]
    assert [
        (each["text"], each["actor"]) for each in ok(http.get(f"/v1/items/{item['itemId']}/history"))["changes"]
    ] == [("shared", None)]


def test_a_rewrite_that_fails_is_done_again_and_spares_what_was_stored_since(
    context, http, monkeypatch, files_with_the_word
):
    def fail(_database):
        raise StilltrueError("database_unavailable", "The disk is full.")

    ok(http.post("/v1/items", json={"text": WORD}))
    ok(http.delete("/v1/me"))
    pass_hours(context, 24)
    with monkeypatch.context() as full, pytest.raises(StilltrueError):
        full.setattr(context.database, "rewrite", fail)
        purge_due(context.settings, context.database)
    ok(http.post("/v1/items", json={"text": "A fresh start"}))
    purge_due(context.settings, context.database)

    assert [item["text"] for item in ok(http.get("/v1/items"))["items"]] == ["A fresh start"]
    assert (files_with_the_word(), erasure.due_erasures(context.database)) == ([], [])


def test_a_deletion_becomes_permanent_after_its_grace(context, http, files_with_the_word):
    item = ok(http.post("/v1/items", json={"text": WORD}))
    ok(http.delete(f"/v1/items/{item['itemId']}"))
    pass_hours(context, 24)
    purge_due(context.settings, context.database)
    with context.database.read() as connection:
        assert not any(
            WORD in repr(connection.execute(select(table)).all()) for table in full_metadata().tables.values()
        )
    assert not context.database.is_sqlite or files_with_the_word() == []


@pytest.mark.long
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_fleet_erases_a_user_from_postgresql_by_itself(context, database_url, repo, tmp_path, files_with_the_word):
    hers = context_of(context, "ana")
    with context.database.write() as connection:
        token = issue_token(connection, hers.caller, "bearer").secret
    with Fleet(tmp_path / "fleet", database_url) as fleet, fleet.api.http(token) as ana:
        worker, project = fleet.add_worker(), fleet.register(repo)
        ok(fleet.http.post("/v1/items", json={"text": "Someone else's"}))
        ok(ana.post("/v1/items", json={"text": f"`load_cfg` {WORD}", "projectId": project}))
        ok(
            ana.post(
                "/v1/learn", json=dict.fromkeys(("question", "chosen", "reasoning"), WORD) | {"projectId": project}
            )
        )
        job = submit(ana, project, snapshots=[upload(ana, f"`load_cfg` {WORD}\n", f"{WORD}.md")])["jobId"]
        assert follow(ana, job)[-1]["state"] == "succeeded"
        assert len(ok(ana.post("/v1/recall", json={"query": WORD}))["hits"]) == 3
        assert files_with_the_word()

        ok(ana.delete("/v1/me"), 202)
        pass_hours(context, 24)
        worker.kill()
        worker.start()  # it looks for what is due as it starts, and every half minute
        wait_until(lambda: not erasure.due_erasures(context.database), "the erasure")

        assert files_with_the_word() == []
        assert subprocess.run(["grep", "-rla", ENDING, tmp_path / "fleet"], capture_output=True).stdout == b""
        assert refusal(ana.get("/v1/items"))[0] == 401
        assert [item["text"] for item in ok(fleet.http.get("/v1/items"))["items"]] == ["Someone else's"]
        assert fleet.finish(fleet.submit([project]))["state"] == "succeeded"
