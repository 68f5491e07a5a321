import hashlib
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support import hanging
from tests.support.api import follow, ok, submit, upload
from tests.support.repos import Repo
from tests.support.servers import Server

# As an event of the job does.
REDRAW = """() => void import(document.querySelector("[type=module]").src.replace("main.js", "dom.js"))
  .then((dom) => dom.refresh()).catch(() => {})"""


@pytest.fixture
def hung(tmp_path):
    """While this folder exists, the `stuck` project's parser never returns."""
    (tmp_path / "hung").mkdir()
    return tmp_path / "hung"


@pytest.fixture
def watcher(sqlite_context, sign_in, hung):
    settings = {"STILLTRUE_PARSE_SECONDS": 600, "STILLTRUE_LEASE_SECONDS": 30, "STILLTRUE_CORES": 2}
    with Server(**settings, **{hanging.MARKERS: hung}) as server:
        user = sign_in(server, sqlite_context)
        yield user
        user.page.close()


def start(user, *repos, kind="check"):
    projects = [{"projectId": user.add_project(repo), "notes": ["CLAUDE.md"] * (kind == "check")} for repo in repos]
    return ok(user.http.post("/v1/jobs", json={"kind": kind, "projects": projects}))["jobId"]


def holding_in(user, job_id):
    artifact_id = ok(user.http.get(f"/v1/jobs/{job_id}"))["result"]["artifactId"]
    return ok(user.http.get(f"/v1/artifacts/{artifact_id}/findings?verdict=holds"))["total"]


def state(page):
    return page.locator(".page-head .badge")


def test_a_job_takes_exactly_the_chosen_projects_revisions_and_snapshots(user, shop, tmp_path):
    other = Repo(tmp_path / "other")
    other.commit({"a.py": ""})
    project_id, _ = user.add_project(shop), user.add_project(other)
    upload(user.http, "See `app/cfg.py`.", name="chosen.md")
    upload(user.http, "Not this.", name="left.md")
    page = user.open("/jobs")
    user.audit()
    page.get_by_role("link", name="New check").click()
    submit = page.get_by_role("button", name="Start the check")
    submit.click()
    expect(page.locator("main .problem")).to_have_text("Choose at least one project.")
    page.get_by_role("checkbox", name="shop").check()
    page.get_by_label("Revision of shop").fill("no-such-branch")
    expect(page.locator("datalist option")).to_have_text(["HEAD", "main"])
    with user.refused("422"):
        submit.click()
        expect(page.locator("main .problem")).to_contain_text("no-such-branch")
    page.get_by_label("Revision of shop").fill("main~3")
    page.get_by_role("checkbox", name="Notes committed").uncheck()
    page.get_by_role("checkbox", name="chosen.md").check()
    page.get_by_label("Project that chosen.md is about").select_option(project_id)
    file = {"name": "new.md", "mimeType": "text/markdown", "buffer": b"\xef\xbb\xbfUse `load_cfg`.\r\n"}
    page.get_by_label("Upload notes").set_input_files(file)
    user.audit_everywhere()
    submit.click()
    expect(state(page)).to_have_text("Succeeded")
    pinned = ok(user.http.get(f"/v1/jobs/{page.url.rpartition('/')[2]}/input"))
    assert [(each["revision"], each["notes"]) for each in pinned["projects"]] == [(shop.git("rev-parse", "main~3"), [])]
    bindings = {each["name"]: each.get("projectIds") for each in pinned["snapshots"]}
    assert bindings == {"chosen.md": [project_id], "new.md": None}


def test_progress_resumes_after_a_reload_and_a_restart_and_a_job_can_be_cancelled(watcher, hung, shop, tmp_path):
    requests, stuck = watcher.record_requests(), Repo(tmp_path / "stuck")
    stuck.commit({"hang.py": hanging.SLEEPS})
    page = watcher.open(f"/jobs/{start(watcher, stuck, kind='symbols')}")
    expect(state(page)).to_have_text("Running")
    page.get_by_role("button", name="Cancel job").hover()
    page.mouse.down()
    with page.expect_response(page.url) as redrawn:
        page.evaluate(REDRAW)
    redrawn.value.finished()
    page.evaluate("new Promise(requestAnimationFrame)")
    page.mouse.up()
    expect(state(page)).to_have_text("Cancelled")
    expect(page.locator("#job-status")).to_contain_text("Cancelled")
    expect(page.get_by_role("button", name="Download")).to_have_count(0)

    watcher.open(f"/jobs/{start(watcher, shop, stuck, kind='symbols')}")
    expect(page.locator("tbody .badge")).to_have_text(["Succeeded", "Running"])
    page.reload()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "1")
    watcher.audit_everywhere()
    assert int(re.findall(r"/events\?after=(\d+)", " ".join(requests))[-1]) > 1
    with watcher.refused("net::"):
        watcher.server.stop()
        expect(page.locator("#reconnecting")).to_be_visible()
        shutil.rmtree(hung)
        watcher.server.start()
        expect(state(page)).to_have_text("Succeeded")
    expect(page.locator("#reconnecting")).to_be_hidden()


def test_a_finished_job_shows_its_findings_and_gives_the_artifact_of_its_digest(user, shop):
    job_id = user.check(shop)
    page = user.open(f"/jobs/{job_id}")
    holding = holding_in(user, job_id)
    expect(page.locator(".figure")).to_contain_text(f"still true: {holding} of {holding + 3} claims")
    user.audit_everywhere()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the artifact").click()
    expect(page.locator(".artifact code")).to_have_text(hashlib.sha256(download.value.path().read_bytes()).hexdigest())
    page.get_by_role("link", name="Gone").click()
    expect(page.locator("#findings tbody tr > :first-child > code")).to_have_text(["app/coupons.py"])
    page.get_by_role("button", name="Rerun", exact=True).click()
    expect(page).not_to_have_url(re.compile(job_id))
    expect(state(page)).to_have_text("Succeeded")


def test_failures_and_coverage_are_named_and_what_failed_can_be_rerun(user, shop, tmp_path):
    shop.commit({"src/main.nim": "const answer = 42;\n"})
    large = Repo(tmp_path / "large")
    large.commit({"CLAUDE.md": "See `a.py`.", "a.py": ""})
    projects = [{"projectId": user.add_project(repo), "notes": ["CLAUDE.md"]} for repo in (shop, large)]
    tree = large.git("rev-parse", "HEAD^{tree}")
    place = large.git_dir / "objects" / tree[:2] / tree[2:]
    aside = place.rename(tmp_path / "aside")
    job_id = ok(user.http.post("/v1/jobs", json={"projects": projects}))["jobId"]
    assert follow(user.http, job_id)[-1]["state"] == "partial"
    page = user.open(f"/jobs/{job_id}")
    failure = ok(user.http.get(f"/v1/jobs/{job_id}"))["failures"][0]
    expect(page.locator(".callout li")).to_contain_text(failure["message"])
    expect(page.get_by_text("Not parsed:")).to_contain_text(".nim (1)")
    user.audit()
    aside.rename(place)
    page.get_by_role("button", name="Rerun what failed").click()
    expect(state(page)).to_have_text("Succeeded")


def test_two_runs_are_compared(user, shop):
    before, after = user.check(shop, "main~2"), user.check(shop)
    page = user.open("/jobs")
    page.get_by_label(f"Compare {after}").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("main .problem")).to_contain_text("Tick two")
    page.get_by_label(f"Compare {before}").check()
    user.audit_everywhere()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".tallies dd")).to_have_text(["2", "0", "0", "0", "1"])
    expect(page.locator("tbody .main small").first).to_contain_text("shop · CLAUDE.md")
    expect(page.locator("tbody .badge")).to_have_text(["Holds", "Changed", "Holds", "Gone"])
    user.audit_everywhere()


def test_a_project_charts_its_share_of_true_claims_and_lists_its_items(user, shop):
    page = user.open("/projects")
    page.get_by_role("button", name="Add a project").click()
    page.get_by_label("Git URL").fill("not a URL")
    with user.refused("422"):
        page.keyboard.press("Enter")
        expect(page.locator("#add-project .problem")).to_contain_text("not a git URL")
    user.audit()
    shop.git("checkout", "--quiet", "--detach", "main~3")
    shop.git("branch", "latest", "main")
    shop.git("checkout", "--quiet", "-B", "main")
    user.check(shop)
    shop.git("merge", "--quiet", "latest")
    job_id = user.check(shop)
    user.check(shop, "main~1")
    upload_only = submit(user.http, user.add_project(shop), snapshots=[upload(user.http, "See `app/cart.py`.")])
    follow(user.http, upload_only["jobId"])
    item = {"text": "Totals come from `total_cents`.", "owner": "project", "projectId": user.add_project(shop)}
    ok(user.http.post("/v1/items", json=item))
    user.open("/projects")
    holding = holding_in(user, job_id)
    expect(page.get_by_role("img", name=f"oldest run first: 100%, {100 * holding // (holding + 3)}%")).to_be_visible()
    expect(page.locator(".tile")).to_contain_text("1 accepted item")
    user.audit_everywhere()
    page.get_by_role("link", name="shop").click()
    expect(page.locator("#project-items .item")).to_contain_text("Totals come from total_cents")
    user.audit_everywhere()
    page.get_by_role("button", name="Delete: Totals").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    expect(page.locator("#project-items .item")).to_have_count(0)
    expect(page.get_by_text("not in the chart")).to_have_count(2)
    page.get_by_role("button", name="Remove the project").click()
    page.locator("#confirm").get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No projects yet")).to_be_visible()


def test_a_check_of_no_notes_is_not_called_a_success(user, tmp_path):
    bare = Repo(tmp_path / "bare")
    bare.commit({"a.py": ""})
    page = user.open(f"/jobs/{user.check(bare)}")
    expect(state(page)).to_have_text("Nothing checked")
    expect(page.locator(".figure")).to_contain_text("No note was found")
    expect(user.open("/jobs").locator("tbody .badge")).to_have_text("Nothing checked")
    expect(user.open("/").get_by_role("heading", name="Nothing was checked")).to_be_visible()


def test_a_jobs_page_says_which_findings_its_project_sets_aside(user, shop):
    note = (shop.path / "CLAUDE.md").read_text()
    shop.commit({"CLAUDE.md": note.replace("coupons.py`.", "coupons.py`. <!-- stilltrue: ignore -->")})
    job_id = start(user, shop)
    follow(user.http, job_id)
    user.open(f"/jobs/{job_id}")
    expect(user.page.locator("#findings tr", has_text="Dismissed by the project")).to_contain_text("app/coupons.py")
