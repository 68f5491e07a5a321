import hashlib

import pytest

from service.notes.snapshots import erase_snapshot, revoke_snapshot
from store.memory.tables import corrections
from tests.support.api import ok, refusal
from tests.support.databases import context_of
from tests.support.findings import evidence
from tests.support.memory import publish, said, value

FIRST, SECOND = "1" * 40, "2" * 40
NOTES = {
    "a.md": "- Settings are loaded by `load_cfg` at start-up.\n- Call `old_name` first.\n- Likes tea.\n",
    "b.md": "- `vanished` does it, with `helper`.\n- `other_old` too.\n",
}


def caused_by(commit, day):
    return {"since": commit, "cause": {"subject": f"Commit {day}", "committedAt": f"2025-01-0{day}T00:00:00Z"}}


def statements(basis="b"):
    return [
        said("a.md", "load_cfg", evidence=[evidence("app/cfg.py", "load_cfg")]),
        said("a.md", "old_name", "renamed", now="new_name", replacement="new_name", **caused_by(SECOND, 2)),
        said("b.md", "vanished", "gone", basis=basis, **caused_by(FIRST, 1)),
        said("b.md", "helper"),
        said("b.md", "other_old", "gone", **caused_by(SECOND, 2)),
    ]


def cards(http, **query):
    return ok(http.get("/v1/inbox", params=query))["cards"]


def claims(http, **query):
    return [card["findings"][0]["claim"]["text"] for card in cards(http, **query)]


def review(http, claim, action, **fields):
    page = ok(http.get("/v1/inbox", params={"decided": action == "reopen"}))
    card = next(card for card in page["cards"] if card["findings"][0]["claim"]["text"] == claim)
    return http.post(f"/v1/jobs/{page['jobId']}/inbox/{card['cardId']}/review", json={"action": action, **fields})


@pytest.fixture
def job(context, project):
    return publish(context, project, NOTES, statements(), hosts={"a.md": "claude"})


def test_before_any_check_the_inbox_is_empty(http):
    assert ok(http.get("/v1/inbox")) == {"version": 1, "jobId": None, "cards": [], "nextCursor": None}
    assert ok(http.get("/v1/inbox/summary"))["stale"] == 0


def test_it_holds_stale_statements_then_entries_whose_claims_hold(http, job, project):
    assert [(card["kind"], card["suggestedText"]) for card in cards(http)] == [
        ("stale", "Call `new_name` first."),
        ("stale", None),
        ("stale", None),
        ("candidate", "Settings are loaded by `load_cfg` at start-up."),
    ]
    assert claims(http, note="b.md") == ["vanished", "other_old"]
    assert claims(http, since=SECOND, verdict="gone", projectId=project) == ["other_old"]
    assert claims(http, kind="candidate") == ["load_cfg"]
    assert claims(http, projectId="another") == []
    assert claims(http, groupBy="commit") == ["vanished", "old_name", "other_old", "load_cfg"]
    summary = ok(http.get("/v1/inbox/summary"))
    assert (summary["jobId"], summary["stale"], summary["candidates"]) == (job, 3, 1)
    assert summary["commits"][0] == {"value": SECOND, "label": "Commit 2", "count": 2}


def test_deciding_a_card_does_not_shift_the_next_page(http, job):
    cursor = ok(http.get("/v1/inbox", params={"limit": 2}))["nextCursor"]
    ok(review(http, "old_name", "reject"))
    assert claims(http, cursor=cursor) == ["other_old", "load_cfg"]


def test_a_stale_card_stays_away_from_later_checks_only_while_it_is_dismissed(http, context, project, job):
    ok(review(http, "load_cfg", "accept"))
    ok(review(http, "old_name", "reject"))
    ok(review(http, "vanished", "dismiss"))
    assert [card["outcome"] for card in cards(http, decided=True)] == ["rejected", "dismissed", "accepted"]
    shifted = {name: f"# Title\n\n{text}" for name, text in NOTES.items()}
    publish(context, project, shifted, statements())
    assert claims(http) == ["old_name", "other_old"]
    assert [each["count"] for each in ok(http.get("/v1/inbox/summary"))["notes"]] == [1, 1]
    publish(context, project, shifted, statements(basis="new grounds"))
    assert claims(http) == ["old_name", "vanished", "other_old"]


def test_an_accepted_entry_returns_when_it_goes_stale(http, context, project, job):
    ok(review(http, "load_cfg", "accept"))
    publish(context, project, NOTES, [said("a.md", "load_cfg", "gone")])
    assert claims(http) == ["load_cfg"]


def test_a_project_item_names_no_agent_but_keeps_its_provenance(http, http_as, context, job):
    item = ok(review(http, "load_cfg", "accept", owner="project"))["item"]
    assert (item["owner"], item["addedBy"], item["truth"]["verdict"]) == ("project", "ai", "holds")
    colleague = http_as(context_of(context, "ana"))
    assert "claude" not in colleague.get("/v1/items").text
    detail = ok(colleague.get(f"/v1/items/{item['itemId']}"))
    snapshot = next(each for each in ok(http.get(f"/v1/jobs/{job}/input"))["snapshots"] if each["name"] == "a.md")
    origin = {"host": "claude", "documentId": snapshot["documentId"], "digest": snapshot["digest"], "jobId": job}
    assert detail["provenance"] == [origin | {"note": "a.md", "line": 1}]
    assert [record["symbol"] for record in detail["evidence"]] == ["load_cfg"]


def test_edited_or_corrected_text_is_not_called_true_before_a_check(http, job):
    assert refusal(review(http, "vanished", "accept")) == (422, "edit_required")
    edited = ok(review(http, "load_cfg", "accept", text="`load_cfg` loads.", category="reference"))["item"]
    corrected = ok(review(http, "old_name", "accept"))["item"]
    assert (edited["text"], edited["category"], corrected["text"]) == (
        "`load_cfg` loads.",
        "reference",
        "Call `new_name` first.",
    )
    assert {edited["truth"]["verdict"], corrected["truth"]["verdict"]} == {"unchecked"}


def test_a_candidate_of_an_overtaken_check_is_not_called_true(http, context, project, job, rename_loader):
    rename_loader()
    publish(context, project, {})
    accepted = ok(http.post(f"/v1/jobs/{job}/inbox/3/review", json={"action": "accept"}))
    assert accepted["item"]["truth"]["verdict"] == "unchecked"


def test_a_card_is_decided_once_until_it_is_reopened(http, job):
    assert refusal(review(http, "load_cfg", "dismiss")) == (409, "not_stale")
    ok(review(http, "load_cfg", "accept"))
    assert refusal(http.post(f"/v1/jobs/{job}/inbox/3/review", json={"action": "accept"})) == (409, "already_decided")
    assert ok(http.get(f"/v1/jobs/{job}/inbox/3"))["outcome"] == "accepted"
    ok(review(http, "load_cfg", "reopen"))
    assert "load_cfg" in claims(http)
    assert ok(http.get("/v1/items"))["items"] == []
    assert refusal(http.get(f"/v1/jobs/{job}/inbox/4")) == (404, "unknown_card")


def test_personal_memory_stays_out_of_a_project_unless_it_is_moved(http, context, project):
    publish(context, project, NOTES, statements(), personal=["a.md"])
    assert refusal(review(http, "load_cfg", "accept", owner="project")) == (409, "personal_memory")
    assert ok(review(http, "old_name", "accept"))["item"]["owner"] == "personal"
    assert ok(review(http, "load_cfg", "accept", owner="project", moveToProject=True))["item"]["owner"] == "project"


def test_near_duplicates_across_agents_share_a_card_and_a_decision(http, context, project):
    notes = {
        "claude.md": "".join(f"- Settings are loaded by `load_{kind}` at start-up.\n" for kind in ("cfg", "env")),
        "hermes.md": "Likes tea\n§\nAt start-up the settings are loaded by `load_cfg`",
    }
    found = [said("claude.md", "load_cfg"), said("claude.md", "load_env"), said("hermes.md", "load_cfg")]
    publish(context, project, notes, found, hosts={"claude.md": "claude", "hermes.md": "hermes"})
    assert [[each["host"] for each in card["duplicates"]] for card in cards(http)] == [["hermes"], []]
    item = ok(review(http, "load_cfg", "accept"))["item"]
    assert [each["host"] for each in ok(http.get(f"/v1/items/{item['itemId']}"))["provenance"]] == ["claude", "hermes"]
    publish(context, project, {"hermes.md": notes["hermes.md"]}, found[2:])
    assert cards(http) == []


def test_different_values_for_one_thing_conflict_until_acknowledged(http, context, project):
    notes = {"a.md": "TIMEOUT is 30s.", "b.md": "We wait 60s (TIMEOUT).", "c.md": "In milliseconds, it waits 30000."}
    found = [
        value("a.md", "TIMEOUT", "30s"),
        value("b.md", "TIMEOUT", "60s", "changed"),
        value("c.md", "TIMEOUT", "30000"),
    ]
    publish(context, project, notes, found)
    assert [[each["otherStated"] for each in card["conflicts"]] for card in cards(http)] == [
        ["30s", "30000"],
        ["60s"],
        ["60s"],
    ]
    assert refusal(review(http, "30s", "accept")) == (409, "conflict_unacknowledged")
    ok(review(http, "30s", "accept", acknowledgeConflict=True))


def test_like_sentences_with_different_numbers_conflict_and_are_not_folded(http, context, project):
    notes = {"a.md": "`serve` listens on port 8080.", "b.md": "`serve` listens on port 9090."}
    publish(context, project, notes, [said("a.md", "serve"), said("b.md", "serve")])
    assert [card["conflicts"][0]["text"] for card in cards(http)] == [notes["b.md"], notes["a.md"]]


def test_among_many_alike_entries_each_card_lists_five_conflicts(http, context, project):
    notes = {f"{port}.md": f"`serve` listens on port {port}." for port in range(8000, 8020)}
    publish(context, project, notes, [said(name, "serve") for name in notes])
    assert [len(card["conflicts"]) for card in cards(http)] == [5] * 20


def test_dismissals_are_listed_to_their_user(http, http_as, context, job):
    (finding,) = ok(http.get("/v1/inbox?verdict=renamed"))["cards"][0]["findings"]
    ok(review(http, "old_name", "dismiss"))
    ok(review(http, "vanished", "reject"))
    key = hashlib.sha256(f"{finding['projectId']}\0{finding['id']}\0{finding['basis']}".encode()).hexdigest()[:32]
    assert ok(http.get("/v1/inbox/dismissals"))["keys"] == [key]
    assert ok(http_as(context_of(context, "ana")).get("/v1/inbox/dismissals"))["keys"] == []


def test_a_candidate_conflicts_with_a_kept_item(http, context, project, repo):
    publish(context, project, {"a.md": "TIMEOUT is 30."}, [value("a.md", "TIMEOUT", "30")])
    item = ok(review(http, "30", "accept"))["item"]
    repo.commit({})
    publish(context, project, {"a.md": "TIMEOUT is 60."}, [value("a.md", "TIMEOUT", "60")])
    assert [(each["itemId"], each["otherStated"]) for each in cards(http)[0]["conflicts"]] == [(item["itemId"], "30")]


def test_a_stale_heading_has_one_card_and_keeps_its_entries_from_being_offered(http, context, project):
    note = "## `old.py`\n- `first` is here\n- `second` too <!-- stilltrue: ignore -->\n"
    found = [said("a.md", "old.py", "gone"), said("a.md", "first"), said("a.md", "second", "gone")]
    publish(context, project, {"a.md": note}, found)
    assert claims(http) == ["old.py"]


def test_an_inbox_made_from_personal_snapshots_is_its_owners_alone(http, http_as, context, job):
    assert cards(http)
    for other in (context_of(context, "ana", "operator"), context_of(context, "bo", "operator", "elsewhere")):
        stranger = http_as(other)
        assert cards(stranger) == []
        assert refusal(stranger.get("/v1/inbox", params={"jobId": job}))[0] == 404
        assert refusal(stranger.post(f"/v1/jobs/{job}/inbox/0/review", json={"action": "reject"}))[0] == 404


def test_a_revoked_notes_text_leaves_the_inbox_and_an_erased_one_takes_it_along(http, context, job):
    digest = cards(http)[0]["entry"]["snapshotDigest"]
    ok(review(http, "old_name", "accept", keep=False))
    revoke_snapshot(context, digest)
    assert [card["entry"]["text"] for card in cards(http, note="a.md")] == [None]
    with context.database.read() as connection:
        assert connection.execute(corrections.select()).all() == []
    erase_snapshot(context, digest)
    assert refusal(http.get("/v1/inbox", params={"jobId": job})) == (410, "artifact_erased")


def test_a_project_item_does_not_name_a_personal_duplicate(http, context, project):
    notes = dict.fromkeys(("diary.md", "team.md"), "Settings are loaded by `load_cfg`.")
    publish(context, project, notes, [said(name, "load_cfg") for name in notes], personal=["diary.md"])
    item = ok(review(http, "load_cfg", "accept", owner="project"))["item"]
    assert [each["note"] for each in ok(http.get(f"/v1/items/{item['itemId']}"))["provenance"]] == ["team.md"]


def patches(http, job_id):
    return ok(http.get(f"/v1/jobs/{job_id}/patches"))["items"]


def test_a_correction_waits_in_later_checks_and_lapses_when_the_code_changes_again(http, context, project):
    def check(now):
        found = value("a.md", "LIMIT", "50", "changed", now=now, replacement=now, basis=now)
        return publish(context, project, {"a.md": "- LIMIT is 50.\n"}, [found])

    check("200")
    first = ok(review(http, "50", "accept"))["item"]
    assert (cards(http), ok(http.get("/v1/inbox/summary"))["corrections"]) == ([], 1)
    assert "+- LIMIT is 200." in patches(http, check("200"))[0]["patch"]
    assert [(card["outcome"], card["correction"]) for card in cards(http)] == [(None, "LIMIT is 200.")]
    assert ok(review(http, "50", "accept"))["item"]["itemId"] == first["itemId"]
    assert patches(http, check("300")) == []
    assert [(card["correction"], card["suggestedText"]) for card in cards(http)] == [(None, "LIMIT is 300.")]
    ok(review(http, "50", "accept"))
    publish(context, project, {"a.md": "- LIMIT is 300.\n"}, [value("a.md", "LIMIT", "300")])
    assert cards(http) == []
    assert [item["text"] for item in ok(http.get("/v1/items"))["items"]] == ["LIMIT is 300."]


def test_accepting_a_text_that_is_already_kept_makes_no_second_item(http, project, job):
    text = "Settings are loaded by `load_cfg` at start-up."
    kept = ok(http.post("/v1/items", json={"text": text, "projectId": project}))
    assert ok(review(http, "load_cfg", "accept"))["item"]["itemId"] == kept["itemId"]
    ok(review(http, "load_cfg", "reopen"))
    assert [item["itemId"] for item in ok(http.get("/v1/items"))["items"]] == [kept["itemId"]]


def test_a_correction_leaves_a_dismissed_claim_of_its_entry_alone(http, context, project):
    found = [said("a.md", name, "renamed", now=f"{name}2", replacement=f"{name}2") for name in ("aa", "bb", "cc")]
    job_id = publish(context, project, {"a.md": "Use `aa`, `bb` and `cc`.\n"}, found)
    ok(review(http, "aa", "dismiss"))
    assert ok(review(http, "bb", "accept", keep=False))["item"] is None
    assert [card["outcome"] for card in cards(http, decided=True)] == ["dismissed", "accepted", "accepted"]
    assert "+Use `aa`, `bb2` and `cc2`." in patches(http, job_id)[0]["patch"]
    ok(review(http, "cc", "reopen"))
    assert (claims(http), patches(http, job_id)) == (["bb", "cc"], [])


def test_a_conflict_ends_when_its_rival_is_rejected(http, context, project):
    notes = {"a.md": "`serve` listens on port 8080.", "b.md": "`serve` listens on port 9090."}
    notes |= {"c.md": "TIMEOUT is 30s.", "d.md": "We wait 60s (TIMEOUT)."}
    values = [value("c.md", "TIMEOUT", "30s"), value("d.md", "TIMEOUT", "60s", "changed")]
    publish(context, project, notes, [said("a.md", "serve"), said("b.md", "serve"), *values])
    ok(review(http, "serve", "reject"))
    ok(review(http, "60s", "reject"))
    assert [card["conflicts"] for card in cards(http)] == [[], []]


def test_a_tree_is_corrected_one_line_at_a_time(http, context, project):
    found = [said("a.md", "one.py", "gone"), said("a.md", "two.py", "moved", replacement="three.py")]
    job_id = publish(context, project, {"a.md": "```\napp/\n  one.py\n  two.py\n```\n"}, found)
    assert refusal(review(http, "two.py", "accept")) == (422, "edit_required")
    for order in (("one.py", "two.py"), ("two.py", "one.py")):
        for left, name in zip((1, 0), order, strict=True):
            ok(review(http, name, "accept", keep=False, remove=name == "one.py"))
            assert len(cards(http)) == left
        assert patches(http, job_id)[0]["patch"].endswith(" app/\n-  one.py\n-  two.py\n+  three.py\n ```\n")
        ok(review(http, "one.py", "reopen"))
