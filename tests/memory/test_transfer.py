import pytest

from service.items import transfer
from tests.support.api import ok, refusal
from tests.support.databases import context_of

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
    ok(send(http, http.get("/v1/items/export").text.replace("Original wording", "Unlike it"), onConflict="overwrite"))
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
