"""A helper on another core changes no byte of a result, wherever it meets the analyst."""

import os
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest

from analysis import sharing
from analysis.inputs import Services
from analysis.languages.extract import extract_facts
from analysis.repository import edits
from analysis.repository.scan import Scan
from tests.support.checks import analyse, services, verdicts
from tests.support.repos import Repo
from worker.cache import FileCache
from worker.child.helper import ForkedHelper
from worker.child.parsers import ParserPool

NOTE = """# Shop

- `load_cart(user)` is in `app/cart.py`.
- Orders are saved by `save_order()`, at most `LIMIT = 10` at once.
- See `app/mail.py:2` and `send_mail()`.
- `price_of()` gives the price, and `never_there()` the tax.
- It needs `requests`.
"""


class AwaitedHelper(ForkedHelper):
    """It always gets through its share before the analyst goes on."""

    def has_a_core(self):
        return True

    def start(self, work):
        super().start(work)
        while self._running:
            self._running[1].is_readable(None)
            self.listen()


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    orders = "LIMIT = {}\n\ndef {}(order):\n    return order.total + order.tax\n"
    files = {"app/cart.py": "def load_cart(user):\n    pass\n", "app/mail.py": "\ndef send_mail():\n    pass\n"}
    repo.commit({**files, "app/orders.py": orders.format(10, "save_order"), "app/price.py": "def price_of(): ...\n"})
    repo.commit({"app/orders.py": orders.format(20, "store_order"), "app/price.py": None, "requirements.txt": "httpx"})
    return repo


def shared(repo, tmp_path, monkeypatch, helper_type=AwaitedHelper, notes=(NOTE,), **options):
    """The result, and how many blocks came from a helper."""
    taken, take = [], sharing._taken_over
    monkeypatch.setattr(sharing, "_taken_over", lambda *given: taken.append(given) or take(*given))
    parsers = ParserPool(extract_facts, cores=1, seconds=10, memory_bytes=1 << 30)
    with closing(FileCache(tmp_path / "cache.db", 1 << 30)) as cache, parsers.apart():
        helper = helper_type(cache, parsers, lambda: None)
        return analyse(repo, *notes, using=Services(cache, parsers, lambda _: None, helper=helper), **options), len(
            taken
        )


def test_the_helper_observes_what_the_analyst_would_and_its_answers_are_kept(repo, tmp_path, monkeypatch):
    alone = analyse(repo, NOTE)
    assert shared(repo, tmp_path, monkeypatch) == (alone, 4)
    with closing(FileCache(tmp_path / "cache.db", 1 << 30)) as cache:
        assert analyse(repo, NOTE, using=services(cache, SimpleNamespace(expect=list))) == alone


def test_what_the_helper_observed_is_redone_once_its_code_changes(repo, tmp_path, monkeypatch):
    repo.commit({"CLAUDE.md": NOTE})
    before, taken = shared(repo, tmp_path, monkeypatch, notes=(), note_globs=("CLAUDE.md",))
    repo.commit({"app/mail.py": "\ndef post_mail():\n    pass\n"})
    with closing(FileCache(tmp_path / "cache.db", 1 << 30)) as cache:
        after = analyse(repo, using=services(cache), note_globs=("CLAUDE.md",))
    assert taken == 4 and verdicts(before.findings) != verdicts(after.findings)
    assert after == analyse(repo, note_globs=("CLAUDE.md",))


def test_an_object_that_is_lost_is_met_by_the_analyst_itself(repo, tmp_path, monkeypatch):
    blob = repo.git("rev-parse", "HEAD~:app/price.py")
    (repo.git_dir / "objects" / blob[:2] / blob[2:]).unlink()
    alone = analyse(repo, NOTE)
    assert alone.summary["coverage"]["state"] == "partial"
    assert shared(repo, tmp_path, monkeypatch)[0] == alone


def test_the_edits_that_a_scout_has_read_are_not_read_again(repo, tmp_path, monkeypatch):
    alone, read, stream = analyse(repo, NOTE), [], edits.stream_touched
    monkeypatch.setattr(edits, "stream_touched", lambda files, keys: read.extend(keys) or stream(files, keys))
    assert shared(repo, tmp_path, monkeypatch)[0] == alone
    assert read == []


def test_both_find_the_same_when_memory_is_short(repo, tmp_path, monkeypatch):
    ample = analyse(repo, NOTE, NOTE)
    for limit in ("_AMPLE_BYTES", "_UTMOST_BYTES"):
        monkeypatch.setattr(f"analysis.repository.memory.{limit}", 0)
    assert analyse(repo, NOTE, NOTE) == shared(repo, tmp_path, monkeypatch, notes=(NOTE, NOTE))[0] == ample


def test_a_helper_that_dies_leaves_its_share_to_the_analyst(repo, tmp_path, monkeypatch):
    class Dying(AwaitedHelper):
        def _serve(self, *_):
            os._exit(9)

    assert shared(repo, tmp_path, monkeypatch, Dying) == (analyse(repo, NOTE), 0)


@pytest.mark.parametrize(("idle", "has_a_core"), [((5.0, 5.1), False), ((5.0, 5.9), True), ((None, None), True)])
def test_a_helper_is_started_only_where_a_core_has_been_idle(monkeypatch, idle, has_a_core):
    monkeypatch.setattr("worker.child.helper.idle_seconds", iter(idle).__next__)
    monkeypatch.setattr("worker.child.helper.time", SimpleNamespace(monotonic=count().__next__))
    assert ForkedHelper(None, None, None).has_a_core() is has_a_core


def test_what_only_the_helper_searched_for_is_not_searched_for_again(repo, tmp_path, monkeypatch):
    base = "class Stock:\n    def restock(self): ...\n"
    repo.commit({"app/stock.py": base, "app/shelf.py": "from app.stock import Stock\nclass Shelf(Stock): ...\n"})
    notes = (f"{NOTE}- `Shelf.restock()` fills it.\n",)
    searched, scan = [], Scan._scan
    monkeypatch.setattr(Scan, "_scan", lambda self, start, hits: searched.extend(hits) or scan(self, start, hits))

    first, _ = shared(repo, tmp_path, monkeypatch, notes=notes)
    assert verdicts(first.findings)["Shelf.restock()"] == "holds"
    monkeypatch.setattr(AwaitedHelper, "has_a_core", lambda _: False)
    again, taken = shared(repo, tmp_path, monkeypatch, notes=notes)

    assert (again.findings, taken) == (first.findings, 0)
    assert b"Shelf" in searched
    assert b"Stock" not in searched
