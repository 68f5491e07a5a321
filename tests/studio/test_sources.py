import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.api import follow, ok, upload
from tests.support.cli import stilltrue_json
from tests.support.databases import context_of
from tests.support.homes import claude_memory
from tests.support.processes import wait_until
from tests.support.repos import Repo

BODY = "# Private words\n\n- Settings are read by `load_cfg` in `app/cfg.py`.\n"
HOSTILE = """\
<script>document.title = "taken"</script> <img src=x onerror="document.title = 'taken'">

[run](javascript:alert(1)) [data](data:text/html,x) [in](/sign-out) [out](https://example.invalid/page)
![pixel](/pixel.png) and `app/cfg.py`

| a | b |
|:-:|--:|
| <b>1</b> | 2 |
"""


@pytest.fixture
def owner(server, sqlite_context, sign_in, home, shop):
    claude_memory(home, shop.path, {"MEMORY.md": BODY})
    user = sign_in(server, sqlite_context)
    user.add_project(shop)
    yield user
    user.page.close()


def test_a_body_loads_only_on_a_click_is_never_stored_and_shows_its_verdicts(owner):
    requests = owner.record_requests()
    page = owner.open("/sources")
    expect(page.locator("tr.group").first).to_contain_text(re.compile("Claude Code.*~/.claude/.*Available", re.DOTALL))
    document = page.get_by_role("button", name="MEMORY.md", exact=True)
    document.hover()
    owner.audit_everywhere()
    assert "Private words" not in page.content()
    assert not [url for url in requests if "/parts/" in url or "/documents" in url]
    document.click()
    expect(page.get_by_role("dialog", name="Read MEMORY.md?")).to_be_visible()
    assert "Private words" not in page.content()
    with page.expect_response("**/parts/documents/*") as read:
        page.get_by_role("button", name="Read it once").click()
    assert read.value.headers["cache-control"] == "no-store"
    expect(page.get_by_role("heading", name="Private words")).to_be_visible()
    assert ok(owner.http.get("/v1/snapshots"))["items"] == []

    page.get_by_role("link", name="Check this document").click()
    page.get_by_role("button", name="Start the check").click()
    expect(page.locator(".page-head .badge")).to_have_text("Succeeded")
    owner.open("/sources").get_by_role("button", name="Allow checks").click()
    expect(page.get_by_role("button", name="Withdraw consent")).to_be_visible()
    document.click()
    expect(page.locator("#reader mark[data-tone=renamed]")).to_have_text("load_cfg")
    expect(page.locator("#reader .tag")).to_have_text("Renamed → read_config")
    expect(page.locator("#reader mark[data-tone=holds]")).to_have_text("app/cfg.py")
    owner.audit_everywhere()
    page.keyboard.press("Escape")
    expect(page.locator("#reader-body")).to_be_empty()
    expect(document).to_be_focused()
    stored = (
        "async () => [localStorage.length, sessionStorage.length, await indexedDB.databases(), await caches.keys()]"
    )
    assert page.evaluate(stored) == [0, 0, [], []]


def test_consent_is_given_and_withdrawn_and_an_orphan_is_bound(owner, home, tmp_path):
    def sources():
        return [each for each in ok(owner.http.get("/v1/sources"))["sources"] if each["documentCount"]]

    page = owner.open("/sources")
    page.get_by_role("button", name="Allow checks").click()
    page.get_by_role("button", name="Withdraw consent").click()
    assert sources()[0]["allowed"]
    page.get_by_role("button", name="Withdraw", exact=True).click()
    expect(page.get_by_role("button", name="Allow checks")).to_be_visible()
    assert not sources()[0]["allowed"]
    page.get_by_role("button", name="MEMORY.md", exact=True).click()
    page.locator("#confirm").get_by_role("button", name="Cancel").click()
    expect(page.locator("#reader")).to_be_hidden()
    claude_memory(home, tmp_path / "moved-away", {"old.md": "Old."})
    owner.open("/sources?query=old.md").get_by_label("Project of").select_option(label="shop")
    expect(page.locator("#notices")).to_contain_text("Saved.")
    assert sum("projectId" in source for source in sources()) == 1
    page.get_by_role("button", name="Allow checks").click()
    expect(page.get_by_role("button", name="Withdraw consent")).to_be_visible()
    shutil.rmtree(next(home.rglob("old.md")).parent.parent)
    owner.open("/sources").get_by_role("button", name="Withdraw consent").click()
    page.get_by_role("button", name="Withdraw", exact=True).click()
    expect(page.get_by_role("button", name="Withdraw consent")).to_have_count(0)


def test_memory_is_checked_against_its_own_project_as_on_the_command_line(owner, home, shop, tmp_path):
    def start():
        page.get_by_role("button", name="Start the check").click()
        expect(page.locator(".page-head .badge")).to_have_text("Succeeded")
        job = ok(owner.http.get(f"/v1/jobs/{page.url.rpartition('/')[2]}"))
        return ok(owner.http.get(f"/v1/artifacts/{job['result']['artifactId']}"))

    def said(artifact):
        return {(each["claim"]["note"], each["claim"]["text"], each["verdict"]) for each in artifact["findings"]}

    stranger = Repo(tmp_path / "stranger")
    stranger.commit({"a.py": ""})
    claude_memory(home, stranger.path, {"strange.md": BODY})
    page = owner.open("/sources?query=strange.md")
    page.get_by_role("link", name="Check").click()
    expect(page.get_by_role("heading", name="Its project is not here")).to_be_visible()
    owner.audit()
    owner.open("/sources?query=MEMORY.md").get_by_role("link", name="Check").click()
    assert {verdict for *_, verdict in said(start())} == {"renamed", "holds"}

    shop.commit({".stilltrue.toml": 'notes = ["GUIDE.md"]\n', "GUIDE.md": BODY, ".gitignore": "CLAUDE.local.md\n"})
    shop.write({"CLAUDE.local.md": "See `app/coupons.py`.\n"})
    expect(owner.open("/jobs/new").get_by_text("Left out for lack of consent: 1 document")).to_be_visible()
    owner.open("/sources?query=MEMORY.md").get_by_role("button", name="Allow checks").click()
    expect(page.get_by_role("button", name="Withdraw consent")).to_be_visible()
    owner.open("/jobs/new")
    in_studio = said(start())
    assert len({note for note, *_ in in_studio}) == 4
    assert in_studio == said(stilltrue_json("check", cwd=shop.path))

    owner.open("/?verdict=renamed").keyboard.type("aaag")
    expect(page.locator("#patch .copyable").first).to_be_visible()
    for download_button in page.locator("#patch").get_by_role("button", name="Download the patch").all():
        with page.expect_download() as download:
            download_button.click()
        download.value.save_as(shop.path / download.value.suggested_filename)
    for command in page.locator("#patch .row .copyable code").all_inner_texts():
        subprocess.run(["sh", "-c", command], cwd=shop.path, check=True, capture_output=True)
    assert "renamed" not in {verdict for *_, verdict in said(stilltrue_json("check", cwd=shop.path))}


def test_equal_files_of_two_projects_each_show_their_own_verdicts(user, shop, tmp_path):
    old = Repo(tmp_path / "old")
    old.commit({"CLAUDE.md": (shop.path / "CLAUDE.md").read_text(), "app/cfg.py": "def load_cfg(path): ...\n"})
    projects = [{"projectId": user.add_project(repo), "notes": ["CLAUDE.md"]} for repo in (shop, old)]
    follow(user.http, ok(user.http.post("/v1/jobs", json={"projects": projects}))["jobId"])
    page = user.open("/sources")
    for name, verdict in {"old": "holds", "shop": "renamed"}.items():
        page.get_by_role("row", name=f"CLAUDE.md {name}").get_by_role("button").click()
        expect(page.locator("#reader mark", has_text="load_cfg")).to_have_attribute("data-tone", verdict)
        expect(page.locator(".reader-summary")).to_contain_text(name)
        page.keyboard.press("Escape")


def test_a_snapshot_is_deleted_and_an_erasure_is_requested_shown_and_cancelled(user):
    for text in ("First.", "Second."):
        upload(user.http, text)
    page = user.open("/sources")
    page.get_by_role("button", name="Delete: MEMORY.md").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Your snapshots")).to_have_count(0)
    assert ok(user.http.get("/v1/snapshots"))["items"] == []
    page.get_by_role("button", name="Settings").click()
    page.get_by_role("button", name="Erase my data").click()
    page.get_by_role("button", name="Erase in 24 hours").click()
    expect(page.locator("#erasure")).to_contain_text("will be erased on")
    assert ok(user.http.get("/v1/me/erasure"))["eraseAt"]
    user.audit_everywhere()
    user.open("/").get_by_role("button", name="Cancel the erasure").click()
    expect(page.locator("#erasure")).to_have_count(0)
    assert not ok(user.http.get("/v1/me/erasure"))["eraseAt"]


def test_a_read_that_returns_after_the_workspace_changed_is_dropped(user, shop):
    user.check(shop)
    name = ok(user.http.get("/v1/me"))["name"]
    context_of(user.context, name, "member", f"other-{name}")
    page, reads = user.open("/sources"), []
    page.route("**/parts/**", lambda route: reads.append(route))
    page.route("**/preferences", lambda route: route.fulfill(status=204))
    page.get_by_role("button", name="CLAUDE.md").click()
    wait_until(lambda: page.title() and reads)
    # The old page stays, as it does while the new one is slow to come, and its reader is still open.
    with page.expect_event("requestfailed", lambda request: "/parts/" in request.url):
        page.locator("[name=workspace]").select_option(label=f"other-{name}", force=True)
    reads[0].fulfill(content_type="text/html", body="<p>Late words</p>")
    assert "Late words" not in page.content()
    page.unroute_all()
    user.open("/sources").get_by_label("Workspace").select_option(label=f"other-{name}")
    expect(page.get_by_text("Are your agents’ notes still true?")).to_be_visible()
    expect(user.open("/jobs").get_by_text("No jobs yet")).to_be_visible()


def test_notes_and_code_stay_text(user, shop):
    requests = user.record_requests()
    shop.commit({"app/cfg.py": "# </code><script>document.title = 'taken'</script>\n"}, "<img src=x onerror=alert(1)>")
    user.check(shop, snapshots=[upload(user.http, HOSTILE, name="<i>note</i>.md")])
    page = user.open("/?verdict=gone&group=commit")
    expect(page.locator("#queue")).to_contain_text("<img src=x onerror=alert(1)>")
    user.open("/?show=candidate")
    expect(page.locator("[data-side=now]")).to_contain_text("</code><script>")
    user.open("/sources")
    expect(page.get_by_text("Not available here")).to_be_visible()
    page.get_by_role("button", name="<i>note</i>.md", exact=True).click()
    reader = page.locator("#reader article")
    expect(reader).to_contain_text('<script>document.title = "taken"</script>')
    assert reader.locator("a").evaluate_all("all => all.map((a) => a.href)") == ["https://example.invalid/page"]
    expect(reader.locator("img, script, b, [style]")).to_have_count(0)
    assert page.title() == "Sources · Stilltrue"
    assert not [url for url in requests if "pixel" in url or not url.startswith(user.server.url)]
    user.audit()
