import re

import httpx
from playwright.sync_api import expect

from tests.support.api import upload
from tests.support.processes import wait_until


def test_the_printed_link_signs_in_once(server, browser):
    link = wait_until(lambda: re.search(r"Open Studio: (\S+)", server.output))[1]
    with browser.new_context() as window:
        page = window.new_page()
        for _ in range(2):
            page.goto(link)
            expect(page).to_have_url(f"{server.url}/")
        (cookie,) = window.cookies()
        assert (cookie["httpOnly"], cookie["sameSite"], page.evaluate("document.cookie")) == (True, "Lax", "")
        window.clear_cookies()
        page.goto(link)
        expect(page.get_by_role("alert")).to_have_text("That link has been used or has expired.")


def test_after_signing_out_a_token_signs_in_to_the_page_that_was_wanted(user):
    page = user.open("/jobs")
    page.keyboard.press("?")
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_url("/sign-in")
    user.open("/projects?query=a").get_by_label("API token").fill("wrong")
    with user.refused("401"):
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("unknown, expired or revoked")
    user.audit_everywhere()
    page.get_by_label("API token").fill(user.token)
    page.keyboard.press("Enter")
    expect(page).to_have_url("/projects?query=a")


def test_pages_have_a_strict_policy_and_refuse_other_origins_and_hosts(member):
    policy = member.http.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert member.http.get("/", headers={"Host": "rebound.invalid"}).status_code == 403
    for path in ("/sign-out", "/preferences", "/sign-in"):
        assert member.http.post(path, headers={"Origin": "https://other.invalid"}).status_code == 403
    for elsewhere in ("//other.invalid", "/\\other.invalid", "https://other.invalid", "/\t/other.invalid"):
        assert member.http.get("/sign-in", params={"next": elsewhere}).headers["location"] == "/"
    stranger = httpx.get(f"{member.server.url}/parts/items", verify=False)
    assert (stranger.status_code, stranger.text) == (303, "")


def test_a_reviewer_reads_but_is_offered_no_change_and_no_personal_result(user, join, shop):
    shared, personal = user.check(shop), user.check(shop, snapshots=[upload(user.http)])
    reviewer = join("rui", "reviewer")
    page = reviewer.open("/")
    expect(page.locator("#inspector")).to_contain_text("A reviewer can read findings, but not decide them.")
    expect(page.locator("[data-key=a], [data-action=new-item], [data-action=delete-all]")).to_have_count(0)
    expect(reviewer.open(f"/jobs/{shared}").get_by_role("button", name="Rerun")).to_have_count(0)
    expect(reviewer.open(f"/jobs/{personal}").locator("main")).to_contain_text("only they can see its result")
    with reviewer.refused("403", "404"):
        expect(reviewer.open("/jobs/new").get_by_role("heading", level=1)).to_have_text("Your role does not allow that")
        expect(reviewer.open(f"/?job={personal}").get_by_role("heading", level=1)).to_have_text("That is not here")
    reviewer.audit()


def test_a_wrong_address_gets_a_page(member):
    for path, status in {"/jobs/none": 404, "/projects/none": 404, "/?verdict=x": 422, "/jobs/compare": 422}.items():
        answer = member.http.get(path)
        assert (answer.status_code, "Go to the Inbox" in answer.text) == (status, True)


def test_an_address_with_no_route_is_a_page_for_a_browser_and_a_problem_for_a_program(member):
    browser = {"Accept": "text/html,*/*;q=0.8"}
    for path, status in {"/nothing": 404, "/jobs/a/b": 404, "/static/none.css": 404, "/sign-out": 405}.items():
        stranger = httpx.get(f"{member.server.url}{path}", headers=browser, verify=False)
        for answer in (member.http.get(path, headers=browser), stranger):
            assert (answer.status_code, "Go to the Inbox" in answer.text) == (status, True)
        assert member.http.get(path).json()["status"] == status
    assert member.http.get("/v1/nothing", headers=browser).json()["code"] == "not_found"


def test_the_language_follows_the_browser_until_one_is_chosen(join, shop):
    user = join(locale="pt-BR")
    user.check(shop)
    page = user.open("/")
    expect(page.get_by_role("heading", level=1)).to_have_text("Entrada")
    user.audit_everywhere()
    page.keyboard.press("d")
    expect(page.locator("#notices")).to_contain_text("Dispensado: ainda vale.")
    page.keyboard.press("m")
    page.get_by_role("button", name="Novo", exact=True).click()
    page.keyboard.type("  ")
    with user.refused("422"):
        page.keyboard.press("Control+Enter")
        expect(page.locator("#new-item .problem")).to_contain_text("Algo que você informou está em branco")
    user.open("/").get_by_role("button", name="Configurações").click()
    user.audit_everywhere()
    page.get_by_label("Idioma").select_option("en")
    page.get_by_label("Tema").select_option("dark")
    page.get_by_label("Usar atalhos").uncheck()
    page.get_by_role("button", name="Salvar").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Inbox")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    user.settle()
    page.keyboard.press("m")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to content")).to_be_focused()
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")
