"""Studio on a fleet's API, with a project on a git server that asks for a password."""

import pytest
from playwright.sync_api import expect

from service.context import local_context
from stilltrue.settings import Settings
from tests.support.fleet import Fleet
from tests.support.git_server import PASSWORD, USER, git_server


@pytest.fixture
def fleet(tmp_path, postgres_url):
    with Fleet(tmp_path / "fleet", postgres_url) as fleet:
        fleet.add_worker()
        yield fleet


def test_a_project_behind_a_password_is_added_checked_and_corrected(
    fleet, postgres_url, sign_in, shop, home, monkeypatch
):
    def add(address):
        page.get_by_label("Git URL").fill(address)
        page.get_by_role("button", name="Add and continue").click()

    monkeypatch.setenv("STILLTRUE_DATABASE_URL", postgres_url)
    shop.commit({".stilltrue.toml": 'notes = ["GUIDE.md"]\n', "GUIDE.md": "Read `app/coupons.py` first.\n"})
    with git_server(shop.path.parent) as url, local_context(Settings.from_environment()) as context:
        user = sign_in(fleet.api, context)
        page = user.open("/")
        with user.refused("422"):
            add(url.replace("//", f"//{USER}:{PASSWORD}@") + "/shop")
            expect(page.locator("main .problem")).to_contain_text("must hold no user name, password or token")
        add(f"{url}/shop")
        page.get_by_role("button", name="Start the check").click()
        expect(page.locator(".callout li")).to_contain_text("its server refused access")
        expect(page.get_by_text("could not read Username")).to_be_hidden()
        user.audit()

        (home / ".git-credentials").write_text(url.replace("//", f"//{USER}:{PASSWORD}@") + "\n")
        (home / ".gitconfig").write_text("[credential]\n\thelper = store\n")
        user.open("/jobs/new")
        expect(page.get_by_text("Memory that you have allowed")).to_have_count(0)
        page.get_by_role("button", name="Start the check").click()
        page.get_by_role("link", name="Review in the Inbox").click()
        expect(page.locator("#queue h2")).to_have_text(["CLAUDE.md", "GUIDE.md"])
        expect(page.locator("[data-side=now] .marked").first).to_have_text("def read_config(path):")
        page.keyboard.type("ag")
        with page.expect_download() as download:
            page.locator("#patch").get_by_role("button", name="Download the patch").click()
        shop.git("apply", str(download.value.path()))
        assert "read_config" in (shop.path / "CLAUDE.md").read_text()
        expect(user.open("/sources").get_by_text("Not available here")).to_be_visible()
        page.close()
    assert PASSWORD not in fleet.api.output + fleet.workers[0].log.read_text()
