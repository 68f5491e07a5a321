import pytest
from playwright.sync_api import expect

from tests.memory.test_items import MODEL_CACHE
from tests.support.api import ok

THEME, TESTS = "The user prefers a dark colour theme.", "Run the whole test suite before every release."


def add(user, text, category="user", path="/v1/items", **fields):
    return ok(user.http.post(path, json={"text": text, "category": category, **fields}))


def open_drawer(user):
    user.open("/jobs").keyboard.press("m")
    drawer = user.page.get_by_role("dialog", name="Memory")
    expect(drawer.get_by_role("tab").first.locator(".count")).not_to_be_empty()
    return drawer


def texts(drawer):
    return drawer.locator(".item > .prose")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


@pytest.fixture
def drawer(user):
    add(user, THEME)
    add(user, TESTS, "feedback", addedBy="ai", model="some-model")
    return open_drawer(user)


def test_tabs_count_their_items_and_search_shows_its_mode(user, drawer):
    expect(drawer.get_by_role("tab")).to_have_text(["All 2", "User 1", "Project 0", "Feedback 1", "Reference 0"])
    expect(drawer.get_by_role("listitem").first).to_contain_text("Written by an agent (some-model)")
    user.audit_everywhere()
    box = drawer.bounding_box()
    assert box["x"] + box["width"] == 1440 and box["width"] < 720
    drawer.get_by_role("tab", name="All").press("ArrowRight")
    expect(drawer.get_by_role("tab", selected=True)).to_be_focused()
    expect(texts(drawer)).to_have_text([THEME])
    user.page.keyboard.press("Home")
    drawer.get_by_role("searchbox").fill("TEST SUITE")
    expect(drawer.locator("#search-summary")).to_have_text("Literal search: 1 item has this text.")
    expect(texts(drawer)).to_have_text([TESTS])
    user.resize("phone")
    assert drawer.bounding_box() == {"x": 0, "y": 0, "width": 390, "height": 844}


def test_semantic_search_finds_by_meaning(start_server, sqlite_context, sign_in):
    user = sign_in(start_server(HF_HUB_CACHE=MODEL_CACHE), sqlite_context)
    add(user, THEME)
    add(user, TESTS)
    drawer = open_drawer(user)
    drawer.get_by_label("Search mode").select_option("semantic")
    drawer.get_by_role("searchbox").fill("likes night mode")
    expect(drawer.locator("#search-summary")).to_have_text("Semantic search: 1 item is close in meaning.")
    expect(texts(drawer)).to_have_text([THEME])
    user.page.close()


def test_an_item_is_added_edited_and_has_a_history(user):
    drawer = open_drawer(user)
    expect(drawer.get_by_text("Nothing here yet")).to_be_visible()
    press(drawer, "Add")
    user.page.keyboard.type("Answer briefly.")
    user.audit()
    press(drawer, "Save")
    expect(drawer.locator(".notices")).to_contain_text("Saved.")
    press(drawer, "Edit: Answer briefly.")
    user.page.keyboard.press("Escape")
    expect(drawer.get_by_role("button", name="Edit: Answer briefly.")).to_be_focused()
    user.page.keyboard.press("Enter")
    drawer.get_by_role("textbox", name="Text").fill("Answer in one line.")
    ok(user.http.patch(f"/v1/items/{user.items()[0]['itemId']}", json={"expectedVersion": 1, "text": "Be terse."}))
    with user.refused("409"):
        press(drawer, "Save")
        expect(drawer.locator(".item .problem")).to_contain_text("It now says: “Be terse.”")
    user.audit()
    press(drawer, "Save")
    press(drawer, "History: Answer in one line.")
    expect(drawer.locator(".version")).to_have_text(["Answer in one line.", "Be terse.", "Answer briefly."])
    user.audit()


def test_deleting_asks_first_and_can_be_undone(user, drawer):
    confirm = user.page.get_by_role("dialog", name="Delete this item?")
    press(drawer, f"Delete: {THEME}")
    user.audit()
    press(confirm, "Cancel")
    assert len(user.items()) == 2
    press(drawer, f"Delete: {THEME}")
    press(confirm, "Delete")
    expect(texts(drawer)).to_have_text([TESTS])
    expect(drawer.get_by_role("status").last).to_contain_text("Deleted.")
    press(drawer, "Undo")
    expect(texts(drawer)).to_have_text([TESTS, THEME])


def test_deleting_everything_asks_twice_and_items_can_be_restored(user, drawer):
    press(drawer, "Delete all")
    press(user.page, "Continue")
    again = user.page.get_by_role("dialog", name="Confirm once more")
    again.get_by_role("textbox").fill("yes")
    press(again, "Delete all")
    user.audit()
    assert len(user.items()) == 2
    again.get_by_role("textbox").fill("delete all")
    press(again, "Delete all")
    expect(drawer.locator(".notices")).to_contain_text("2 items deleted.")
    drawer.get_by_label("Show").select_option("deleted")
    press(drawer, f"Restore: {THEME}")
    expect(texts(drawer)).to_have_text([TESTS])
    assert [item["text"] for item in user.items()] == [THEME]


def test_an_export_is_imported_after_a_preview_with_a_choice_for_each_conflict(user, drawer):
    def choose(content):
        dialog.get_by_label("Markdown file").set_input_files({"name": "m.md", "mimeType": "", "buffer": content})

    with user.page.expect_download() as download:
        press(drawer, "Export")
    edited = download.value.path().read_text().replace("dark", "light").replace("whole", "quick") + "\n- Be kind.\n"
    press(drawer, "Import")
    dialog = user.page.get_by_role("dialog", name="Import items")
    choose("## User\n- Größe".encode("utf-16"))
    expect(dialog.locator(".problem")).to_contain_text("UTF-8")
    choose(b"## User\nstray\n")
    expect(dialog.locator(".problem")).to_contain_text("Line 2")
    choose(edited.encode())
    expect(dialog.locator("[data-slot=summary]")).to_contain_text("New: 1 · Unchanged: 0 · In conflict: 2")
    user.audit_everywhere()
    press(dialog, "Import")
    assert len(user.items()) == 2
    dialog.get_by_label("What to do with: The user").select_option("overwrite")
    dialog.get_by_label("What to do with: Run the").select_option("skip")
    press(dialog, "Import")
    expect(texts(drawer)).to_have_text(["Be kind.", TESTS, THEME.replace("dark", "light")])


def test_a_proposal_asks_to_be_remembered(join):
    user = join()
    user.page.clock.install()
    page = user.open("/jobs")
    for text in ("Later, perhaps.", TESTS, THEME):
        add(user, text, path="/v1/proposals")
    page.clock.fast_forward(10_000)
    toast = page.get_by_role("region", name="Remember this?")
    expect(toast).to_contain_text(THEME)
    user.audit_everywhere()
    press(toast, "Save")
    expect(toast).to_contain_text(TESTS)
    press(toast, "Discard")
    expect(toast).to_contain_text("Later, perhaps.")
    press(toast, "Later")
    expect(toast).to_have_count(0)
    assert [item["text"] for item in user.items()] == [THEME]
    assert [item["text"] for item in user.items(state="proposed")] == ["Later, perhaps."]


def test_a_long_list_comes_a_page_at_a_time(user):
    content = "## User\n" + "".join(f"- Fact {number}\n" for number in range(260))
    ok(user.http.post("/v1/items/import", json={"content": content}))
    drawer = open_drawer(user)
    expect(texts(drawer)).to_have_count(50)
    press(drawer, "Show more")
    expect(texts(drawer)).to_have_count(100)
    drawer.get_by_role("searchbox").fill("fact")
    expect(drawer.locator("#search-summary")).to_contain_text("260 items have this text. The first 200 are shown.")
    expect(drawer.get_by_role("button", name="Show more")).to_have_count(0)


def test_a_proposal_shows_its_verdicts_and_the_inbox_points_to_stale_items(user, shop):
    user.check(shop)
    add(user, "Settings are read by `load_cfg`.", path="/v1/proposals", projectId=user.add_project(shop))
    page = user.open("/")
    toast = page.get_by_role("region", name="Remember this?")
    expect(toast.get_by_role("listitem")).to_contain_text("load_cfg")
    user.audit()
    press(toast, "Save")
    expect(toast).to_have_count(0)
    add(user, THEME)
    shop.commit({})
    user.check(shop)
    user.open("/").get_by_role("button", name="1 item in Memory is stale").click()
    expect(texts(page.locator("#memory"))).to_have_text(["Settings are read by load_cfg."])
