"""The index, drafts and a merge base as the input of a check, and what a server is sent."""

import json
import shlex

import pytest

from analysis.pinning import locate_repository
from local.worktree import capture_overlay
from service.checks.direct import check_here
from service.checks.request import Check
from stilltrue.errors import StilltrueError
from tests.support.cli import FORKED_COMMAND, stilltrue
from tests.support.repos import Repo


def verdicts(**options):
    findings = check_here(Check(**options)).artifact["findings"]
    return {finding["claim"]["text"]: finding["verdict"] for finding in findings}


def checked_by_hook(repo, tmp_path, *git_arguments):
    """The claims that hold in what `git commit` shows its pre-commit hook."""
    hook, output = tmp_path / "hooks/pre-commit", tmp_path / "artifact.json"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{shlex.join(FORKED_COMMAND)} check --staged --format json > {output}\nexit 0\n")
    hook.chmod(0o755)
    repo.git("-c", f"core.hooksPath={hook.parent}", *git_arguments, "--message", "Change")
    return {each["claim"]["text"] for each in json.loads(output.read_bytes())["findings"] if each["verdict"] == "holds"}


def test_the_index_is_checked_and_not_the_work_tree(shop):
    shop.git("rm", "--cached", "app/cart.py")
    shop.write({"CLAUDE.md": "All fixed.\n", ".stilltrue.toml": "broken ["})
    assert verdicts(staged=True) == {"app/config.py": "moved", "app/cart.py": "gone"}
    assert verdicts(staged=True, notes=["CLAUDE.md"]) == {"app/config.py": "moved", "app/cart.py": "gone"}


@pytest.mark.parametrize("arguments", [["--all"], ["app/config.py"]])
def test_a_hook_checks_the_index_that_git_made_for_it(shop, tmp_path, arguments):
    shop.write({"app/config.py": "x = 1\n"})
    shop.git("add", "--intent-to-add", "app/config.py")
    assert verdicts(staged=True)["app/config.py"] == "moved"
    assert checked_by_hook(shop, tmp_path, "commit", *arguments) == {"app/config.py", "app/cart.py"}


def test_a_first_commit_is_checked_under_git_dir(tmp_path):
    repo = Repo(tmp_path / "new")
    repo.write({"CLAUDE.md": "See `app/main.py` and `app/later.py`.\n", "app/main.py": "", "app/later.py": ""})
    repo.git("add", "CLAUDE.md", "app/main.py")
    repo.git_dir.rename(tmp_path / "apart.git")
    assert checked_by_hook(repo, tmp_path, f"--git-dir={tmp_path}/apart.git", "--work-tree=.", "commit") == {
        "app/main.py"
    }
    assert "succeeded" in stilltrue("job", "list").stdout


def test_a_draft_takes_the_place_of_the_committed_notes(shop):
    assert verdicts(drafts={"draft.md": "Use `load_settings()`.\n"}) == {"load_settings()": "holds"}


def test_since_is_the_merge_base(shop):
    base = shop.git("rev-parse", "HEAD")
    shop.git("branch", "trunk", shop.commit({"trunk.py": ""}))
    shop.git("reset", "--hard", base)
    head = shop.commit({"mine.py": ""})
    assert list(check_here(Check(since="trunk")).since.values()) == [base]
    assert list(check_here(Check(staged=True)).since.values()) == [head]
    with pytest.raises(StilltrueError, match="no commit named"):
        check_here(Check(since="nowhere"))


def test_an_uncommitted_utf16_note_is_reported_as_a_committed_one_is(shop):
    shop.write({"CLAUDE.md": "See `app/cart.py`.\n".encode("utf-16")})
    reports = [check_here(Check()).artifact]
    shop.commit({})
    reports.append(check_here(Check()).artifact)
    edited, committed = ((each["projects"][0]["coverage"]["skipped"], len(each["findings"])) for each in reports)
    assert edited == committed and "binary" not in str(edited)


def test_a_server_gets_only_the_names_of_untracked_files_unless_they_are_staged_or_sent(shop):
    private = ["serviceAccountKey.json", "token.json", "kubeconfig.yaml", "secrets.py", ".mcp.json", "app/cart.py"]
    shop.write(dict.fromkeys([*private, ".claude/settings.local.json", "staged.py", "new/sent.py"], "x = 1\n"))
    shop.git("add", "staged.py")
    shop.git("rm", "--cached", "--force", "app/cart.py")
    files = capture_overlay(locate_repository(shop.path), sent=[shop.path / "new"]).files
    assert {path for path, file in files.items() if file.content} == {"staged.py", "new/sent.py"}
    assert files.keys() > set(private)
