"""The merging task, on a worker that has analysed none of the job's projects."""

import json
from dataclasses import replace

import pytest

from service.jobs.artifacts import open_artifact
from service.jobs.excerpts import read_source
from service.jobs.lifecycle import get_job
from service.jobs.submit import submit_job
from service.projects.registry import add_project
from stilltrue.contract import JobRequest
from store.tasks import claim
from tests.support.repos import Repo
from worker.runner import Attempt
from worker.slots import Slots

CHARGE = "def charge_card(card, amount):\n    fee = amount * card.rate\n    return card.bank.debit(amount + fee)\n"


@pytest.fixture
def remotes(tmp_path):
    shop, payments = Repo(tmp_path / "shop"), Repo(tmp_path / "payments")
    shop.commit({"pay.py": CHARGE, "app.py": "", "CLAUDE.md": "Cards go through `charge_card()`.\n"})
    shop.commit({"pay.py": None})
    payments.commit({"README.md": "Payments\n"})
    payments.commit({"cards.py": CHARGE})
    return shop, payments


def at(context, home):
    return replace(context, settings=replace(context.settings, home=home))


def analyse(context, remotes, home):
    ids = [add_project(context, repo.path.as_uri()).project_id for repo in remotes]
    job = submit_job(context, JobRequest(projects=[{"projectId": each, "notes": ["CLAUDE.md"]} for each in ids]))
    for _ in remotes:
        Attempt(at(context, home).settings, context.database, claim(context.database), Slots(1).take("")).run()
    return job.job_id


def merge(context, job_id, home):
    Attempt(at(context, home).settings, context.database, claim(context.database), Slots(1).take("")).run()
    result = get_job(context, job_id).result
    return result, json.loads(b"".join(open_artifact(context, result.artifact_id).chunks))


def test_a_move_is_followed_and_shown_without_fetching_any_history(sqlite_context, remotes, tmp_path):
    context, first, second, api = sqlite_context, tmp_path / "first", tmp_path / "second", tmp_path / "api"
    result, artifact = merge(context, analyse(context, remotes, first), second)
    (finding,) = artifact["findings"]
    assert (artifact["state"], finding["verdict"], finding["now"]) == ("succeeded", "moved", "cards.py")
    assert merge(context, analyse(context, remotes, first), first)[0].digest == result.digest
    for part in ("evidence", "formerEvidence"):
        assert read_source(at(context, api), result.artifact_id, finding["id"], part=part).match == CHARGE.rstrip()
    assert {(mirror / "shallow").exists() for home in (second, api) for mirror in home.glob("mirrors/*.git")} == {True}


def test_a_remote_that_is_lost_before_the_merge_makes_the_job_partial(sqlite_context, remotes, tmp_path):
    job_id = analyse(sqlite_context, remotes, tmp_path / "first")
    remotes[1].path.rename(tmp_path / "away")
    _, artifact = merge(sqlite_context, job_id, tmp_path / "second")
    assert (artifact["state"], [finding["verdict"] for finding in artifact["findings"]]) == ("partial", ["gone"])
    assert artifact["projects"][1]["coverage"]["skipped"] == [
        {"path": ".", "reason": "not_searched_for_moves", "hides": "project"}
    ]
