"""What one task keeps for the next must never show in a result."""

import random

import pytest

from analysis.inputs import OverlayFile
from analysis.overlays import make_overlay
from tests.support.checks import DirectParser, MemoryCache, analyse, services, verdicts
from tests.support.repos import Repo
from tests.support.seeds import seeds

NOTE = "".join(f"- `handle_{n}()` is in `app/part{n}.py` (line 2), and `LIMIT_{n} = {n}`.\n" for n in range(4))


def module(number, verb="handle", limit=None, padding=0):
    body = f"def {verb}_{number}(order):\n    return total_of(order.lines, {number}) + shipping_for(order.address)\n"
    return "\n" * padding + f"LIMIT_{number} = {number if limit is None else limit}\n{body}"


def random_edit(chance):
    number = chance.randrange(4)
    here, there = f"app/part{number}.py", f"lib/part{number}.py"
    return chance.choice(
        [
            {here: module(number, verb="serve")},
            {here: module(number, limit=9, padding=chance.randrange(5))},
            {here: None, there: module(number)},
            {here: None, there: None},
            {here: module(number)},
        ]
    )


@pytest.mark.parametrize("seed", seeds(4))
def test_any_order_of_revisions_and_work_trees_gives_the_results_of_a_cold_start(tmp_path, seed):
    chance, repo, warm = random.Random(seed), Repo(tmp_path / "shop"), services()
    commits = [repo.commit({f"app/part{number}.py": module(number) for number in range(4)})]
    for step in range(6):
        edit = {path: text for path, text in random_edit(chance).items() if text or (repo.path / path).exists()}
        commits.append(repo.commit(edit | {"step": str(step)}))
    for _ in range(10):
        edit = random_edit(chance)
        files = {path: OverlayFile(text.encode()) for path, text in edit.items() if text}
        overlay = chance.choice([None, make_overlay(files, [path for path in edit if path not in files])])
        options = {"revision": chance.choice(commits), "overlay": overlay}
        assert analyse(repo, NOTE, using=warm, **options) == analyse(repo, NOTE, **options)


def test_a_file_that_ran_out_of_time_is_parsed_again(tmp_path):
    repo, parser = Repo(tmp_path / "shop"), DirectParser(refuses=b"handle_0")
    repo.commit({"app/part0.py": module(0)})
    warm = services(parser=parser)
    assert verdicts(analyse(repo, "`handle_0()`", using=warm).findings) == {"handle_0()": "unchecked"}
    parser.refuses = None
    assert verdicts(analyse(repo, "`handle_0()`", using=warm).findings) == {"handle_0()": "holds"}


def test_a_blob_that_was_missing_is_read_once_it_is_there(tmp_path):
    repo, warm = Repo(tmp_path / "shop"), services()
    repo.commit({"app/part0.py": module(0), "CLAUDE.md": "`handle_0()`"})
    blob = repo.git("rev-parse", "HEAD:CLAUDE.md")
    stored = repo.git_dir / "objects" / blob[:2] / blob[2:]
    stored.rename(tmp_path / "away")
    assert analyse(repo, using=warm, note_globs=("CLAUDE.md",)).summary["coverage"]["state"] == "partial"
    (tmp_path / "away").rename(stored)
    assert verdicts(analyse(repo, using=warm, note_globs=("CLAUDE.md",)).findings) == {"handle_0()": "holds"}


def random_history(chance, repo):
    """Commits on several branches, with merges between them."""
    commits = [repo.commit({f"app/part{number}.py": module(number) for number in range(4)})]
    for step in range(12):
        repo.git("switch", "--quiet", "--force-create", f"line{step % 3}", chance.choice(commits[-3:]))
        if chance.random() < 0.4:
            repo.git("merge", "--quiet", "--no-ff", "--no-commit", "--strategy=ours", chance.choice(commits))
        edit = {path: text for path, text in random_edit(chance).items() if text or (repo.path / path).exists()}
        commits.append(repo.commit(edit | {"step": str(step)}))
    return commits


@pytest.mark.parametrize("seed", seeds(4))
def test_the_disk_alone_gives_the_results_of_a_cold_start_for_any_revision_and_notes(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("analysis.repository.history._MAX_UNSAVED_COMMITS", seed)
    monkeypatch.setattr("analysis.repository.log._COMMITS_AT_ONCE", 1 + seed)
    chance, repo, cache = random.Random(seed), Repo(tmp_path / "shop"), MemoryCache()
    commits, lines = random_history(chance, repo), [*NOTE.splitlines(), "- `serve_1()`", "- `serve_2()`"]
    for _ in range(10):
        note, revision = "\n".join(chance.sample(lines, 3)), chance.choice(commits)
        assert analyse(repo, note, revision=revision, using=services(cache)) == analyse(repo, note, revision=revision)


def test_the_cache_holds_no_word_that_only_a_note_has(tmp_path):
    repo, cache = Repo(tmp_path / "shop"), MemoryCache()
    repo.commit({"app/part0.py": module(0), ".gitignore": "build/\n"})
    repo.commit({"app/part0.py": module(0, verb="serve")})
    note = "Call `private_word()` in `app/private_word.py`, as in `handle_0(private_word, 'private_word')`."
    assert analyse(repo, note, using=services(cache)).findings
    assert not any(b"private_word" in key.encode() + value for key, value in cache.entries.items())
