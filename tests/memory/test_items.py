import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.api import ok, refusal
from tests.support.databases import context_of
from tests.support.memory import pass_hours

# Read before any test is given a home of its own, so that the model is fetched once.
MODEL_CACHE = os.environ.get("HF_HUB_CACHE") or str(
    Path(os.environ.get("HF_HOME", "~/.cache/huggingface")).expanduser() / "hub"
)


def add(http, text, **fields):
    return ok(http.post("/v1/items", json={"text": text, **fields}), 201)


def url(item, tail=""):
    return f"/v1/items/{item['itemId']}{tail}"


def texts(http, **query):
    return [item["text"] for item in ok(http.get("/v1/items", params=query))["items"]]


def search(http, query, **fields):
    return [
        each["item"]["text"] for each in ok(http.post("/v1/items/search", json={"query": query, **fields}))["matches"]
    ]


def test_an_item_has_a_suggested_category_and_says_who_added_it(http):
    item = add(http, "The user prefers tabs", addedBy="ai", model="m-1", conversationId="c-1")
    assert [item[key] for key in ("category", "addedBy", "model", "conversationId")] == ["user", "ai", "m-1", "c-1"]
    assert item["createdAt"].endswith("Z")
    assert add(http, "The user prefers tea", category="feedback")["addedBy"] == "user"
    assert ok(http.get("/v1/items/counts"))["categories"] == {"user": 1, "project": 0, "feedback": 1, "reference": 0}
    assert texts(http, category="feedback") == ["The user prefers tea"]


@pytest.mark.parametrize(
    "body", [{"text": " \n"}, {"text": "a\0"}, {"text": "a", "category": "misc"}, {"text": "a", "owner": "project"}]
)
def test_a_bad_item_is_refused(http, body):
    assert refusal(http.post("/v1/items", json=body))[0] == 422


def test_pages_hold_every_item_once_newest_first(http):
    for number in range(3):
        add(http, f"item {number}")
    page = ok(http.get("/v1/items", params={"limit": 2}))
    assert [item["text"] for item in page["items"]] + texts(http, cursor=page["nextCursor"]) == [
        "item 2",
        "item 1",
        "item 0",
    ]


def test_each_edit_bumps_the_version_and_enters_the_history(http):
    item = add(http, "one")
    assert ok(http.patch(url(item), json={"expectedVersion": 1, "text": "two"}))["itemVersion"] == 2
    assert ok(http.patch(url(item), json={"expectedVersion": 2, "category": "reference"}))["itemVersion"] == 3
    changes = ok(http.get(url(item, "/history")))["changes"]
    assert [(each["action"], each["text"], each["category"], each["actor"]) for each in changes] == [
        ("added", "one", "project", "operator"),
        ("edited", "two", "project", "operator"),
        ("edited", "two", "reference", "operator"),
    ]


def test_of_concurrent_edits_one_wins_and_the_others_get_409(http):
    item = add(http, "start")
    with ThreadPoolExecutor(6) as threads:
        answers = list(
            threads.map(lambda n: http.patch(url(item), json={"expectedVersion": 1, "text": f"{n}"}), range(6))
        )
    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 5
    assert texts(http) == [answer.json()["text"] for answer in answers if answer.is_success]


def test_a_deleted_item_is_recoverable_for_24_hours(http, context):
    early, late = add(http, "early"), add(http, "late")
    assert ok(http.request("DELETE", url(early), json={"reason": "wrong"}))["deleteReason"] == "wrong"
    ok(http.delete(url(late)))
    assert (texts(http), texts(http, state="deleted")) == ([], ["late", "early"])
    assert ok(http.post("/v1/recall", json={"query": "early"}))["hits"] == []
    pass_hours(context, 23.9)
    assert ok(http.post(url(early, "/restore")))["state"] == "kept"
    assert [each["reason"] for each in ok(http.get(url(early, "/history")))["changes"]] == [None, "wrong", None]
    pass_hours(context, 0.1)
    assert refusal(http.post(url(late, "/restore"))) == (404, "unknown_item")
    assert (texts(http), texts(http, state="deleted")) == (["early"], [])


def test_delete_all_needs_confirmation_is_audited_and_spares_others(http, http_as, context):
    ana = http_as(context_of(context, "ana"))
    add(ana, "hers"), add(ana, "hers too"), add(http, "mine"), add(http, "ours", owner="shared")
    assert refusal(ana.post("/v1/items/delete-all", json={})) == (422, "confirmation_required")
    assert refusal(ana.post("/v1/items/delete-all", json={"confirm": "delete all", "shared": True}))[0] == 403
    assert ok(ana.post("/v1/items/delete-all", json={"confirm": "delete all"}))["deleted"] == 2
    assert (texts(ana), texts(http)) == (["ours"], ["ours", "mine"])
    assert [(each["action"], each["actor"], each["count"]) for each in ok(http.get("/v1/audit"))["records"]] == [
        ("items_deleted", "ana", 2)
    ]


def test_personal_items_are_private_and_operators_control_the_shared_space(http, http_as, context):
    ana, reader = http_as(context_of(context, "ana")), http_as(context_of(context, "rui", "reviewer"))
    hers, ours = add(ana, "hers"), add(http, "ours", owner="shared")
    assert (texts(http), texts(reader), search(http, "hers")) == (["ours"], ["ours"], [])
    assert refusal(http.get(url(hers)))[0] == 404
    assert refusal(ana.post("/v1/items", json={"text": "x", "owner": "shared"}))[0] == 403
    assert refusal(ana.patch(url(hers), json={"expectedVersion": 1, "owner": "shared"}))[0] == 403
    assert refusal(ana.delete(url(ours)))[0] == 403
    assert refusal(reader.post("/v1/items", json={"text": "x"}))[0] == 403


def test_only_its_author_moves_an_item_and_its_personal_past_stays_private(http, http_as, context, project):
    ana = http_as(context_of(context, "ana"))
    item = add(ana, "private draft", model="m-1")
    moved = ok(
        ana.patch(url(item), json={"expectedVersion": 1, "owner": "project", "projectId": project, "text": "final"})
    )
    assert moved["model"] is None
    assert [each["text"] for each in ok(http.get(url(item, "/history")))["changes"]] == ["final"]
    assert refusal(http.patch(url(item), json={"expectedVersion": 2, "owner": "personal"}))[0] == 403
    assert refusal(http_as(context_of(context, "bo")).delete(url(item)))[0] == 403


def test_another_workspace_gets_404(http, http_as, context, project):
    item = add(http, "ours", owner="shared")
    same_user = http_as(context_of(context, "operator", "operator", "elsewhere"))
    answers = [
        same_user.get(url(item)),
        same_user.get(url(item, "/history")),
        same_user.patch(url(item), json={"expectedVersion": 1}),
        same_user.delete(url(item)),
        same_user.post(url(item, "/restore")),
        same_user.post(url(item, "/save")),
        same_user.post(url(item, "/promote"), json={"form": "adr"}),
        same_user.post("/v1/items", json={"text": "x", "projectId": project}),
    ]
    assert {answer.status_code for answer in answers} == {404}
    assert texts(same_user) == ok(same_user.post("/v1/recall", json={"query": "ours"}))["hits"] == []


def test_a_proposal_waits_until_it_is_saved_or_discarded(http):
    good, bad, again = (
        ok(http.post("/v1/proposals", json={"text": text})) for text in ("good idea", "bad idea", "Good  idea")
    )
    assert again["itemId"] == good["itemId"]
    assert (texts(http), texts(http, state="proposed")) == ([], ["bad idea", "good idea"])
    assert ok(http.post("/v1/recall", json={"query": "idea"}))["hits"] == []
    assert ok(http.post(url(good, "/save")))["addedBy"] == "ai"
    ok(http.delete(url(bad)))
    assert ok(http.post(url(bad, "/restore")))["state"] == "proposed"
    assert [hit["text"] for hit in ok(http.post("/v1/recall", json={"query": "idea"}))["hits"]] == ["good idea"]


def test_search_is_literal_by_default(http):
    add(http, "100% of\u00a0Größe"), add(http, "100 and_more"), add(http, "cafe\u0301")
    assert search(http, "0% OF GRÖSSE") == search(http, "%") == ["100% of\u00a0Größe"]
    assert search(http, "_") == ["100 and_more"]
    assert search(http, "café") == ["cafe\u0301"]
    assert search(http, "coffee") == []


def test_a_search_counts_the_matches_past_its_limit(http):
    for text in ("tea one", "tea two", "tea three", "coffee"):
        add(http, text)
    for limit, shown in ((2, 2), (3, 3), (50, 3)):
        found = ok(http.post("/v1/items/search", json={"query": "tea", "limit": limit}))
        assert (len(found["matches"]), found["total"]) == (shown, 3)


@pytest.fixture
def model_cache(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", MODEL_CACHE)


def test_semantic_search_ranks_paraphrases_and_follows_edits(http, model_cache):
    tabs = add(http, "The user prefers tabs over spaces for indentation.")
    add(http, "Source files are formatted with four spaces."), add(http, "Invoices are sent on Fridays.")
    found = ok(http.post("/v1/items/search", json={"query": "likes to indent with tab characters", "mode": "semantic"}))
    assert found["mode"] == "semantic"
    assert found["matches"][0]["item"]["itemId"] == tabs["itemId"]
    assert all(0.7 <= each["score"] <= 1 and "Invoices" not in each["item"]["text"] for each in found["matches"])
    assert len(search(http, "tab characters", mode="semantic", threshold=0)) == 3
    assert (
        ok(http.post("/v1/items/search", json={"query": "tab", "mode": "semantic", "threshold": 0, "limit": 1}))[
            "total"
        ]
        == 3
    )
    ok(http.patch(url(tabs), json={"expectedVersion": 1, "text": "The user is allergic to peanuts."}))
    assert search(http, "cannot eat nuts", mode="semantic") == ["The user is allergic to peanuts."]


def test_the_default_threshold_passes_paraphrases_that_it_was_not_fitted_on(model_cache):
    from benchmarks.paraphrases import HELD_OUT
    from benchmarks.semantic import cosines
    from service.items.embeddings import CALIBRATED_COSINE

    related, unrelated = cosines(HELD_OUT)
    assert (related >= CALIBRATED_COSINE).mean() >= 0.85
    assert (unrelated >= CALIBRATED_COSINE).mean() < 0.02


def test_the_model_loads_from_a_folder_and_a_wrong_folder_is_named(sqlite_context, http_as, model_cache, tmp_path):
    from huggingface_hub import hf_hub_download

    http = http_as(replace(sqlite_context, settings=replace(sqlite_context.settings, embedding_model=str(tmp_path))))
    add(http, "The user prefers a dark colour theme.")
    answer = http.post("/v1/items/search", json={"query": "dark mode", "mode": "semantic"})
    assert refusal(answer) == (409, "semantic_unavailable")
    assert str(tmp_path) in answer.json()["detail"]
    for name in ("tokenizer.json", "onnx/model.onnx"):
        (tmp_path / Path(name).name).symlink_to(hf_hub_download(sqlite_context.settings.embedding_model, name))
    assert search(http, "dark mode", mode="semantic") == ["The user prefers a dark colour theme."]


def test_without_the_extra_it_says_how_to_get_it(http, monkeypatch):
    monkeypatch.delitem(sys.modules, "service.items.embeddings", raising=False)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    answer = http.post("/v1/items/search", json={"query": "x", "mode": "semantic"})
    assert refusal(answer) == (409, "semantic_unavailable")
    assert "pip install 'stilltrue[semantic]'" in answer.json()["detail"]


def test_promotion_gives_patches_that_git_applies(http, repo):
    item = add(http, "Use `load_cfg` for settings. It caches.")
    cases = [
        ("adr", None),
        ("wiki", None),
        *(("agents", text) for text in (None, "", "# A\n", "# A\r\nx", "1\n2\n3\n4\n5\n\n")),
    ]
    for form, existing in cases:
        if existing is not None:
            repo.write({"AGENTS.md": existing})
        promotion = ok(http.post(url(item, "/promote"), json={"form": form, "existing": existing}))
        subprocess.run(
            ["git", "apply", "--whitespace=nowarn"], input=promotion["patch"].encode(), cwd=repo.path, check=True
        )
        written = (repo.path / promotion["path"]).read_bytes().decode()
        assert written == promotion["content"]
        assert written.startswith(existing or "")
        assert "# Use load_cfg for settings" in written and item["text"] in written
        assert ("## Decision" in written) == (form == "adr")
    assert refusal(http.post(url(item, "/promote"), json={"form": "wiki", "path": "../x.md"})) == (422, "invalid_path")


def test_an_item_can_be_edited_after_its_project_is_removed(http, project):
    item = ok(http.post("/v1/items", json={"text": "Before", "owner": "project", "projectId": project}))
    ok(http.delete(f"/v1/projects/{project}"))
    edit = {"expectedVersion": 1, "text": "After", "owner": "personal"}
    assert ok(http.patch(f"/v1/items/{item['itemId']}", json=edit))["text"] == "After"
