"""A check takes over the findings that a change leaves untouched, and no result shows it."""

import json
import random
import re
import tomllib
from itertools import product
from pathlib import Path

import pytest

from analysis import checking, rechecking
from analysis.inputs import OverlayFile
from analysis.kept import Kept
from analysis.overlays import make_overlay
from analysis.repository.tree import PathIndex
from tests.support.checks import DirectParser, MemoryCache, analyse, services, verdicts
from tests.support.repos import Repo

CASES = {
    f"{path.stem}-{name}": case
    for path in sorted((Path(__file__).parent / "cases").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text("utf-8")).items()
}
QUICK = random.Random(0).sample(sorted(CASES), 3)
NOTES = ("CLAUDE.md", "AGENTS.md")


def random_edit(chance, files, versions, words, note):
    return (
        random_move(chance, files, versions, note)
        if chance.random() < 0.5
        else random_rewrite(chance, files, versions, words)
    )


def random_move(chance, files, versions, note):
    """Files come and go, mostly at paths that the note or history has. None deletes one."""
    path, former = chance.choice(sorted(files)), chance.choice(sorted(versions))
    named = chance.choice(re.findall(r"\w[\w-]*(?:[./][\w-]+)*", note) or ["x"])
    folder, _, name = path.rpartition("/")
    new = chance.choice([named, f"{named}/{name}", f"{folder or 'lib'}/{named}", f"pkg/{path}", f"pkg/{former}", name])
    manifest = json.dumps({"name": "shop", chance.choice(["dependencies", "scripts", "bin"]): {named: "1.2.3"}})
    return chance.choice(
        [
            {path: None},
            {path: None},
            {each: None for each in files if folder and each.startswith(f"{folder}/")} or {path: None},
            {former: chance.choice(versions[former])},
            {path: None, new: files[path]},
            {new: chance.choice(versions[former])},
            {new: ""},
            {chance.choice(["package.json", "web/package.json"]): manifest},
        ]
    )


def fits(edit, paths):
    """No file may lie inside another."""
    return not any(
        path.startswith(f"{each}/") or each.startswith(f"{path}/") for path in edit for each in (*paths, *edit)
    )


def random_rewrite(chance, files, versions, words):
    path, other = (chance.choice(sorted(files)) for _ in range(2))
    text, lines = files[path], files[path].splitlines(keepends=True) or ["\n"]
    at, word = chance.randrange(len(lines)), chance.choice(re.findall(r"\w+", text) or ["x"])
    without = "".join(lines[:at] + lines[at + 1 :])
    return chance.choice(
        [
            {path: chance.choice(versions.get(path, [""]))},
            {path: chance.choice(versions.get(path, [""]))},
            {path: "\n" + text},
            {path: text * 3},
            {path: without},
            {path: without, other: files[other] + lines[at]},
            {path: text.replace(word, chance.choice(words))},
            {path: re.sub(r"\d+", "77", text)},
            {path: f"{text}\n{chance.choice(words)} = 1\n"},
            {other: text},
            {chance.choice(sorted(versions)): text},
        ]
    )


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.long) for name in CASES]
)
def test_any_commits_and_edits_give_the_results_of_a_cold_start(tmp_path, monkeypatch, name):
    case, chance, repo, cache = CASES[name], random.Random(name), Repo(tmp_path / "shop"), MemoryCache()
    if chance.random() < 0.7:  # as for large files, which an edit leaves in their place
        for module in ("selection", "difference"):
            monkeypatch.setattr(f"analysis.repository.{module}.size_class", lambda _: 0)
    if chance.random() < 0.2:
        monkeypatch.setattr("analysis.repository.declarations._MAX_MANIFESTS", 1)
        monkeypatch.setattr("analysis.repository.declarations._MAX_CHANGES", 2)
    files, versions, lasting = {}, {}, chance.choice([None, services(cache)])

    def assert_warm_is_cold(**options):
        options["note_globs"] = NOTES
        assert analyse(repo, using=lasting or services(cache), **options) == analyse(repo, **options)

    for number, commit in enumerate(case["commits"]):
        edit = {path: None if text is False else text for path, text in commit.items()}
        if number == case.get("written", 0):
            # What is said again finds every memo filled.
            edit |= {"CLAUDE.md": f"{case['note']}\n\n{case['note']}", "AGENTS.md": case["note"]}
            edit |= {"bystander.py": "FIRST = 1\n\nLAST = 2\n"}
        repo.commit(edit)
        assert_warm_is_cold()
        files = present(files | edit)
        for path in files:
            versions.setdefault(path, []).append(files[path])
    if "branch" in case:
        repo.git("switch", "--quiet", "--create", "topic")
        repo.commit(case["branch"])
        repo.git("switch", "--quiet", "main")
    words, uncommitted, revisions = re.findall(r"\w+", case["note"]) or ["x"], {}, [repo.git("rev-parse", "HEAD")]
    paths = set(versions)
    for _ in range(10):
        changed = {path: text for path, text in uncommitted.items() if text != files.get(path)}
        edited = {path: OverlayFile(text.encode()) for path, text in present(changed).items()}
        assert_warm_is_cold(overlay=make_overlay(edited, sorted(changed.keys() - edited)) if changed else None)
        code = {
            path: text
            for path, text in present(files | uncommitted).items()
            if path not in NOTES or chance.random() < 0.2
        }
        edit = random_edit(chance, code or {"bystander.py": ""}, versions, words, case["note"])
        if fits(edit, paths):
            paths |= edit.keys()
            uncommitted = (uncommitted if chance.random() < 0.7 else {}) | edit
        if changed and chance.random() < 0.5:
            committed = dict(chance.sample(sorted(changed.items()), chance.randint(1, len(changed))))
            revisions.append(merge(repo, committed) if chance.random() < 0.3 else repo.commit(committed))
            files = present(files | committed)
    # Now the branch is ahead, and each step takes commits from it.
    for revision in revisions[:3]:
        assert_warm_is_cold(revision=revision)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.long) for name in CASES]
)
def test_any_blocks_are_read_alone_as_they_are_in_the_whole_note(tmp_path, monkeypatch, name):
    case, chance, repo, cache = CASES[name], random.Random(name), Repo(tmp_path / "shop"), MemoryCache()
    other = CASES[chance.choice(sorted(CASES))]["note"]
    note = f"{case['note']}\n\n# More\n\n{other}\n\n## Again\n\n{case['note']}"
    for number, commit in enumerate(case["commits"]):
        edit = {path: None if text is False else text for path, text in commit.items()}
        repo.commit(edit | ({"CLAUDE.md": note} if number == case.get("written", 0) else {}))
    cold = analyse(repo, using=services(cache), note_globs=NOTES)
    monkeypatch.setattr(rechecking._Step, "is_clean", lambda *_: chance.random() < 0.8)
    for _ in range(4):
        assert analyse(repo, using=services(cache), note_globs=NOTES) == cold


def present(files):
    return {path: text for path, text in files.items() if text is not None}


def test_every_answer_about_paths_that_differs_has_a_dirty_key():
    chance, kept, names = random.Random(0), Kept(), ("a", "b", "a.py", "b.md", "caf\u00e9", "cafe\u0301")
    paths = ["/".join(segments) for depth in (1, 2, 3) for segments in product(names, repeat=depth)]
    questions = [PathIndex.named, PathIndex.exactly, PathIndex.ending_in, PathIndex.with_stem, PathIndex.under]
    questions += [PathIndex.containing, lambda index, path: path in index.folders, lambda index, _: index.extensions]
    for _ in range(60):
        before = set(chance.sample(paths, 12))
        then, now = PathIndex(before, kept), PathIndex(before ^ {*chance.sample(sorted(before) * 20 + paths, 2)}, kept)
        dirty = now.keys_since(then.files)
        for question, text in product(questions, ["", "/b", ".p", *paths[:42], *sorted(before)]):
            with kept.asked.apart() as footprint:
                answer = question(then, text)
            assert answer == question(now, text) or footprint.keys & dirty


def merge(repo, files):
    repo.git("switch", "--quiet", "--detach")
    side = repo.commit(files)
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", side)
    return repo.git("rev-parse", "HEAD")


def function(name):
    return f"def {name}(order):\n    return order.total + order.tax + order.shipping\n"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    notes = {"CLAUDE.md": "- `load_cart()`\n- `send_mail()`\n- `old_price()`\n", "AGENTS.md": "- `send_mail()`\n"}
    code = {"app/cart.py": function("load_cart"), "app/mail.py": function("send_mail")}
    repo.commit(notes | code | {"app/price.py": function("old_price")})
    repo.commit({"app/price.py": None})
    return repo


@pytest.fixture
def redone(monkeypatch):
    """The notes that are read, and the blocks that are observed."""
    done, observe = [], rechecking.observe_block
    for read in (rechecking.read_note, rechecking.read_again):
        monkeypatch.setattr(rechecking, read.__name__, lambda *given, f=read: done.append(given[2].name) or f(*given))
    monkeypatch.setattr(
        rechecking,
        "observe_block",
        lambda claims, project: done.append(claims[0].mention.text) or observe(claims, project),
    )
    return done


def test_only_the_blocks_that_a_change_touches_are_observed_again(repo, redone):
    cache = MemoryCache()
    analyse(repo, using=services(cache), note_globs=NOTES)
    repo.commit({"app/cart.py": function("read_cart")})
    redone.clear()
    found = verdicts(analyse(repo, using=services(cache), note_globs=NOTES).findings)
    assert found == {"load_cart()": "renamed read_cart", "send_mail()": "holds", "old_price()": "gone"}
    assert redone == ["CLAUDE.md", "load_cart()", "old_price()"]  # an alarm is weighed by the names beside it


def test_a_note_is_read_again_only_where_a_block_is_due(repo, monkeypatch):
    note = "# Shop\n\n`load_cart()`\n\n```python\nclass Order:\n    def total(self): ...\n```\n\n`send_mail()`\n"
    order = "class Order:\n    def total(self):\n        return 1\n"
    repo.commit({"CLAUDE.md": note, "app/cart.py": function("load_cart") + order})
    cache, read, read_places = MemoryCache(), [], checking.read_places
    analyse(repo, using=services(cache), note_globs=NOTES)
    repo.commit({"app/cart.py": "\n" + function("load_cart") + order})
    monkeypatch.setattr(
        checking, "read_places", lambda block, scope: read.append(block.source) or read_places(block, scope)
    )
    analyse(repo, using=services(cache), note_globs=NOTES)
    assert sorted(read) == ["    def total(self): ...", "Shop", "`load_cart()`", "class Order:"]


@pytest.mark.parametrize(
    ("edit", "blocks"),
    [
        ({"app/tax.py": function("add_tax")}, []),
        ({"app/cart.py": None}, ["CLAUDE.md", "load_cart()", "old_price()"]),
        ({"package.json": '{"dependencies": {"left-pad": "2.0.0"}}'}, []),
    ],
)
def test_a_file_that_comes_or_goes_or_a_manifest_leaves_the_other_blocks_alone(repo, redone, edit, blocks):
    cache = MemoryCache()
    repo.commit({"package.json": '{"dependencies": {"left-pad": "1.0.0"}}'})
    analyse(repo, using=services(cache), note_globs=NOTES)
    repo.commit(edit)
    redone.clear()
    warm = analyse(repo, using=services(cache), note_globs=NOTES)
    assert redone == blocks
    assert warm == analyse(repo, note_globs=NOTES)


def test_a_list_is_read_anew_when_its_other_items_become_declared_packages(repo):
    cache, names = MemoryCache(), ["left-pad", "right-pad", "top-pad", "low-pad"]
    repo.commit({"CLAUDE.md": "".join(f"- `{name}`: pads\n" for name in [*names, "made-up-pad"])})
    for declared in ([], names):
        repo.commit({"package.json": json.dumps({"dependencies": dict.fromkeys(declared, "1.0.0")})})
        assert analyse(repo, using=services(cache), note_globs=NOTES) == analyse(repo, note_globs=NOTES)


def test_a_name_that_returns_in_a_file_that_no_note_cites_is_seen(repo):
    cache, filler = MemoryCache(), function("add_up") * 40
    repo.commit({"app/sums.py": filler + function("new_price")})
    assert verdicts(analyse(repo, using=services(cache), note_globs=NOTES).findings)["old_price()"] == "gone"
    repo.commit({"app/sums.py": filler + function("old_price")})
    assert verdicts(analyse(repo, using=services(cache), note_globs=NOTES).findings)["old_price()"] == "holds"


def test_a_branch_that_comes_is_seen(repo):
    cache = MemoryCache()
    repo.commit({"AGENTS.md": "Call our helper `refund_order()` in `app/cart.py`.\n"})
    before = analyse(repo, using=services(cache), note_globs=NOTES)
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit({"app/cart.py": function("load_cart") + function("refund_order")})
    after = analyse(repo, using=services(cache), note_globs=NOTES, revision="main")
    assert [verdicts(each.findings)["refund_order()"] for each in (before, after)] == ["never_existed", "other_branch"]


def test_what_a_parser_gave_up_on_is_not_taken_over(repo):
    cache = MemoryCache()
    first = analyse(repo, using=services(cache, DirectParser(refuses=b"load_cart")), note_globs=NOTES)
    assert verdicts(first.findings)["load_cart()"] == "unchecked"
    assert analyse(repo, using=services(cache), note_globs=NOTES) == analyse(repo, note_globs=NOTES)


def test_the_other_blocks_of_a_note_that_met_a_doubt_are_taken_over(repo, redone):
    cache = MemoryCache()
    analyse(repo, using=services(cache, DirectParser(refuses=b"load_cart")), note_globs=NOTES)
    redone.clear()
    analyse(repo, using=services(cache), note_globs=NOTES)
    assert redone == ["CLAUDE.md", "load_cart()"]


def test_the_cache_holds_no_word_of_a_note_that_is_not_committed(repo):
    cache, overlay = MemoryCache(), make_overlay({"AGENTS.md": OverlayFile(b"- `private_word()`\n")}, [])
    assert "private_word()" in verdicts(
        analyse(repo, using=services(cache), note_globs=NOTES, overlay=overlay).findings
    )
    assert not any(b"private_word" in value for value in cache.entries.values())


def test_a_warning_gains_its_footing_when_the_names_beside_it_are_defined(tmp_path):
    repo, cache = Repo(tmp_path / "shop"), MemoryCache()
    note = "- Write clear messages.\n" * 12 + "- Use `push_all` and `pull_all`.\n- Refunds: `app/refunds.py`\n"
    rules = []
    for files in ({"app/main.py": "", "CLAUDE.md": note}, {"app/main.py": function("push_all") + function("pull_all")}):
        repo.commit(files)
        rules.append(analyse(repo, using=services(cache), note_globs=NOTES).findings[-1]["explanation"]["rule"])

    assert rules == ["outweighed", "never_true"]
