"""A project's own files set findings aside wherever they are shown, with or without a clone at hand."""

import json
import re
import shutil

import pytest

from tests.support.cli import stilltrue, stilltrue_json
from tests.support.repos import Repo

NAMES = ("settled", "commented", "postponed", "fresh")


@pytest.fixture
def remote(tmp_path, monkeypatch):
    """Four stale claims: one dismissed in the settings, one by a comment, one in the baseline, and a new one."""
    repo = Repo(tmp_path / "shop")
    note = "".join(f"- The {name} part is in `app/{name}.py`.\n" for name in NAMES)
    repo.commit({f"app/{name}.py": f"{name} = 1\n" for name in (*NAMES, "main")} | {"CLAUDE.md": note})
    repo.commit({f"app/{name}.py": None for name in NAMES[:3]})
    with monkeypatch.context() as author:
        author.setenv("STILLTRUE_HOME", str(tmp_path / "authors-home"))
        first = re.search(r"settled.py +\[(\w+)\]", stilltrue("check", repo.path).stdout)[1]
        repo.write({".stilltrue.toml": stilltrue("dismiss", first, repo.path, status=0).stdout})
        repo.write({"CLAUDE.md": note.replace("commented.py`.", "commented.py`. <!-- stilltrue: ignore -->")})
        repo.commit({".stilltrue-baseline.json": stilltrue("baseline", repo.path, status=0).stdout})
    repo.commit({"app/fresh.py": None})
    monkeypatch.chdir(tmp_path.parent)
    return repo


@pytest.fixture(params=["here", "on a server"])
def where(request, remote, start_server, monkeypatch):
    """The options that reach a store which knows the project only by its URL."""
    options = []
    if request.param == "on a server":
        server = start_server(STILLTRUE_ALLOW_LOCAL_REMOTES="1")
        monkeypatch.setenv("STILLTRUE_TOKEN", server.token)
        options = ["--server", server.url]
    stilltrue("project", "add", remote.path.as_uri(), *options, status=0)
    return options


def latest_job(*where):
    return stilltrue_json("job", "list", *where)["items"][0]["jobId"]


def test_a_jobs_reports_and_recall_leave_out_what_its_project_sets_aside(where):
    assert len(stilltrue_json("check", "shop", *where, status=1)["findings"]) == 4
    job = latest_job(*where)

    assert "1 stale, 2 dismissed, 1 in the baseline" in stilltrue("job", "rerun", job, *where, status=1).stdout
    sarif = json.loads(stilltrue("job", "download", job, "--format", "sarif", *where, status=0).stdout)
    assert len(sarif["runs"][0]["results"]) == 1
    hits = stilltrue_json("recall", "part", *where)["hits"]
    assert sorted(hit["line"] for hit in hits if hit["truth"]["verdict"] == "gone") == [3, 4]
    assert [card["entry"]["line"] for card in stilltrue_json("inbox", "list", *where)["cards"]] == [3, 4]


def test_a_check_by_url_goes_by_the_projects_settings_and_baseline(remote, where, tmp_path):
    assert "1 stale, 2 dismissed, 1 in the baseline" in stilltrue("check", "shop", *where, status=1).stdout
    (tmp_path / "empty").write_text('{"version": 1, "findings": []}')
    assert "2 stale, 2 dismissed" in stilltrue("check", "shop", "--baseline", tmp_path / "empty", *where).stdout
    remote.commit({".stilltrue.toml": 'notes = ["!CLAUDE.md", "docs/*.md"]', "docs/a.md": "See `app/main.py`.\n"})
    findings = stilltrue_json("check", "shop", *where, status=0)["findings"]
    assert [each["claim"]["note"] for each in findings] == ["docs/a.md"]


def test_a_job_goes_by_the_files_as_it_checked_them(remote):
    remote.write({".stilltrue.toml": None})
    stilltrue("check", remote.path, status=1)
    remote.git("checkout", ".")
    assert "2 stale, 1 dismissed" in stilltrue("job", "download", latest_job(), "--format", "text").stdout


def test_files_that_are_broken_or_out_of_reach_are_named_and_hide_nothing(remote, home):
    remote.commit({".stilltrue.toml": "oops"})
    stilltrue("project", "add", remote.path.as_uri(), status=0)
    stilltrue("check", "shop", status=1)
    download = ("job", "download", latest_job(), "--format", "text")

    done = stilltrue(*download, status=0)
    assert "2 stale, 1 dismissed, 1 in the baseline" in done.stdout and "shop: .stilltrue.toml" in done.stderr
    for folder in (remote.path, home / "stilltrue/mirrors"):
        shutil.rmtree(folder)
    done = stilltrue(*download, status=0)
    assert "4 stale" in done.stdout and "shop: The remote is missing" in done.stderr
