"""One press does one thing, and nothing that was typed is lost."""

import re

from playwright.sync_api import expect

from tests.studio.test_inbox import button, headline, titles
from tests.studio.test_memory import TESTS, THEME, add, open_drawer, press
from tests.support.api import ok
from tests.support.databases import context_of


def slow_double_click(locator):
    """Its second half comes after the first has been answered."""
    locator.dblclick(delay=150)


def test_in_the_inbox_a_press_decides_one_card_and_a_draft_waits(user, shop):
    user.check(shop)
    page = user.open("/")
    page.get_by_label("Group").focus()
    page.keyboard.type("dr")
    button(page, "Edit").click()
    page.get_by_label("Corrected text").fill("Half a thought")
    titles(page).nth(1).click()
    expect(headline(page)).to_contain_text("MAX_ITEMS")
    x, y = (button(page, "Dismiss").bounding_box()[side] + 5 for side in "xy")
    page.mouse.click(x, y)
    expect(headline(page)).to_contain_text("coupons")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    titles(page).first.click()
    expect(page.get_by_label("Corrected text")).to_have_value("Half a thought")
    expect(page.get_by_label("Corrected text")).to_be_visible()
    assert ok(user.http.get("/v1/inbox/summary"))["decided"] == 1


def test_a_double_click_saves_one_proposal_and_an_items_draft_outlives_a_deletion(user):
    add(user, "Be brief.")
    add(user, "Be kind.")
    for text in (TESTS, THEME):
        add(user, text, path="/v1/proposals")
    page = user.open("/jobs")
    toast = page.get_by_role("region", name="Remember this?")
    slow_double_click(toast.get_by_role("button", name="Save"))
    expect(toast).to_contain_text(TESTS)
    drawer = open_drawer(user)
    press(drawer, "Edit: Be brief.")
    drawer.get_by_role("textbox", name="Text").fill("Be very brief.")
    press(drawer, "Delete: Be kind.")
    press(page.locator("#confirm"), "Delete")
    expect(drawer.locator(".item")).to_have_count(2)
    press(drawer, "Save")
    expect(drawer.locator(".item > .prose")).to_have_text([THEME, "Be very brief."])
    assert [item["text"] for item in user.items(state="proposed")] == [TESTS]


def test_each_tab_keeps_its_workspace_and_starts_one_job(join, shop):
    user = join()
    user.add_project(shop)
    name = ok(user.http.get("/v1/me"))["name"]
    context_of(user.context, name, "member", f"other-{name}")
    page, other = user.open("/jobs/new"), user.window.new_page()
    other.goto("/jobs")
    other.get_by_label("Workspace").select_option(label=f"other-{name}")
    expect(other.get_by_text("Are your agents’ notes still true?")).to_be_visible()
    slow_double_click(button(page, "Start the check"))
    page.get_by_role("link", name="Review in the Inbox").click()
    expect(titles(page)).to_have_count(3)
    page.get_by_role("link", name="Projects").click()
    page.get_by_role("searchbox").fill("sho")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("query=sho"))
    page.reload()
    expect(page.locator(".tile")).to_contain_text("shop")
    assert len(ok(user.http.get("/v1/jobs"))["items"]) == 1
