"""What memory says of code that has changed since the last check, and of other projects."""

import pytest

from service.checks.running import Check, run_check
from service.items import editing
from service.recall.journal import learn, why
from service.recall.ranking import recall
from service.recall.stale import list_stale_memory
from service.seam.local import LocalService
from stilltrue.memory import ItemListing, NewItem
from stilltrue.recall import NewDecision, RecallRequest, WhyRequest
from tests.memory.conftest import CONFIG
from tests.support.api import ok
from tests.support.cli import stilltrue, stilltrue_json
from tests.support.databases import context_of
from tests.support.repos import Repo

TEXT = "Settings are read by `load_cfg` in `app/cfg.py`."
DECISION = {"question": "Do settings come from `absent.py`?", "chosen": "Call `load_cfg`.", "reasoning": "It caches."}
LEARN = [part for name, text in DECISION.items() for part in (f"--{name}", text)]


@pytest.fixture
def check(context, repo):
    return lambda: run_check(LocalService(context), Check(projects=[str(repo.path)]))


def verdicts(http):
    hits = ok(http.post("/v1/recall", json={"query": "settings"}))["hits"]
    return {hit["kind"]: hit["truth"]["verdict"] for hit in hits}


def test_a_check_decides_decisions_and_lists_stale_memory(context, project, check, rename_loader, http, http_as):
    decision = learn(context, NewDecision(**DECISION, alternatives=["`load_ini`"], project_id=project))
    item = editing.add_item(context, NewItem(text=TEXT, owner="project", project_id=project))
    editing.add_item(context, NewItem(text="`MAX_RETRIES` is 3 in `app/cfg.py`.", project_id=project))
    check()
    assert verdicts(http) == {"item": "holds", "decision": "holds"}
    assert list_stale_memory(context, project).hits == []
    rename_loader()
    check()
    (found,) = ok(http.post("/v1/why", json={"task": "settings"}))["decisions"]
    assert (found["truth"]["verdict"], found["truth"]["claims"][0]["now"]) == ("renamed", "read_config")
    stale = ok(http.get("/v1/memory/stale", params={"projectId": project}))
    assert ([hit["id"] for hit in stale["hits"]], stale["total"]) == ([item.item_id, decision.decision_id], 2)
    assert [each["itemId"] for each in ok(http.get("/v1/items?stale=true"))["items"]] == [item.item_id]
    assert [hit.id for hit in list_stale_memory(context_of(context, "ana")).hits] == [item.item_id]
    assert list_stale_memory(context, "another").total == 0


def test_holds_lasts_only_while_the_code_that_it_rests_on_does(context, repo, project, check, http):
    repo.commit({"CLAUDE.md": f"- {TEXT}\n", "app/other.py": "A = 1\n"})
    editing.add_item(context, NewItem(text=TEXT, project_id=project))
    check()
    repo.commit({"app/other.py": "A = 2\n"})
    repo.write({"app/other.py": "A = 3\n"})
    assert verdicts(http) == {"item": "holds", "committed": "holds"}
    repo.write({"app/cfg.py": CONFIG.replace("load_cfg", "read_config")})
    assert verdicts(http) == {"item": "unchecked", "committed": "unchecked"}
    repo.commit({})
    assert verdicts(http) == {"item": "unchecked", "committed": "unchecked"}

    here = {hit.kind: hit.truth for hit in recall(context, RecallRequest(query="settings")).hits}
    assert (here["item"].verdict, here["committed"].verdict) == ("renamed", "unchecked")
    assert "changed since" in here["committed"].reason


def test_nothing_holds_in_a_repository_that_is_gone(context, repo, project, check, http):
    editing.add_item(context, NewItem(text=TEXT, project_id=project))
    check()
    repo.path.rename(repo.path.with_name("moved"))
    assert verdicts(http) == {"item": "unchecked"}


def test_why_checks_a_decision_that_no_job_has(context, project, rename_loader):
    learn(context, NewDecision(**DECISION, project_id=project))
    assert why(context, WhyRequest(task="settings")).decisions[0].truth.verdict == "holds"
    rename_loader()
    assert why(context, WhyRequest(task="settings")).decisions[0].truth.verdict == "renamed"


def test_a_verdict_on_uncommitted_edits_is_its_owners_alone(context, repo, project, check, http_as):
    item = editing.add_item(
        context, NewItem(text="`MAX_RETRIES = 3` in settings.", owner="project", project_id=project)
    )
    repo.write({"app/cfg.py": CONFIG.replace("= 3", "= 7654321")})
    check()
    assert len(editing.list_items(context, ItemListing(stale=True)).items) == 1
    ana = http_as(context_of(context, "ana"))
    assert verdicts(ana) == {"item": "unchecked"}
    assert "7654321" not in ana.get(f"/v1/items/{item.item_id}").text + ana.get("/v1/items").text
    assert ok(ana.get("/v1/memory/stale"))["total"] == ok(ana.get("/v1/items/counts?stale=true"))["total"] == 0


def test_a_proposal_comes_with_its_verdicts(http, project, rename_loader):
    rename_loader()
    for name, verdict in (("load_cfg", "renamed"), ("read_config", "holds")):
        proposal = {"text": TEXT.replace("load_cfg", name), "projectId": project}
        assert ok(http.post("/v1/proposals", json=proposal))["truth"]["verdict"] == verdict


def test_a_proposal_is_tied_to_the_repository_here_only_if_it_speaks_of_its_code(repo, rename_loader):
    rename_loader()
    assert "STALE: renamed" in stilltrue("item", "propose", TEXT, cwd=repo.path).stdout
    assert "projectId" not in stilltrue_json("item", "propose", "The user prefers tea.", cwd=repo.path)


def test_inside_a_repository_memory_keeps_to_it(repo, rename_loader, tmp_path, home):
    other = Repo(tmp_path / "other")
    other.commit({"README": ""})

    def found(folder, *options):
        hits = stilltrue_json("recall", "settings", *options, cwd=folder)["hits"]
        assert len(stilltrue_json("why", "settings", *options, cwd=folder)["decisions"]) == len(hits)
        return len(hits)

    stilltrue("learn", *LEARN, cwd=repo.path / "app", status=0)
    stilltrue("learn", *LEARN, "--all", "--idempotency-key", "k", cwd=repo.path, status=0)
    stilltrue("learn", *LEARN, "--idempotency-key", "k", cwd=repo.path, status=0)
    assert [found(repo.path), found(other.path), found(other.path, "--all"), found(home)] == [2, 1, 2, 2]
    assert [each["name"] for each in stilltrue_json("project", "list")["items"]] == ["shop"]
    rename_loader()
    said = stilltrue("why", "settings", cwd=repo.path).stdout
    assert "[STALE: renamed" in said and "read_config" in said


def test_check_and_the_hook_name_stale_items_and_decisions(repo, rename_loader, start_server, monkeypatch):
    monkeypatch.chdir(repo.path)
    repo.git("remote", "add", "origin", "https://example.invalid/acme/shop")
    repo.commit({"AGENTS.md": "- The configuration is in `app/cfg.py`.\n"})
    ids = stilltrue_json("item", "add", TEXT, "--project", ".")["itemId"], stilltrue_json("learn", *LEARN)["decisionId"]
    assert stilltrue("hook").stdout == ""
    rename_loader()
    server = start_server()
    monkeypatch.setenv("STILLTRUE_TOKEN", server.token)
    for command in (["check"], ["check"], ["hook"], ["check", "--server", server.url]):
        said = stilltrue(*command, status=0).stdout
        assert all(part in said for part in (*ids, "read_config")), command
    assert ids[0] not in stilltrue("check", "--format", "json").stdout + stilltrue("check", "--since", "HEAD").stdout
