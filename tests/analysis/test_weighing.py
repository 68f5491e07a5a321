"""No one sign settles a weak alarm. Their sum does, and words never count against what git proves."""

import re
from pathlib import Path

import pytest

from analysis.deciding.weighing import WEIGHTS
from reports.explanation import explanation_rows
from stilltrue.notes import DOC_NOTES, USUAL_NOTES
from tests.support.checks import analyse
from tests.support.repos import Repo

CODE = {"app/sync.py": "def push_all():\n    return 1\n", "app/main.py": "def pull_all():\n    return 2\n"}
ADVICE = "- Write clear messages.\n" * 12
STRANGERS = "- Call `open_widget`, `close_widget` and `spin_widget`.\n"
OURS = "- `app/main.py` has `pull_all`.\n"
MISSING = "- Refunds: `app/refunds.py`\n"


def finding_on(text, tmp_path, note, *changes, name="CLAUDE.md"):
    repo = Repo(tmp_path / "shop")
    for files in (CODE | {name: note}, *changes):
        repo.commit(files)
    return next(each for each in analyse(repo, note_globs=USUAL_NOTES).findings if each["claim"]["text"] == text)


@pytest.mark.parametrize(
    ("before", "rule"),
    [
        (ADVICE, "outweighed"),
        (ADVICE + OURS, "never_true"),
        (ADVICE + OURS + STRANGERS, "outweighed"),
        (STRANGERS, "never_true"),
        (f"# Layout\n{ADVICE}{OURS}{STRANGERS}", "never_true"),
    ],
)
def test_what_no_commit_had_is_doubted_only_where_several_things_speak_against_it(tmp_path, before, rule):
    assert finding_on("app/refunds.py", tmp_path, before + MISSING)["explanation"]["rule"] == rule


@pytest.mark.parametrize("appended", [ADVICE, STRANGERS * 5])
def test_what_is_appended_takes_no_point_away(tmp_path, appended):
    note = ADVICE + OURS + MISSING

    alone = finding_on("app/refunds.py", tmp_path / "alone", note)
    followed = finding_on("app/refunds.py", tmp_path / "followed", note + appended)

    assert followed["explanation"] == alone["explanation"]


def test_words_do_not_outweigh_a_break_that_git_proves(tmp_path):
    note = f"## 2026 examples, if needed (PR #12)\n{ADVICE}- Orders leave through `push_all`.\n"

    finding = finding_on("push_all", tmp_path, note, {"app/sync.py": "x = 1\n"})

    assert sum(finding["explanation"]["weights"].values()) < -2
    assert finding["severity"] == "warning"


@pytest.mark.parametrize(("before", "rule"), [(f"# Layout\n{ADVICE}", "broke_later"), (ADVICE, "lightly_tied")])
def test_a_plain_break_with_more_against_it_than_for_it_is_a_warning(tmp_path, before, rule):
    note = f"{before}- Orders leave through `push_all`.\n"

    assert finding_on("push_all", tmp_path, note, {"app/sync.py": "x = 1\n"})["explanation"]["rule"] == rule


@pytest.mark.parametrize(("before", "replacement"), [("", "send_all"), (ADVICE + STRANGERS, None)])
def test_fix_leaves_what_has_more_against_it_than_for_it(tmp_path, before, replacement):
    body = "():\n    orders = load_orders(pending=True)\n    return upload_batch(orders)\n"
    note, rule = f"{before}- If any, orders leave through `push_all`.\n", ".cursor/rules/orders.mdc"
    commits = ({"app/sync.py": f"def {name}{body}"} for name in ("push_all", "send_all"))

    finding = finding_on("push_all", tmp_path, note, *commits, name=rule)

    assert (finding["now"], finding.get("replacement")) == ("send_all", replacement)


def test_breaks_of_one_commit_bear_each_other_out(tmp_path):
    note = "- `app/sync.py` sends.\n- `app/main.py` fetches.\n"

    finding = finding_on("app/main.py", tmp_path, note, dict.fromkeys(CODE))

    weighed = dict(explanation_rows(finding))["weighed"]
    assert weighed == "at the top +2, tied +2, long path +1, shared cause +1, short -1; +5 in all"


def test_the_manual_lists_the_weights():
    manual = (Path(__file__).parents[2] / "docs/weights.md").read_text()

    rows = re.findall(r"^\| `(\w+)` \| ([+-]\d) \| (.+) \|$", manual, re.MULTILINE)

    assert rows == [(each.name, f"{each.points:+}", each.because) for each in WEIGHTS]


@pytest.mark.parametrize(("padding", "rule"), [(3, "outweighed"), (40, "slight")])
def test_a_line_that_moved_far_counts_for_more_than_one_that_moved_a_little(tmp_path, padding, rule):
    note = f"{ADVICE}- Orders leave through `push_all` (`sync.py:1`).\n"
    moved = {"app/sync.py": "x = 1\n" * padding + CODE["app/sync.py"]}

    assert finding_on("sync.py:1", tmp_path, note, moved)["explanation"]["rule"] == rule


def test_unknown_paths_that_are_appended_to_a_memory_leave_its_alarms(tmp_path):
    appended = "".join(f"\nSee `vendor{number}/lib/thing.py`.\n" for number in range(9))

    finding = finding_on("app/refunds.py", tmp_path, OURS + MISSING + appended, name=".serena/memories/shop.md")

    assert finding["verdict"] == "never_existed"


@pytest.mark.parametrize(("page", "rule"), [("README.md", "maybe_the_readers"), ("docs/orders.md", "outweighed")])
def test_a_page_of_the_docs_needs_more_points_than_a_readme(tmp_path, page, rule):
    repo = Repo(tmp_path / "shop")
    repo.commit(CODE | {page: f"{ADVICE}- Orders leave through `push_all`.\n"})
    repo.commit({"app/sync.py": "x = 1\n"})

    assert [each["explanation"]["rule"] for each in analyse(repo, note_globs=DOC_NOTES).findings] == [rule]
