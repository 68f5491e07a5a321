"""An operator checks a fleet's projects from the command line, and a reviewer looks into the runs."""

import json

import pytest

from tests.support.cli import stilltrue, stilltrue_json
from tests.support.fleet import Fleet
from tests.support.repos import Repo


@pytest.fixture
def fleet(tmp_path, postgres_url):
    with Fleet(tmp_path / "fleet", postgres_url) as fleet:
        yield fleet


def test_workers_run_an_operators_check_and_a_reviewer_can_follow_it_up(fleet, shop, tmp_path, monkeypatch):
    billing = Repo(tmp_path / "billing")
    billing.commit({"tax.py": "def add_tax(): pass\n", "CLAUDE.md": "Call `add_tax()`.\n"})
    billing.commit({"tax.py": ""})
    fleet.register(shop)
    fleet.register(billing)
    billing.path.rename(tmp_path / "away")
    worker = fleet.add_worker()
    with monkeypatch.context() as operator:
        for name, value in fleet.settings.items():
            operator.setenv(name, value)
        stilltrue("check", "--all", status=1)
        (tmp_path / "away").rename(billing.path)
        first = stilltrue_json("job", "list")["items"][0]["jobId"]
        stilltrue("job", "rerun", first, "--failed", status=1)
        stilltrue("user", "add", "ana", "--role", "reviewer", status=0)
        token = stilltrue("token", "add", "ana", status=0).stdout.strip()

    remote = ["--server", fleet.api.url]
    assert "STILLTRUE_TOKEN" in stilltrue("job", "list", *remote, status=2).stderr
    monkeypatch.setenv("STILLTRUE_TOKEN", token)
    monkeypatch.chdir(tmp_path)
    after, before = stilltrue_json("job", "list", "--project", "billing", *remote)["items"]
    assert {entry["jobId"] for entry in worker.entries("task_finished")} == {first, after["jobId"]}
    assert "[unknown_project]" in stilltrue("job", "list", "--project", "bill", *remote, status=2).stderr
    assert "billing: The remote is missing" in stilltrue("job", "show", first, *remote).stdout
    assert "(billing failed)" in stilltrue("job", "watch", first, *remote, status=3).stdout
    assert "holds" in stilltrue("job", "download", first, "--format", "text", "--verbose", *remote).stdout
    for name, job in (("before.json", before), ("after.json", after)):
        stilltrue("job", "download", job["jobId"], "-o", name, *remote, status=0)
    assert "add_tax(): project failed → gone" in stilltrue("diff", "before.json", "after.json", status=1).stdout
    assert "1 record of billing@" in stilltrue("verify", "after.json", shop.path, status=3).stdout
    verified = stilltrue("verify", "after.json", shop.path, billing.path, "--format", "json", status=0)
    assert json.loads(verified.stdout)["digest"] == after["result"]["digest"]
