import pytest

from service.items import transfer
from service.items.bundles import read_bundle
from store.memory.erasure import purge_items
from tests.release.history import RECORDED
from tests.support.api import ok, refusal
from tests.support.databases import context_of
from tests.support.memory import pass_hours

AWKWARD = "## User\n\n```md\n- not an item\n  <!-- stilltrue {} -->\n\n\ttab  \n"


def add(http, text, **fields):
    return ok(http.post("/v1/items", json={"text": text, **fields}))


def texts(http, **query):
    return sorted(item["text"] for item in ok(http.get("/v1/items", params=query))["items"])


def send(http, content, step="", **fields):
    return http.post(f"/v1/items/import{step}", json={"content": content, **fields})


def test_an_export_restores_every_text_and_its_attribution_elsewhere(http, http_as, context, project):
    add(http, AWKWARD, category="reference", addedBy="ai", model="m-1", conversationId="c-1")
    add(http, "For the team", owner="project", projectId=project)
    exported = http.get("/v1/items/export").text
    assert [line for line in exported.splitlines() if line.startswith("## ")] == [
        "## User",
        "## Project",
        "## Feedback",
        "## Reference",
    ]
    assert ok(send(http, exported))["skipped"] == 2

    elsewhere = http_as(context_of(context, "ana", workspace="elsewhere"))
    assert ok(send(elsewhere, exported))["added"] == 2
    assert ok(send(elsewhere, exported))["added"] == 0
    kept = ("text", "category", "addedBy", "model", "conversationId", "createdAt")
    there, here = (
        sorted([item[key] for key in kept] for item in ok(each.get("/v1/items"))["items"]) for each in (elsewhere, http)
    )
    assert there == here
    assert texts(elsewhere, owner="personal") == [AWKWARD, "For the team"]


def test_each_conflict_is_previewed_and_needs_a_choice(http):
    before = ["Backups run every 6 hours", "The port is 8080", "Workers retry 3 times"]
    for text in before:
        add(http, text)
    content = "## Project\n- Backups run every 12 hours\n- The port is 9090\n- Workers retry 5 times\n- Something new\n"
    preview = ok(send(http, content, "/preview"))
    assert [(each["line"], each["status"], each["existingText"]) for each in preview["entries"]] == [
        *((line, "conflict", text) for line, text in enumerate(before, 2)),
        (5, "new", None),
    ]
    assert refusal(send(http, content, resolutions={2: "skip"})) == (409, "import_conflict")
    assert texts(http) == before
    done = ok(send(http, content, resolutions={2: "keep_both", 3: "overwrite"}, onConflict="skip"))
    assert (done["added"], done["overwritten"], done["skipped"]) == (2, 1, 1)
    assert texts(http) == ["Backups run every 12 hours", before[0], "Something new", "The port is 9090", before[2]]


def test_an_edited_export_meets_its_items_by_id(http):
    item = add(http, "Original wording")
    ok(
        send(
            http, http.get("/v1/items/export").text.replace("Original wording", "Unlike it", 1), onConflict="overwrite"
        )
    )
    changes = ok(http.get(f"/v1/items/{item['itemId']}/history"))["changes"]
    assert [(each["action"], each["text"]) for each in changes] == [
        ("added", "Original wording"),
        ("imported", "Unlike it"),
    ]


def test_replace_deletes_what_the_file_lacks_recoverably(http):
    add(http, "stays"), add(http, "goes"), add(http, "everyone's", owner="shared")
    assert ok(send(http, "## Project\n- stays\n- arrives\n", mode="replace"))["removed"] == 1
    assert (texts(http), texts(http, state="deleted")) == (["arrives", "everyone's", "stays"], ["goes"])


def test_a_file_with_one_problem_imports_nothing(http):
    add(http, "kept")
    content = "## User\n- fine\n\n## Nonsense\n"
    assert [each["line"] for each in ok(send(http, content, "/preview"))["problems"]] == [4]
    assert refusal(send(http, content, mode="replace")) == (422, "invalid_import")
    assert texts(http) == ["kept"]


def test_a_failure_half_way_leaves_everything_as_it_was(http, monkeypatch):
    add(http, "kept")
    monkeypatch.setattr(transfer, "audit", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        send(http, "## User\n- new\n", mode="replace")
    assert texts(http) == ["kept"]


def test_a_file_cannot_put_an_item_in_the_shared_space(http_as, context):
    ana = http_as(context_of(context, "ana"))
    content = '## User\n- mine\n  <!-- stilltrue {"owner": "shared"} -->\n'
    assert refusal(send(ana, content, shared=True))[0] == 403
    assert ok(send(ana, content))["entries"][0]["owner"] == "personal"


def history(http, item):
    changes = ok(http.get(f"/v1/items/{item['itemId']}/history"))["changes"]
    return [(each["itemVersion"], each["action"], each["text"], each["actor"]) for each in changes]


def test_an_export_brings_back_ids_and_history_and_says_what_it_leaves_out(http, http_as, context):
    item = add(http, "First --> wording")
    ok(http.patch(f"/v1/items/{item['itemId']}", json={"expectedVersion": 1, "text": "Second wording"}))
    ok(http.post("/v1/proposals", json={"text": "Not yet saved"}))
    ok(http.post("/v1/learn", json=dict.fromkeys(("question", "chosen", "reasoning"), "x")))
    exported, before = http.get("/v1/items/export").text, history(http, item)
    assert "1 item, with ids and history. Left out: 1 proposal, 1 decision, verdicts" in exported.splitlines()[2]

    ana = http_as(context_of(context, "ana"))
    ok(send(ana, exported))
    (hers,) = ok(ana.get("/v1/items"))["items"]
    assert hers["itemId"] != item["itemId"]
    assert history(ana, hers) == [*((*each[:3], None) for each in before), (3, "imported", "Second wording", "ana")]

    ok(http.delete(f"/v1/items/{item['itemId']}"))
    assert ok(send(http, exported))["added"] == 1
    assert [each[1] for each in history(http, item)] == ["added", "edited", "deleted", "imported"]

    ok(http.delete(f"/v1/items/{item['itemId']}"))
    pass_hours(context, 24)
    purge_items(context.database)
    ok(send(http, exported))
    assert history(http, item) == [*before, (3, "imported", "Second wording", "operator")]


def test_an_export_of_shared_items_holds_no_one_elses_personal_versions(http, http_as, context):
    item = add(http, "A private thought")
    ok(http.patch(f"/v1/items/{item['itemId']}", json={"expectedVersion": 1, "text": "For all", "owner": "shared"}))
    exported = http_as(context_of(context, "ana")).get("/v1/items/export?shared=true").text
    assert "For all" in exported and "private" not in exported


def test_an_export_that_is_cut_off_anywhere_is_refused(http):
    add(http, "One\nand more", category="user"), add(http, "Two", category="reference")
    exported = http.get("/v1/items/export").text
    assert [cut for cut in range(len(exported.rstrip())) if not read_bundle(exported[:cut]).problems] == []
    answer = send(http, exported[: exported.index("and more")], mode="replace")
    assert refusal(answer) == (422, "invalid_import") and "cut off" in answer.json()["detail"]
    assert texts(http) == ["One\nand more", "Two"]
    assert ok(send(http, exported.replace("stilltrue export", "stilltrue\xa0export"), "/preview"))["problems"] == []
    assert ok(send(http, f"{exported}- Added by hand\n"))["added"] == 1


def test_a_cut_export_of_the_release_is_refused_unless_it_could_be_a_whole_one():
    whole = (RECORDED / "export.md").read_text() + '\n- See the wiki.\n  <!-- stilltrue {"owner": "personal"} -->\n'
    passed = {whole[:cut].rstrip() for cut in range(len(whole) + 1) if not read_bundle(whole[:cut]).problems}
    assert passed == {whole.rstrip(), whole[: whole.index("\n\n- See the wiki")]}
