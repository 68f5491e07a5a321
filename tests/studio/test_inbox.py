import re

from playwright.sync_api import expect

from tests.support.api import ok, upload
from tests.support.jobs import complete_job, make_finding, queue_job
from tests.support.processes import wait_until
from tests.support.repos import Repo


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def titles(page):
    return page.locator("#queue .card-title")


def headline(page):
    return page.locator("#inspector-title")


def test_the_empty_first_screen_leads_to_a_first_check(user, shop):
    page = user.open("/")
    expect(page.get_by_text("stilltrue demo")).to_be_visible()
    user.audit_everywhere()
    user.add_project(shop)
    user.open("/").get_by_role("link", name="Run your first check").click()
    button(page, "Start the check").click()
    page.get_by_role("link", name="Review in the Inbox").click()
    expect(titles(page)).to_have_count(4)


def test_the_inspector_puts_the_note_beside_the_code_then_and_now(user, shop):
    user.check(shop)
    page = user.open("/")
    expect(page.locator("[data-side=note] mark")).to_have_text("load_cfg")
    expect(page.locator("[data-side=then] .marked").first).to_have_text("def load_cfg(path):")
    expect(page.locator("[data-side=now] .marked").first).to_have_text("def read_config(path):")
    expect(page.locator("[data-side=now] .marked")).to_have_count(4)
    expect(page.locator(".cause")).to_contain_text(f"{shop.git('rev-parse', 'HEAD~2')[:7]} Rename the loader")
    expect(page.locator(".fix ins")).to_have_text("Settings are read by `read_config` in `app/cfg.py`.")
    expect(page.locator(".facts")).to_contain_text("CLAUDE.md:3")
    user.audit_everywhere()
    page.keyboard.press("j")
    expect(headline(page)).to_contain_text("MAX_ITEMS")
    expect(page.locator("[data-side=then] .marked")).to_have_text("MAX_ITEMS = 50")
    expect(page.locator("[data-side=now] .marked")).to_have_text("MAX_ITEMS = 200")
    page.keyboard.press("j")
    expect(headline(page)).to_contain_text("coupons")
    expect(page.locator("[data-side=then] .line")).to_have_text("CODES = []")
    page.keyboard.press("j")
    page.get_by_role("button", name="app/cart.py").click()
    expect(page.locator("[data-side=note] mark")).to_have_text("app/cart.py")
    user.audit()


def test_filters_and_grouping_are_kept_in_the_url(user, shop):
    earlier = user.check(shop, "main~2")
    user.check(shop)
    page = user.open("/")
    page.get_by_label("Group").select_option("commit")
    expect(page.locator("#queue h2")).to_contain_text(["Rename the loader", "Allow larger", "End the coupon"])
    page.get_by_label("Verdict").select_option("gone")
    expect(titles(page)).to_have_text(["app/coupons.py"])
    page.reload()
    expect(headline(page)).to_have_text("app/coupons.py")
    page.get_by_role("link", name="Candidates").click()
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    user.audit()
    page.go_back()
    expect(titles(page)).to_have_text(["app/coupons.py"])
    page.get_by_role("button", name="Choose a check").click()
    user.audit()
    page.locator(f"#checks a[href$='{earlier}']").click()
    expect(page.locator("#show-stale")).to_have_text("Stale 1")


def test_decided_cards_leave_the_inbox_and_can_come_back(user, shop):
    user.check(shop)
    page = user.open("/")
    page.locator("#inspector").get_by_label("Owner").select_option("project")
    button(page, "Accept").click()
    expect(page.locator("#notices")).to_contain_text("Accepted into Memory.")
    expect(headline(page)).to_contain_text("MAX_ITEMS")
    assert [(item["text"], item["owner"]) for item in user.items()] == [
        ("Settings are read by `read_config` in `app/cfg.py`.", "project")
    ]
    button(page, "Dismiss").click()
    expect(headline(page)).to_have_text("app/coupons.py")
    button(page, "Accept").click()
    expect(page.locator("#inspector .problem")).to_contain_text("Write what is true now")
    user.audit()
    page.get_by_label("Text to keep").fill("There are no coupons.")
    page.keyboard.press("Control+Enter")
    expect(headline(page)).to_contain_text("Worth keeping")
    assert user.items()[0]["text"] == "There are no coupons."
    button(page, "Reject").click()
    expect(page.get_by_text("Nothing left to review")).to_be_visible()
    button(page, "Undo").click()
    expect(titles(page)).to_have_count(1)
    page.get_by_role("link", name="Decided").click()
    expect(page.locator(".card-detail")).to_contain_text(["Accepted", "Dismissed", "Accepted"])
    button(page, "Reopen").click()
    expect(page.locator("#show-open")).to_have_text("Open 2")
    assert len(user.items()) == 1


def test_fifty_findings_are_reviewed_by_keys_alone_however_fast_they_come(user, tmp_path):
    repo, names = Repo(tmp_path / "many"), [f"src/module_{number:02}.py" for number in range(50)]
    note = "".join(f"- Part {name[11:13]} is in `{name}`.\n" for name in names)
    repo.commit({name: f"NAME = '{name}'\n" for name in names} | {"src/main.py": "", "CLAUDE.md": note})
    repo.commit(dict.fromkeys(names))
    job_id = user.check(repo)
    page = user.open("/")
    page.keyboard.type("j" * 30)
    expect(headline(page)).to_have_text(names[30])
    page.keyboard.type("k")
    expect(headline(page)).to_have_text(names[29])
    expect(page.locator(".card[aria-current]")).to_be_focused()
    page.reload()
    user.settle()
    page.keyboard.type("ru" + "dr" * 10 + "d")
    expect(page.locator("#show-decided")).to_have_text("Decided 21")
    page.keyboard.type("r" * 29)
    expect(page.get_by_text("Nothing left to review")).to_be_visible()
    cards = ok(user.http.get("/v1/inbox", params={"jobId": job_id, "decided": True}))["cards"]
    assert [card["outcome"] for card in cards] == ["rejected"] * 29 + ["dismissed", "rejected"] * 10 + ["dismissed"]


def test_a_conflict_must_be_acknowledged_and_personal_memory_moved_on_purpose(user, shop):
    user.check(shop, snapshots=[upload(user.http, "- Carts stop at `MAX_ITEMS = 200`.\n")])
    page = user.open("/?show=candidate&note=MEMORY.md")
    expect(page.locator("#inspector .callout")).to_contain_text("MAX_ITEMS = 50")
    page.keyboard.type("oa")
    expect(page.get_by_label("I have seen the conflict")).to_be_focused()
    user.audit()
    page.keyboard.type("ca")
    expect(page.get_by_label("Move this personal memory")).to_be_focused()
    assert not user.items()
    page.keyboard.type(" a")
    expect(titles(page)).to_have_count(0)
    assert [item["owner"] for item in user.items()] == ["project"]


def test_promoting_gives_a_patch_that_git_applies(user, shop):
    user.check(shop)
    page = user.open("/")
    page.keyboard.press("p")
    dialog = page.get_by_role("dialog", name="Promote")
    expect(dialog.locator("pre")).to_contain_text("## Decision")
    user.audit_everywhere()
    dialog.get_by_label("Form").select_option("agents")
    shop.write({"AGENTS.md": "# Rules\r\n"})
    dialog.get_by_label("Your current AGENTS.md").set_input_files(shop.path / "AGENTS.md")
    with page.expect_download() as download:
        button(page, "Download the patch").click()
    shop.git("apply", str(download.value.path()))
    assert re.fullmatch(r"# Rules\n\n## .*read_config.*", (shop.path / "AGENTS.md").read_text(), re.DOTALL)


def test_on_a_phone_the_inspector_takes_the_screen(user, shop):
    user.check(shop)
    user.resize("phone")
    page = user.open("/")
    expect(page.locator("#inspector")).to_be_hidden()
    page.get_by_role("button", name="Filters").click()
    expect(page.get_by_label("Verdict")).to_be_visible()
    titles(page).nth(1).click()
    expect(headline(page)).to_contain_text("MAX_ITEMS")
    expect(page.locator("#queue")).to_be_hidden()
    user.audit()
    button(page, "Inbox").click()
    expect(page.locator(".card[aria-current]")).to_be_focused()


def test_a_card_that_cannot_be_loaded_says_so_and_can_be_tried_again(user, shop):
    user.check(shop)
    page = user.open("/")
    with user.refused("ERR_INTERNET_DISCONNECTED"):
        user.window.set_offline(True)
        page.keyboard.press("j")
        expect(page.locator("#inspector")).to_contain_text("The server does not answer")
        user.audit()
        user.window.set_offline(False)
    button(page, "Try again").click()
    expect(headline(page)).to_contain_text("MAX_ITEMS")


def test_keys_typed_ahead_of_a_failed_decision_are_dropped(user, shop):
    user.check(shop)
    held = []
    # Set before the page loads, so that no request can get ahead of it.
    user.page.route("**/review", lambda route: held.append(route))
    page = user.open("/")
    with user.refused("ERR_FAILED"):
        page.keyboard.type("dr")
        wait_until(lambda: page.title() and held)[0].abort()
        expect(page.locator("#inspector .problem")).to_contain_text("The server does not answer")
    page.keyboard.press("j")
    expect(headline(page)).to_contain_text("MAX_ITEMS")
    assert len(held) == 1
    assert ok(user.http.get("/v1/inbox/summary"))["decided"] == 0


def test_a_large_check_shows_that_its_inbox_is_being_made(http_as, sqlite_context):
    queue_job(sqlite_context)
    complete_job(sqlite_context, [make_finding(number, message="x" * 30_000) for number in range(100)])
    http = http_as(sqlite_context)
    assert "Sorting a large check into cards" in http.get("/").text
    ok(http.get("/v1/inbox/summary"))
    assert "Nothing left to review" in http.get("/").text


def test_the_empty_first_screen_opens_a_check_that_was_run_elsewhere(user, shop):
    page = user.open("/")
    user.check(shop)
    expect(titles(page)).to_have_count(4)
