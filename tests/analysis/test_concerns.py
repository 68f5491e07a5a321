"""A check of one change passes most claims over, and its report is that of a whole check all the same."""

import random
import re

import pytest
from msgspec.structs import replace

from analysis.inputs import OverlayFile
from analysis.overlays import make_overlay
from analysis.tasks import analyse_project
from reports.report import Report
from service.checks.change import BranchDiff
from service.checks.narrowing import narrow
from tests.analysis.test_rechecking import CASES, NOTES, fits, function, merge, present, random_edit
from tests.support.checks import MemoryCache, analyse, services, task_for, verdicts
from tests.support.repos import Repo

QUICK = random.Random(1).sample(sorted(CASES), 3)


def analyse_since(repo, base, using=None, **options):
    task = replace(task_for(repo, note_globs=NOTES, **options), since=base)
    return analyse_project(task, repo.git_dir, using or services())


def shown(result, change):
    artifact = {"input": {}, "projects": [result.summary], "findings": result.findings, "failures": []}
    report = narrow(Report.of_everything(artifact), lambda _: change)
    return report.alarms, report.change.culprits, report.change.rewritten


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.long) for name in CASES]
)
def test_any_change_is_reported_as_a_whole_check_would(tmp_path, name):
    case, chance, repo, cache = CASES[name], random.Random(name), Repo(tmp_path / "shop"), MemoryCache()
    files, versions, revisions = {}, {}, []

    def assert_narrow_is_whole(overlay=None):
        """The two share a cache, which neither may spoil for the other."""
        whole = analyse(repo, note_globs=NOTES, overlay=overlay)
        earlier = revisions if overlay else revisions[:-1]
        for base in {earlier[-1], chance.choice(earlier)} if earlier else ():
            change = BranchDiff(repo.git_dir, base, revisions[-1], overlay)
            assert shown(analyse_since(repo, base, services(cache), overlay=overlay), change) == shown(whole, change)
        if chance.random() < 0.3:
            assert analyse(repo, using=services(cache), note_globs=NOTES, overlay=overlay) == whole

    for number, commit in enumerate(case["commits"]):
        edit = {path: None if text is False else text for path, text in commit.items()}
        if number == case.get("written", 0):
            edit |= {"CLAUDE.md": f"{case['note']}\n\n{case['note']}", "bystander.py": "FIRST = 1\n\nLAST = 2\n"}
        revisions.append(repo.commit(edit))
        assert_narrow_is_whole()
        files = present(files | edit)
        for path in files:
            versions.setdefault(path, []).append(files[path])
    words, paths = re.findall(r"\w+", case["note"]) or ["x"], set(versions)
    for _ in range(8):
        code = {path: text for path, text in files.items() if path not in NOTES or chance.random() < 0.2}
        edit = random_edit(chance, code or {"bystander.py": ""}, versions, words, case["note"])
        edit = {path: text for path, text in edit.items() if text != files.get(path)}
        if not (edit and fits(edit, paths)):
            continue
        paths |= edit.keys()
        if chance.random() < 0.3:
            edited = {path: OverlayFile(text.encode()) for path, text in present(edit).items()}
            assert_narrow_is_whole(make_overlay(edited, sorted(edit.keys() - edited)))
        else:
            revisions.append(merge(repo, edit) if chance.random() < 0.3 else repo.commit(edit))
            files = present(files | edit)
            assert_narrow_is_whole()


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    code = {f"app/{name}.py": function(name) for name in ("load_cart", "send_mail", "old_price")}
    repo.commit(code | {"CLAUDE.md": "- `load_cart()`\n- `send_mail()`\n- `old_price()`\n"})
    repo.commit({"app/old_price.py": None})
    return repo


def test_the_blocks_that_a_change_does_not_concern_are_not_checked(repo):
    base = repo.git("rev-parse", "HEAD")
    repo.commit({"app/load_cart.py": function("read_cart")})
    assert verdicts(analyse_since(repo, base).findings) == {"load_cart()": "renamed read_cart"}


def test_a_change_that_git_cannot_give_is_checked_whole(repo):
    base, blob = (repo.git("rev-parse", name) for name in ("HEAD", "HEAD:app/load_cart.py"))
    repo.commit({"app/load_cart.py": function("read_cart")})
    (repo.git_dir / "objects" / blob[:2] / blob[2:]).unlink()
    assert analyse_since(repo, base) == analyse(repo, note_globs=NOTES)
