"""A check prints before the store knows of it. Nothing that a user can see may depend on that."""

import json
import os
import random
import subprocess
import sys

import pytest

from local.native_notes import MemoryRequest
from service.checks import direct
from service.checks.direct import check_after_edit, check_here
from service.checks.request import Check
from stilltrue.settings import Settings
from store import spool
from tests.support.cli import COMMAND, stilltrue, stilltrue_json
from tests.support.processes import wait_until
from tests.support.repos import Repo
from tests.support.seeds import seeds
from worker.analysts import pool


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine any check could become a live job."""
    monkeypatch.setattr(direct, "PATIENCE_SECONDS", 100)


def jobs():
    return stilltrue_json("job", "list")["items"]


def kept_bytes(home):
    return b"".join(file.read_bytes() for file in (home / "stilltrue").rglob("*") if file.is_file())


def test_a_repeated_check_loads_neither_the_store_nor_the_analysis(shop):
    first = stilltrue("check", status=1).stdout
    assert len(jobs()) == 1
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "check"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.stdout, loaded & {"sqlalchemy", "pydantic", "analysis.checking"}) == (first, set())


def test_a_spooled_check_is_a_job_like_any_other(shop, tmp_path):
    shop.write({"app/cart.py": "class Basket:\n    pass\n"})
    (tmp_path / "note.md").write_text("Use `Cart`.\n")
    check = Check(notes=["../note.md"])
    printed = check_here(check).content
    assert len(spool.waiting(spool.spool_of(Settings.from_environment()))) == 1
    (job,) = jobs()
    assert (job["state"], job["personal"]) == ("succeeded", True)
    assert stilltrue("job", "download", job["jobId"]).stdout.encode() == printed
    assert stilltrue("job", "rerun", job["jobId"], "--format", "json").stdout.encode() == printed
    # Naming the project, not its path, goes through the store.
    assert stilltrue("check", "shop", "--note", "../note.md", "--format", "json").stdout.encode() == printed
    events = map(json.loads, stilltrue("job", "watch", job["jobId"], "--format", "json").stdout.splitlines())
    assert [event["sequence"] for event in events] == list(range(1, job["sequence"] + 1))


def test_a_long_check_gives_the_bytes_of_a_quick_one(shop, monkeypatch, tmp_path):
    quick = check_here(Check()).content
    monkeypatch.setattr(direct, "PATIENCE_SECONDS", 0)
    events, settings = [], Settings(home=tmp_path / "other")
    assert check_here(Check(), events.append, settings).content == quick
    assert (events[-1].state, spool.waiting(spool.spool_of(settings))) == ("succeeded", [])


def test_a_running_server_sees_a_check_that_has_just_printed(shop, start_server, home):
    server = start_server(STILLTRUE_HOME=str(home / "stilltrue"), STILLTRUE_DATABASE_URL="")
    check_here(Check())
    with server.http() as http:
        assert [card["verdict"] for card in http.get("/v1/inbox?kind=stale").json()["cards"]] == ["moved"]


def test_a_project_keeps_its_id_when_it_gains_a_remote_before_it_is_recorded(shop):
    before = check_here(Check()).artifact["projects"][0]
    shop.git("remote", "add", "origin", "https://example.invalid/team/shop")
    after = check_here(Check()).artifact["projects"][0]
    assert (after["projectId"], after["repositoryIdentity"]) == (before["projectId"], "example.invalid/team/shop")
    assert check_here(Check()).artifact["projects"][0] == after
    assert len(jobs()) == 3


def test_erasing_a_snapshot_reaches_the_spool_and_the_remembered_result(shop, tmp_path, home):
    from service.context import local_context
    from service.notes.snapshots import erase_snapshot

    (tmp_path / "note.md").write_text("The password hint is marmalade.\n")
    digest = check_here(Check(notes=["../note.md"])).artifact["input"]["snapshots"][0]["digest"]
    assert b"marmalade" in kept_bytes(home)
    with local_context() as context:
        erase_snapshot(context, digest)
    assert b"marmalade" not in kept_bytes(home)


def test_a_consent_that_is_withdrawn_during_a_check_leaves_nothing_of_its_notes(shop, home):
    memory = home / ".codex/memories"
    memory.mkdir(parents=True)
    (memory / "MEMORY.md").write_text("The password hint is marmalade.\n")
    stilltrue("memory", "allow", "codex", status=0)

    def withdraw(step):
        stilltrue("memory", "revoke", "codex", status=0)

    assert check_here(Check(memory=MemoryRequest()), withdraw).artifact["input"]["snapshots"]
    assert (jobs(), b"marmalade" in kept_bytes(home)) == ([], False)


def test_many_waiting_checks_are_recorded_in_the_background(shop, monkeypatch):
    monkeypatch.setattr(spool, "_MAX_WAITING", 2)
    folder = spool.spool_of(Settings.from_environment())
    check_here(Check())
    assert len(spool.waiting(folder)) == 1
    check_here(Check())
    wait_until(lambda: not spool.waiting(folder), "the recording")
    assert [job["state"] for job in jobs()] == ["succeeded"] * 2


def test_a_damaged_spool_or_result_costs_only_itself(shop, home):
    first = check_here(Check()).content
    for file in (*(home / "stilltrue").glob("*.spool/0*"), *(home / "stilltrue/cache/results").iterdir()):
        file.write_bytes(file.read_bytes()[:-9] + bytes(9))
    assert check_here(Check()).content == first
    assert len(jobs()) == 1


def test_a_line_of_a_note_outside_git_keeps_its_date_when_another_is_added(shop, tmp_path):
    note, check = tmp_path / "note.md", Check(notes=["../note.md"])
    for time, text in ((1000, "First.\n"), (2000, "First.\nSecond.\n")):
        note.write_text(text)
        os.utime(note, (time, time))
        pinned = check_here(check).artifact["input"]
    assert pinned["snapshots"][0]["lineTimes"][:2] == [1000, 2000]
    assert check_here(check).artifact["input"] == pinned


def test_a_remembered_result_serves_once_the_projects_items_are_checked(shop):
    stilltrue("item", "add", "The cart is in `app/cart.py`.", "--project", ".", status=0)
    shop.commit({"app/cart.py": None})
    first, again = check_here(Check()), check_here(Check())
    assert [hit.truth.verdict for hit in again.stale_memory] == ["gone"]
    assert (again.content, again.stale_memory) == (first.content, first.stale_memory)
    assert len(spool.waiting(spool.spool_of(Settings.from_environment()))) == 1


def test_a_home_that_cannot_be_written_still_gets_the_report(shop, tmp_path, monkeypatch):
    other = Repo(tmp_path / "other")
    other.commit({"AGENTS.md": "See `a.py`.\n", "a.py": ""})
    expected = stilltrue("check", ".", "../other", status=1).stdout
    monkeypatch.setenv("STILLTRUE_HOME", str(shop.path / "CLAUDE.md" / "home"))
    monkeypatch.setenv("STILLTRUE_CORES", "1")
    done = stilltrue("check", ".", "../other", status=1)
    assert (done.stdout, "Nothing was recorded" in done.stderr) == (expected, True)


@pytest.mark.parametrize(
    ("edits", "checked"),
    [
        ({"app/other.py": "def tidy():\n    return 2\n"}, None),
        ({"new.py": "x = 1\n", "app/other.py": None}, None),
        ({"app/other.py": "def tidy():\n    return total\n"}, {"CLAUDE.md"}),
        ({"app/sums.py": "def total(): ...\n"}, {"CLAUDE.md"}),
        ({"app/cart.py": None}, {"[a] b/AGENTS.md"}),
        ({"GEMINI.md": "Call `tidy()`.\n"}, {"GEMINI.md"}),
        ({"package.json": "{}"}, {"CLAUDE.md", "[a] b/AGENTS.md"}),
    ],
)
def test_after_an_edit_only_the_notes_that_cite_it_are_checked(shop, edits, checked):
    sources = {"app/sums.py": "def total():\n    pass\n", "app/other.py": "def tidy():\n    return 1\n"}
    shop.commit({"CLAUDE.md": "Call `total()`.\n", "[a] b/AGENTS.md": "See `app/cart.py`.\n", **sources})
    assert check_after_edit(Check())
    shop.write(edits)
    result = check_after_edit(Check())
    assert (result and {note["note"] for note in result.artifact["projects"][0]["notes"]}) == checked
    assert check_after_edit(Check()) is None
    if result:
        whole = check_here(Check()).artifact["findings"]
        assert result.artifact["findings"] == [each for each in whole if each["claim"]["note"] in checked]


NAMES = ("load_cart", "save_order", "price_of", "send_mail")
PATHS = ("app/cart.py", "app/orders.py", "lib/cart.py", "lib/mail.py")


def random_change(repo, chance):
    def source():
        functions = (
            f"def {name}({chance.choice(['a', 'a, b'])}):\n    return {name!r}\n" for name in chance.sample(NAMES, 2)
        )
        return f"LIMIT = {chance.choice([10, 20])}\n" + "\n".join(functions)

    def note():
        lines = [f"- `{chance.choice(NAMES)}(a)` is in `{chance.choice(PATHS)}`.\n" for _ in range(4)]
        return "".join([*lines, "- `LIMIT` is 10.\n", f"- See `{chance.choice(PATHS)}:2`.\n"])

    present = [path for path in PATHS if (repo.path / path).exists()]
    old, new = chance.choice(present or [None]), chance.choice(PATHS)
    edits = [{new: source()}, {new: source()}, {"CLAUDE.md": note()}]
    if old:
        edits += [{old: None}, {old: None, new: (repo.path / old).read_text()} if old != new else {}]
    repo.write(chance.choice(edits) if present else {new: source(), "CLAUDE.md": note()})
    match chance.choice(["commit", "commit", "stage", "leave", "branch", "rewind", "collect"]):
        case "commit":
            repo.commit({})
        case "stage":
            repo.git("add", "--all")
        case "branch":
            repo.git("branch", "--force", "side", repo.commit({}))
            repo.git("reset", "--quiet", "--hard", "HEAD~")
        case "rewind":
            repo.git("commit", "--quiet", "--amend", "--all", "--no-edit", "--allow-empty")
        case "collect":
            repo.git("gc", "--quiet", "--prune=now")


@pytest.mark.parametrize("seed", seeds(3))
def test_warm_equals_cold_after_any_history_and_edits(tmp_path, seed):
    chance, repo = random.Random(seed), Repo(tmp_path / "shop")
    repo.commit({})
    warm, verdicts = Settings(home=tmp_path / "warm"), set()
    for step in range(6):
        for _ in range(chance.randint(1, 3)):
            random_change(repo, chance)
        check = Check(projects=[str(repo.path)], staged=chance.random() < 0.25)
        pool.close_idle()  # a new command has nothing in memory
        results = [check_here(check, settings=each) for each in (warm, warm, Settings(home=tmp_path / f"cold{step}"))]
        assert results[0].content == results[1].content == results[2].content
        verdicts |= {finding["verdict"] for finding in results[0].artifact["findings"]}
    assert len(verdicts) > 2
