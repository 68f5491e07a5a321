import re

from playwright.sync_api import expect

from tests.support.api import ok, upload
from tests.support.cli import stilltrue_json
from tests.support.processes import wait_until
from tests.support.repos import Repo

PRIVATE = "- Totals come from `total_cents` in `app/cart.py`.\n"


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
    expect(titles(page)).to_have_count(3)


def test_the_inspector_puts_the_note_beside_the_code_then_and_now(user, shop):
    user.check(shop, snapshots=[upload(user.http, PRIVATE)])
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


def test_corrections_gather_into_one_patch_and_cards_return_until_the_note_is_right(user, shop):
    shop.commit({"CLAUDE.md": "\ufeff" + (shop.path / "CLAUDE.md").read_text().replace("\n", "\r\n")})
    user.check(shop)
    page = user.open("/")
    button(page, "Correct the note").click()
    expect(page.locator("#notices")).to_contain_text("Added to the patch.")
    expect(headline(page)).to_contain_text("MAX_ITEMS")
    page.get_by_label("Also keep in Memory").select_option("project")
    button(page, "Edit").click()
    page.get_by_label("Corrected text").fill("A cart is capped by `MAX_ITEMS = 200`.\nAsk before raising it.")
    page.keyboard.press("Control+Enter")
    expect(headline(page)).to_have_text("app/coupons.py")
    assert [(item["text"][-11:], item["owner"]) for item in user.items()] == [("raising it.", "project")]
    button(page, "Correct the note").click()
    expect(page.locator("#inspector .problem")).to_contain_text("Write what is true now")
    user.audit()
    button(page, "Remove").click()
    expect(page.get_by_role("heading", name="Now apply your corrections")).to_be_visible()

    user.check(shop)
    page.reload()
    page.get_by_role("link", name="A newer check has finished").click()
    expect(page.locator(".card-detail")).to_contain_text(["In the patch"] * 3)
    button(page, "Get the patch").click()
    expect(page.locator("#patch .copyable")).to_have_text(["git apply stilltrue-shop.patch", "stilltrue fix --write"])
    user.audit_everywhere()
    with page.expect_download() as download:
        page.locator("#patch").get_by_role("button", name="Download the patch").click()
    assert download.value.suggested_filename == "stilltrue-shop.patch"
    shop.git("apply", str(download.value.path()))
    assert (shop.path / "CLAUDE.md").read_bytes().decode().split("\r\n") == [
        "\ufeff# Shop",
        "",
        "- Settings are read by `read_config` in `app/cfg.py`.",
        "- A cart is capped by `MAX_ITEMS = 200`.",
        "  Ask before raising it.",
        "- Totals come from `total_cents` in `app/cart.py`.",
        "",
    ]
    shop.commit({})
    user.check(shop)
    expect(user.open("/").get_by_text("This check found nothing stale")).to_be_visible()


def test_decisions_can_be_taken_back_and_skipped_cards_are_not_called_done(user, shop):
    user.check(shop, snapshots=[upload(user.http, PRIVATE)])
    page = user.open("/")
    page.keyboard.type("drr")
    expect(headline(page)).to_contain_text("Worth keeping")
    button(page, "Accept").click()
    expect(page.get_by_role("heading", name="2 stale statements were skipped")).to_be_visible()
    assert len(user.items()) == 1
    button(page, "Undo").click()
    expect(titles(page)).to_have_count(1)
    assert not user.items()
    page.get_by_role("link", name="Decided").click()
    expect(page.locator(".card-detail")).to_contain_text(["Dismissed", "Skipped", "Skipped"])
    user.settle()
    button(page, "Reopen").click()
    expect(page.locator("#show-open")).to_have_text("Open 2")


def test_fifty_findings_are_reviewed_by_keys_alone_however_fast_they_come(user, tmp_path):
    folders = "src/main/java/com/example/{}/service/implementation/Handler.py"
    repo, names = Repo(tmp_path / "many"), [folders.format(f"part_{number:02}") for number in range(50)]
    note = "".join(f"- Part {name[31:33]} is in `{name}`.\n" for name in names)
    repo.commit({name: f"NAME = '{name}'\n" for name in names} | {"src/main.py": "", "CLAUDE.md": note})
    repo.commit(dict.fromkeys(names))
    job_id = user.check(repo)
    page = user.open("/")
    expect(titles(page)).to_have_text([f"…/part_{number:02}/…/Handler.py" for number in range(30)])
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
    expect(page.get_by_text("39 stale statements were skipped")).to_be_visible()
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
    user.check(shop, snapshots=[upload(user.http, PRIVATE)])
    page = user.open("/?show=candidate")
    page.keyboard.press("p")
    dialog = page.get_by_role("dialog", name="Promote")
    expect(dialog.locator("pre")).to_contain_text("## Decision")
    user.audit_everywhere()
    dialog.get_by_label("Form").select_option("agents")
    shop.write({"AGENTS.md": "\ufeff# Rules\r\n"})
    dialog.get_by_label("Your current AGENTS.md").set_input_files(shop.path / "AGENTS.md")
    with page.expect_download() as download:
        button(page, "Download the patch").click()
    shop.git("apply", str(download.value.path()))
    assert re.fullmatch(r"\ufeff# Rules\n\n## .*total_cents.*", (shop.path / "AGENTS.md").read_text(), re.DOTALL)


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
    page.go_back()
    expect(page.locator(".card[aria-current]")).to_be_focused()
    expect(page.locator(".card[aria-current]")).to_contain_text("MAX_ITEMS")
    titles(page).first.click()
    expect(headline(page)).to_contain_text("load_cfg")
    button(page, "Dismiss").click()
    expect(headline(page)).to_contain_text("MAX_ITEMS")
    notice = page.locator(".notice").bounding_box()
    for control in page.locator(".top :is(a, button):visible, .review button:visible").all():
        box = control.bounding_box()
        assert box["y"] + box["height"] <= notice["y"] or box["y"] >= notice["y"] + notice["height"]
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


def test_the_inspector_explains_a_verdict_and_does_not_date_uncommitted_work(server, sqlite_context, sign_in, shop):
    shop.write({"app/cfg.py": (shop.path / "app/cfg.py").read_text().replace("200", "300")})
    findings = stilltrue_json("check", cwd=shop.path)["findings"]
    why = next(each for each in findings if each["verdict"] == "changed")["explanation"]
    user = sign_in(server, sqlite_context)
    page = user.open("/?verdict=changed")
    expect(page.locator("#explanation dd")).to_contain_text(["50", why["then"], why["today"], why["rule"]])
    expect(page.locator("#explanation dd").last).to_contain_text("at the top +2")
    expect(page.locator("[data-side=now]")).to_contain_text("Work tree, not committed")
    expect(page.locator("[data-side=now]")).not_to_contain_text(shop.git("rev-parse", "HEAD")[:7])
    expect(user.open("/jobs").locator("tbody .title")).to_contain_text("with uncommitted edits")
    page.close()


def test_much_private_memory_is_counted_after_the_first_cards_are_shown(user, shop):
    notes = "".join(f"- Fact {number} is in `app/cart.py`, under {number:x}z.\n" for number in range(1100))
    user.check(shop, snapshots=[upload(user.http, notes)])
    assert "data-uncounted" in user.http.get("/?show=stale").text
    page = user.open("/?show=stale")
    expect(page.locator("#show-candidate")).to_have_text(re.compile(r"Candidates [\d,]+"))
    expect(page.locator(".card[aria-current]")).to_contain_text("load_cfg")


def test_the_first_screen_opens_a_check_that_was_run_elsewhere_and_keeps_what_was_typed(user, shop):
    page = user.open("/")
    page.get_by_label("Git URL").fill("https://example.invalid/half")
    user.check(shop)
    expect(titles(page)).to_have_count(3)
    expect(user.open("/projects").get_by_label("Git URL")).to_have_value("https://example.invalid/half")
