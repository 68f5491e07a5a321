"""An analyst starts on a guess at its first task."""

import pytest
from msgspec import json
from msgspec.structs import replace

from local.survey import Survey
from service.checks.rehearsal import rehearse_check
from service.checks.running import Check, run_check
from service.seam.local import LocalService
from store.identities import FIRST_WORKSPACE
from tests.support.checks import note_of, task_for
from tests.support.repos import Repo
from worker import calls
from worker.analysts import AnalystPool
from worker.messages import Analyse, GitLocation, Resources


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"cart.py": "def add_item(): pass\ndef drop_item(): pass\n", "CLAUDE.md": "Call `add_item()`.\n"})
    return repo


@pytest.mark.parametrize("asked", ["`add_item()`", "`drop_item()`"])
def test_the_answer_is_to_what_was_asked_whatever_was_guessed(sqlite_context, repo, asked):
    pool, resources = AnalystPool(), Resources.of(sqlite_context.settings, FIRST_WORKSPACE)
    guess = Analyse(task_for(repo, note_of("`add_item()`")), GitLocation.at(repo.git_dir))
    calls.rehearse(pool, resources, guess)
    with pool.borrow(guess.task.project.project_id) as analyst:
        request = replace(guess, task=task_for(repo, note_of(asked)))
        answers = [calls.call(analyst, resources, request).decode(bytes) for _ in range(2)]
    pool.close_idle()
    assert answers[0] == answers[1]
    assert [each["claim"]["text"] for each in json.decode(answers[0])["result"]["findings"]] == [asked.strip("`")]


@pytest.mark.parametrize("suffix", ["", "@HEAD"])
@pytest.mark.parametrize("named", [False, True])
def test_a_plain_check_is_guessed_right(sqlite_context, repo, monkeypatch, suffix, named):
    (repo.path / "cart.py").write_text("def add_item(): ...\n")
    check = Check(projects=[f"{repo.path}{suffix}"], notes=[str(repo.path / "CLAUDE.md")] if named else [])
    survey, requests = Survey("check", check.notes, {}), []

    def record_and_call(analyst, resources, request, *others):
        requests.append(request)
        return calls.call(analyst, resources, request, *others)

    monkeypatch.setenv("STILLTRUE_HOME", str(sqlite_context.settings.home))
    monkeypatch.setattr("service.checks.rehearsal.rehearse", lambda _pool, _resources, guess: requests.append(guess))
    monkeypatch.setattr("worker.runner.call", record_and_call)
    rehearse_check("check", check.projects, survey)
    run_check(LocalService(sqlite_context), check, survey=survey)
    guess, asked, _merge = requests
    assert guess == asked
