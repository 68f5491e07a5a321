"""What git cannot give makes a result partial by name, and the cache never knows better or worse than git."""

import os
import random
import zlib

import pytest

from analysis.repository.objects import GitObjects
from analysis.tasks import analyse_project
from stilltrue.errors import StilltrueError
from tests.analysis.clones import clone, loose_file, overwrite, pack_of, zero
from tests.analysis.test_kept import NOTE, module, random_edit
from tests.support.checks import MemoryCache, analyse, note_of, services, task_for, verdicts
from tests.support.repos import Repo
from tests.support.seeds import seeds

TOTAL = "def cart_total(lines):\n    return sum(line.price * line.count for line in lines)\n"
SHIP = "def ship_order(order):\n    return carrier.book(order.address, order.weight)\n"
SHOP_NOTE = "Call `cart_total()` and `ship_order()`, never `invented_helper()`. See `a/cart.py`."


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"a/cart.py": TOTAL, "a/ship.py": SHIP})
    repo.commit({"a/cart.py": None, "b/basket.py": TOTAL + "TAX_RATE = 20\n", "a/ship.py": "x = 1\n"})
    return repo


def gaps(result):
    return {each["path"]: (each["reason"], each["hides"]) for each in result.summary["coverage"]["skipped"]}


def outcome(task, repo, using):
    try:
        return analyse_project(task, repo.git_dir, using)
    except StilltrueError as error:
        return error.code


LOOSE_DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: overwrite(path, b""),
    "cut short": lambda path: overwrite(path, path.read_bytes()[:-12]),
    "zeroed": lambda path: zero(path, path.stat().st_size // 2, 8),
    "swapped": lambda path: overwrite(path, zlib.compress(b"blob 6\0x = 2\n")),
}


@pytest.mark.long
@pytest.mark.parametrize("damage", LOOSE_DAMAGE)
@pytest.mark.parametrize(
    ("revision", "name"),
    [("HEAD:b/basket.py", "b/basket.py"), ("HEAD~:a/ship.py", "a/ship.py"), ("HEAD~:a", "."), ("HEAD~", ".")],
)
def test_damage_is_named_whatever_was_cached(repo, damage, revision, name):
    task, warm = task_for(repo, note_of(SHOP_NOTE)), services()
    healthy = outcome(task, repo, warm)
    path = loose_file(repo, revision)
    intact = path.read_bytes()
    LOOSE_DAMAGE[damage](path)

    result = outcome(task, repo, warm)

    assert result == outcome(task, repo, services())
    assert result.is_damaged
    assert gaps(result)[name][1] == "project"
    assert "not_in_repository" not in {finding.get("reason") for finding in result.findings}
    assert verdicts(result.findings).items() - verdicts(healthy.findings).items() <= {
        (text, "unchecked") for text in verdicts(result.findings)
    }
    path.unlink(missing_ok=True)
    path.write_bytes(intact)
    assert outcome(task, repo, warm) == healthy


def test_a_revision_without_its_tree_is_refused(repo):
    task = task_for(repo, note_of(SHOP_NOTE))
    zero(loose_file(repo, "HEAD:b"), 10, 8)
    assert outcome(task, repo, services()) == "missing_object"


def test_a_symbols_job_names_a_damaged_file_although_its_outline_is_cached(repo):
    warm = services()
    analyse(repo, kind="symbols", using=warm)
    LOOSE_DAMAGE["swapped"](loose_file(repo, "HEAD:b/basket.py"))
    result = analyse(repo, kind="symbols", using=warm)
    assert gaps(result) == {"b/basket.py": ("damaged_object", "project")}
    assert result == analyse(repo, kind="symbols")


def test_a_pinned_branch_that_was_collected_is_named(repo):
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit({"b/gift.py": "def wrap_gift(order):\n    pass\n"})
    repo.git("switch", "--quiet", "main")
    task, warm = task_for(repo, note_of("Call `wrap_gift()`.")), services()
    assert verdicts(outcome(task, repo, warm).findings) == {"wrap_gift()": "other_branch"}
    repo.git("branch", "--delete", "--force", "topic")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--quiet", "--prune=now")

    result = outcome(task, repo, warm)

    assert result == outcome(task, repo, services())
    assert (gaps(result), result.is_damaged) == ({"topic": ("missing_branch", "claim")}, False)
    assert [finding["reason"] for finding in result.findings] == ["missing_branch"]


def test_grafts_and_replace_refs_change_nothing(repo):
    plain = analyse(repo, SHOP_NOTE)
    (repo.git_dir / "info" / "grafts").write_text(repo.git("rev-parse", "HEAD") + "\n")
    assert analyse(repo, SHOP_NOTE) == plain
    repo.git("replace", "--convert-graft-file")
    assert analyse(repo, SHOP_NOTE) == plain


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_a_clone_without_history_is_loud_and_never_calls_a_moved_file_gone(repo, option):
    result = analyse(clone(repo, option), SHOP_NOTE)
    assert (gaps(result)["."], result.is_damaged) == (("incomplete_history", "history"), False)
    assert verdicts(result.findings)["a/cart.py"] == "unchecked"


def test_a_clone_without_a_few_large_files_hides_single_claims_only(repo):
    repo.commit({"bundle.js": "var a = 1;\n" * 200, "data.json": "[1]\n" * 900})
    for step in range(8):
        repo.commit({"a/ship.py": f"x = {step + 2}\n", f"a/part{step}.py": f"y = {step}\n"})
    repo.commit({"bundle.js": None})
    copy = clone(repo, "--filter=blob:limit=1k", "--no-checkout")

    result = analyse(copy, SHOP_NOTE)

    assert {hides for _, hides in gaps(result).values()} == {"claim"}
    assert verdicts(result.findings) == verdicts(analyse(repo, SHOP_NOTE).findings)
    assert not analyse(clone_shared(copy), SHOP_NOTE).is_damaged


def clone_shared(repo):
    borrower = Repo(repo.path.parent / "borrower")
    (borrower.git_dir / "objects" / "info" / "alternates").write_text(str(repo.git_dir / "objects"))
    borrower.git("update-ref", "HEAD", repo.git("rev-parse", "HEAD"))
    return borrower


def test_a_blobless_clone_says_more_once_it_has_fetched_more(repo):
    copy, warm = clone(repo, "--filter=blob:none"), services()
    assert verdicts(analyse(copy, SHOP_NOTE, using=warm).findings)["ship_order()"] == "unchecked"
    copy.git("log", "--patch")
    assert analyse(copy, SHOP_NOTE, using=warm) == analyse(repo, SHOP_NOTE)


def test_ordinary_upkeep_does_not_cost_a_cold_check(repo, monkeypatch):
    pack, cache = pack_of(repo), MemoryCache()
    repo.commit({"a/ship.py": "x = 2\n"})
    first = analyse(repo, SHOP_NOTE, using=services(cache))
    os.utime(pack)
    repo.git("repack", "-d", "--quiet")
    commands, run = [], GitObjects.run
    monkeypatch.setattr(GitObjects, "run", lambda *words, **more: commands.append(words[1]) or run(*words, **more))

    assert analyse(repo, SHOP_NOTE, using=services(cache)) == first
    assert commands == ["--literal-pathspecs"]


@pytest.mark.parametrize("seed", seeds(6))
def test_warm_equals_cold_over_damaged_and_partial_clones(tmp_path, seed):
    chance, repo, cache = random.Random(seed), Repo(tmp_path / "shop"), MemoryCache()
    repo.commit({f"app/part{number}.py": module(number) for number in range(4)})
    for step in range(5):
        edit = {path: text for path, text in random_edit(chance).items() if text or (repo.path / path).exists()}
        repo.commit(edit | {"step": str(step)})
    task = task_for(repo, note_of(NOTE))
    whole = outcome(task, repo, services(cache))
    options = [["--depth=2"], ["--filter=blob:none"], ["--filter=tree:0"], [], [], []]
    chance.shuffle(options)
    for number, option in enumerate(options):
        copy, warm = clone(repo, *option, name=str(number)), services(cache)
        results = [outcome(task, copy, warm)]
        if not option:
            pack = pack_of(copy)
            assert outcome(task, copy, warm) == whole
            zero(pack, chance.randrange(12, pack.stat().st_size - 20), chance.choice([4, 64, 400]))
            results = [outcome(task, copy, warm)]
        results += [outcome(task, copy, warm), outcome(task, copy, services(cache))]

        cold = outcome(task, copy, services())
        assert results == [cold] * 3
        assert cold in (whole, "missing_object") or cold.summary["coverage"]["state"] == "partial"
    assert outcome(task, repo, services(cache)) == whole
