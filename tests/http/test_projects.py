import socket
from dataclasses import replace

import pytest

from service.jobs import pinning
from service.projects import registry, remotes
from service.projects.registry import add_project
from stilltrue.errors import StilltrueError
from store.projects import claim_due_refresh
from store.recheck import record_tips
from tests.support.api import job_body, ok, refusal, submit
from tests.support.jobs import complete_job
from tests.support.repos import Repo
from worker.access import Access
from worker.remotes import list_remote


@pytest.fixture
def allowing(http_as, context):
    return http_as(replace(context, settings=replace(context.settings, allow_local_remotes=True)))


def register(http, url, **fields):
    return ok(http.post("/v1/projects", json={"url": url, **fields}), 201)["projectId"]


def revisions(http, job):
    return [each["revision"] for each in ok(http.get(f"/v1/jobs/{job['jobId']}/projects"))["projects"]]


def repo_with(path, remote=None):
    repo = Repo(path)
    repo.commit({"a.py": ""})
    if remote:
        repo.git("remote", "add", "origin", remote)
    return repo


def test_worktrees_and_clones_are_one_project_but_forks_and_namesakes_are_not(context, tmp_path):
    def id_of(path):
        return add_project(context, path).project_id

    first = repo_with(tmp_path / "a/shop", "https://me:secret@example.invalid/acme/shop.git")
    clone = repo_with(tmp_path / "b/shop", "git@EXAMPLE.invalid:acme/shop")
    fork = repo_with(tmp_path / "c/shop", "https://example.invalid/me/shop")
    alone, namesake = repo_with(tmp_path / "d/shop"), repo_with(tmp_path / "e/shop")
    alone.git("worktree", "add", str(tmp_path / "linked"))

    assert id_of(first.path) == id_of(clone.path)
    assert id_of(alone.path) == id_of(tmp_path / "linked")
    assert len({id_of(each.path) for each in (first, fork, alone, namesake)}) == 4
    listed = registry.list_projects(context).model_dump_json()
    assert "example.invalid/acme/shop" in listed
    assert "secret" not in listed
    assert str(tmp_path) not in listed


def test_a_first_push_keeps_the_project_and_another_clone_in_its_place_does_not(context, sample_repo):
    before = add_project(context, sample_repo.path)
    sample_repo.git("remote", "add", "origin", "https://example.invalid/acme/shop")
    pushed = add_project(context, sample_repo.path)
    assert (pushed.project_id, pushed.repository_identity) == (before.project_id, "example.invalid/acme/shop")
    sample_repo.git("remote", "set-url", "origin", "https://example.invalid/acme/other")
    assert add_project(context, sample_repo.path).project_id != before.project_id
    assert registry.git_dirs_of(context, before.project_id) == []


def test_a_commit_is_found_in_whichever_clone_has_it(http, context, tmp_path):
    clones = [repo_with(tmp_path / name, "https://example.invalid/acme/shop") for name in "ab"]
    commit = clones[0].commit({"only_here.py": ""})
    project_id, _ = (add_project(context, clone.path).project_id for clone in clones)
    assert revisions(http, submit(http, project_id, project={"revision": commit})) == [commit]


def test_a_folder_without_a_repository_or_a_commit_is_refused(sqlite_context, tmp_path):
    for path, code in [(tmp_path, "not_a_repository"), (Repo(tmp_path / "empty").path, "no_commits")]:
        with pytest.raises(StilltrueError) as refused:
            add_project(sqlite_context, path)
        assert refused.value.code == code


def test_no_request_names_a_path_or_stores_a_credential(http, sample_repo):
    cases = {
        str(sample_repo.path): "invalid_url",
        "../shop": "invalid_url",
        "ext::true": "invalid_url",
        sample_repo.path.as_uri(): "path_not_allowed",
        f"FILE://localhost{sample_repo.path}": "path_not_allowed",
        "https://me:hunter2@example.invalid/a/b": "credentials_in_url",
    }
    for url, code in cases.items():
        response = http.post("/v1/projects", json={"url": url})
        assert refusal(response) == (422, code), url
        assert "hunter2" not in response.text


def test_many_projects_are_registered_all_or_none_and_listed(allowing, tmp_path):
    named = [{"url": repo_with(tmp_path / name).path.as_uri()} for name in ("c", "a_b", "axb")]
    assert refusal(allowing.post("/v1/projects/batch", json={"projects": [*named, {"url": "nonsense"}]}))[0] == 422
    assert ok(allowing.get("/v1/projects"))["items"] == []
    added = ok(allowing.post("/v1/projects/batch", json={"projects": named}), 201)["items"]
    assert [project["name"] for project in added] == ["c", "a_b", "axb"]
    assert register(allowing, named[0]["url"]) == added[0]["projectId"]
    first = ok(allowing.get("/v1/projects?limit=2"))
    second = ok(allowing.get("/v1/projects", params={"cursor": first["nextCursor"]}))
    assert first["items"] + second["items"] == [added[1], added[2], added[0]]
    assert ok(allowing.get("/v1/projects?query=/A_B"))["items"] == [added[1]]


def test_a_remote_is_pinned_as_it_is_now_or_else_as_it_was_last_seen(allowing, sample_repo, tmp_path):
    registered = sample_repo.git("rev-parse", "HEAD")
    sample_repo.git("tag", "--annotate", "--message=v1", "v1")
    project_id = register(allowing, sample_repo.path.as_uri())
    pushed = sample_repo.commit({"later.py": ""})
    named = [{"projectId": project_id, "revision": revision} for revision in ("main", "v1")]
    assert revisions(allowing, submit(allowing, project_id, projects=named)) == [pushed, registered]
    absent = job_body(project_id, project={"revision": "absent"})
    assert refusal(allowing.post("/v1/jobs", json=absent)) == (422, "unknown_revision")
    sample_repo.path.rename(tmp_path / "away")
    assert revisions(allowing, submit(allowing, project_id)) == [pushed]
    assert ok(allowing.get(f"/v1/projects/{project_id}/branches"))["branches"] == {"main": pushed}


def test_many_remotes_are_pinned_as_they_are_now_while_there_is_time_to_ask(allowing, tmp_path, monkeypatch):
    monkeypatch.setattr(remotes, "_AT_ONCE", 1)
    monkeypatch.setattr(pinning, "_REMOTE_SECONDS", 60)
    repos = [repo_with(tmp_path / name) for name in "abc"]
    named = [{"projectId": register(allowing, repo.path.as_uri())} for repo in repos]
    pushed = [repo.commit({"later.py": ""}) for repo in repos]
    assert revisions(allowing, submit(allowing, None, projects=named)) == pushed
    monkeypatch.setattr(pinning, "_REMOTE_SECONDS", 0)
    repos[0].commit({"too_late.py": ""})
    assert revisions(allowing, submit(allowing, None, projects=named)) == pushed


def test_a_remote_that_never_answers_fails_alone(http, sample_project, monkeypatch):
    monkeypatch.setattr(pinning, "_REMOTE_SECONDS", 0.2)
    monkeypatch.setattr(registry, "_REGISTRATION_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        project_id = register(http, f"git://127.0.0.1:{silent.getsockname()[1]}/shop")
        job = submit(http, None, projects=[{"projectId": project_id}, {"projectId": sample_project}])
    assert (job["state"], job["progress"]["completedProjects"]) == ("queued", 1)
    assert [(each["projectId"], each["retryable"]) for each in job["failures"]] == [(project_id, True)]


def test_a_moved_branch_is_checked_again_once_and_one_at_a_time(allowing, context, database, sample_repo):
    url = sample_repo.path.as_uri()
    project_id = register(allowing, url, recheck=["CLAUDE.md"])
    assert claim_due_refresh(database, 600) == [("default", project_id, url)]
    assert claim_due_refresh(database, 600) == []

    def refresh():
        return record_tips(database, "default", project_id, list_remote(Access.of(context.settings), url, 60))

    assert refresh()
    moved = sample_repo.commit({"later.py": ""})
    assert refresh() is None
    complete_job(context)
    project = ok(allowing.get(f"/v1/jobs/{refresh()}/input"))["projects"][0]
    assert (project["revision"], project["notes"]) == (moved, ["CLAUDE.md"])
    complete_job(context)
    assert refresh() is None


def test_a_removed_project_is_no_longer_followed_but_keeps_its_jobs(allowing, context, database, sample_repo):
    url = sample_repo.path.as_uri()
    project_id = register(allowing, url, recheck=["CLAUDE.md"])
    job = submit(allowing, project_id)
    ok(allowing.delete(f"/v1/projects/{project_id}"), 204)
    assert claim_due_refresh(database, 600) == []
    assert record_tips(database, "default", project_id, list_remote(Access.of(context.settings), url, 60)) is None
    assert refusal(allowing.post("/v1/jobs", json=job_body(project_id))) == (404, "unknown_project")
    assert ok(allowing.get("/v1/jobs"))["items"] == [job]
    assert register(allowing, url) == project_id
