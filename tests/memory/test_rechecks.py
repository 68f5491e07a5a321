"""Items against the real analysis."""

import pytest

from service.admin.erasure import request_erasure
from service.checks.request import Check
from service.checks.running import run_check
from service.inbox.listing import read_inbox
from service.inbox.reviewing import review_card
from service.items import editing
from service.items.promotion import promote_item
from service.projects.registry import remove_project
from service.recall.ranking import recall
from service.seam.local import LocalService
from stilltrue.errors import StilltrueError
from stilltrue.git import find_blobs, read_blobs
from stilltrue.inbox import InboxFilter, Review
from stilltrue.memory import Deletion, ItemEdit, NewItem, PromotionRequest
from stilltrue.recall import RecallRequest
from store.memory.erasure import erase_user
from store.memory.tables import passages
from tests.support.databases import context_of
from tests.support.memory import pass_hours
from worker import item_checks

TEXT = "Settings are read by `load_cfg` in `app/cfg.py`."


@pytest.fixture
def check(context, repo):
    return lambda at="": run_check(LocalService(context), Check(projects=[f"{repo.path}{at}"]))


def verdict(context, item):
    return editing.get_item(context, item.item_id).truth.verdict


def test_an_accepted_item_is_rechecked_after_its_note_is_gone(context, repo, check, rename_loader):
    first = repo.commit({".gitignore": "CLAUDE.local.md\n", "CLAUDE.local.md": f"# Notes\n\n- {TEXT}\n"})
    job_id = check().job.job_id
    (card,) = read_inbox(context, InboxFilter()).cards
    item = review_card(context, job_id, card.card_id, Review(action="accept", owner="project")).item
    assert (item.text, item.truth.verdict) == (TEXT, "holds")
    repo.commit({"CLAUDE.local.md": None})
    renamed = rename_loader()

    outcome = check()
    assert outcome.artifact["findings"] == []
    detail = editing.get_item(context, item.item_id)
    truth = detail.truth
    assert (truth.verdict, truth.revision, truth.job_id) == ("renamed", renamed, outcome.job.job_id)
    assert (truth.claims[0].now, truth.claims[0].since, detail.item_version) == ("read_config", renamed, 1)
    assert ("load_cfg", first) in {(record.get("symbol"), record["revision"]) for record in detail.evidence}
    hits = recall(context, RecallRequest(query="settings")).hits
    assert [hit.truth.verdict for hit in hits if hit.kind == "item"] == ["renamed"]
    with pytest.raises(StilltrueError, match="no longer true"):
        promote_item(context, item.item_id, PromotionRequest(form="adr"))

    check(f"@{first}")
    assert verdict(context, item) == "renamed"
    editing.edit_item(context, item.item_id, ItemEdit(expected_version=1, text=TEXT.replace("load_cfg", "read_config")))
    assert verdict(context, item) == "unchecked"
    check()
    assert verdict(context, item) == "holds"


def test_committed_notes_are_recalled_as_their_latest_check_read_them(context, repo, project, check, rename_loader):
    def recalled(**filters):
        hits = recall(context, RecallRequest(query="settings", **filters)).hits
        return [(hit.source, hit.note, hit.line, hit.truth.verdict) for hit in hits]

    repo.commit({"CLAUDE.md": f"# Notes\n\n- {TEXT}\n", "other.txt": "Nothing.\n"})
    check()
    assert recalled(project_id=project, source="committed") == [("committed", "shop/CLAUDE.md", 3, "holds")]
    assert recall(context_of(context, "ana"), RecallRequest(query="settings")).hits == []
    rename_loader()
    run_check(LocalService(context), Check(projects=[str(repo.path)], notes=[str(repo.path / "other.txt")]))
    assert recalled() == [("committed", "shop/CLAUDE.md", 3, "unchecked")]
    repo.write({"CLAUDE.md": f"- {TEXT}\n"})
    check()
    assert recalled() == [("committed", "shop/CLAUDE.md", 1, "renamed")]
    remove_project(context, project)
    assert recalled() == []


def test_erasure_takes_the_passages_of_committed_notes(context, repo, check):
    repo.write({"CLAUDE.md": f"- {TEXT}\n"})
    check()
    assert len(recall(context, RecallRequest(query="settings")).hits) == 1
    request_erasure(context)
    pass_hours(context, 24)
    erase_user(context.database, context.caller)
    with context.database.read() as connection:
        assert connection.execute(passages.select()).all() == []


def test_uncommitted_edits_change_the_verdict_of_ones_own_items_only(context, repo, project, check):
    new = NewItem(text="`MAX_RETRIES` is 3 in `app/cfg.py`.", owner="project", project_id=project)
    mine, hers = editing.add_item(context, new), editing.add_item(context_of(context, "ana"), new)
    plain = editing.add_item(context, NewItem(text="We like short reviews.", project_id=project))
    check()
    assert [verdict(context, item) for item in (mine, hers, plain)] == ["holds", "holds", "unchecked"]
    repo.write({"app/cfg.py": "MAX_RETRIES = 5\n"})
    check()
    assert [verdict(context, item) for item in (mine, hers)] == ["changed", "holds"]


def test_going_back_to_a_branch_that_is_behind_checks_items_there(context, repo, project, check, rename_loader):
    item = editing.add_item(context, NewItem(text=TEXT.replace("load_cfg", "read_config"), project_id=project))
    repo.git("switch", "--quiet", "--create", "feature")
    rename_loader()
    check()
    assert verdict(context, item) == "holds"
    repo.git("switch", "--quiet", "main")
    check()
    assert verdict(context, item) == "other_branch"


def test_an_item_that_missed_a_check_is_not_called_true(context, repo, project, check, monkeypatch):
    deleted, failing = (editing.add_item(context, NewItem(text=TEXT, project_id=project)) for _ in range(2))
    check()
    assert verdict(context, deleted) == verdict(context, failing) == "holds"
    editing.delete_item(context, deleted.item_id, Deletion())
    repo.commit({})

    def fail(*_):
        raise StilltrueError("out_of_memory", "The analysis ran out of memory.")

    monkeypatch.setattr(item_checks, "findings_on", fail)
    assert check().job.state == "succeeded"
    editing.restore_item(context, deleted.item_id)
    assert verdict(context, deleted) == verdict(context, failing) == "unchecked"


def test_stale_cards_have_the_text_of_committed_and_edited_notes_and_true_lines_have_none(
    context, repo, check, rename_loader
):
    notes = {"AGENTS.md": "Settings are in `app/cfg.py`.", "CLAUDE.md": "We load them with `load_cfg`."}
    repo.commit(notes | {"app/AGENTS.md": "Start with `load_cfg`.\n"})
    rename_loader()
    repo.write({"app/AGENTS.md": "Start with `load_cfg`.\n\nRetries are bounded by `MAX_RETRIES`."})
    check()
    texts = {card.entry.text for card in read_inbox(context, InboxFilter()).cards}
    assert texts == {notes["CLAUDE.md"], "Start with `load_cfg`."}


def test_files_are_read_together_past_paths_that_are_none(repo):
    for name, target in {"inside": "a.md", "outside": "../elsewhere", "dangling": "nothing"}.items():
        (repo.path / name).symlink_to(target)
        repo.git("add", name)
    repo.commit({"a.md": "one\n", "empty.md": "", "b.md": "two"})
    paths = ["outside", "a.md", "dangling", "app", "absent", "empty.md", "inside", "b.md"]
    git_dir = repo.path / ".git"
    assert list(read_blobs(git_dir, find_blobs(git_dir, "HEAD", paths))) == [b"one\n", b"", b"one\n", b"two"]
