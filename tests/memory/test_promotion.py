import subprocess

import pytest

from service.projects.registry import add_project
from tests.support.api import ok, refusal
from tests.support.cli import stilltrue, stilltrue_json
from tests.support.databases import context_of

TEXT = "Settings are read by `load_cfg` in `app/cfg.py`."


@pytest.fixture
def context(sqlite_context):
    return sqlite_context


def promote(http, text=TEXT, item=None, **request):
    item_id = ok(http.post("/v1/items", json={"text": text, **(item or {})}))["itemId"]
    return http.post(f"/v1/items/{item_id}/promote", json={"form": "agents", **request})


def apply(repo, patch):
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch.encode(), cwd=repo.path, check=True)


@pytest.mark.parametrize("content", ["# Agents\n", "\ufeff# Agents\r\n\r\nNo newline", "\ufeff", ""])
def test_the_patch_applies_to_the_projects_own_file(http, repo, project, content):
    repo.commit({"AGENTS.md": "An older text\n"})
    repo.write({"AGENTS.md": content})
    promotion = ok(promote(http, item={"projectId": project}))
    apply(repo, promotion["patch"])
    written = (repo.path / "AGENTS.md").read_bytes().decode()
    assert written == promotion["content"] and written.startswith(content) and TEXT in written
    assert promotion["truth"]["verdict"] == "holds"


def test_the_patch_is_for_the_file_that_a_link_leads_to(context, http, http_as, repo, project):
    (repo.path / "AGENTS.md").symlink_to("CLAUDE.md")
    repo.commit({"CLAUDE.md": "# Notes\n"})
    item = stilltrue_json("item", "add", TEXT)["itemId"]
    patches = [ok(promote(each, projectId=project))["patch"] for each in (http, http_as(context_of(context, "ana")))]
    assert patches == [stilltrue("item", "promote", item, "--as", "agents", cwd=repo.path).stdout] * 2
    apply(repo, patches[0])
    assert TEXT in (repo.path / "CLAUDE.md").read_text()


def test_a_project_known_by_url_is_read_and_checked_at_its_head(context, http, repo, rename_loader):
    repo.commit({"AGENTS.md": "\ufeff# Agents\n"})
    project = add_project(context, repo.path.as_uri()).project_id
    apply(repo, ok(promote(http, projectId=project))["patch"])
    rename_loader()
    assert refusal(promote(http, projectId=project)) == (409, "item_stale")


def test_another_user_is_not_shown_the_work_tree(context, http_as, repo, project):
    repo.commit({"AGENTS.md": "Committed\n"})
    repo.write({"AGENTS.md": "Private\n"})
    assert ok(promote(http_as(context_of(context, "ana")), projectId=project))["content"].startswith("Committed")


def test_false_text_is_refused_though_no_job_has_checked_it(http, repo, project, rename_loader):
    rename_loader()
    for answer in (
        promote(http, item={"projectId": project}),
        promote(http, projectId=project, form="adr"),
        promote(http, "Settings are cached.", projectId=project, title="Always call `load_cfg`"),
    ):
        assert refusal(answer) == (409, "item_stale") and "read_config" in answer.json()["detail"]
    item = stilltrue_json("item", "add", TEXT)["itemId"]
    refused = stilltrue("item", "promote", item, "--as", "wiki", cwd=repo.path, status=2)
    assert "[item_stale]" in refused.stderr and refused.stdout == ""


def test_a_file_that_is_not_utf8_is_named(http, repo, project):
    repo.write({"AGENTS.md": "# Agents\n".encode("utf-16")})
    assert refusal(promote(http, projectId=project)) == (422, "not_utf8")
