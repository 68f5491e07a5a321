import json
import re

import pytest

from benchmarks.accuracy.__main__ import main
from benchmarks.accuracy.clones import Clones
from benchmarks.accuracy.labels import BUNDLED, NO_HEIR, Correction, Mention, Passage, digest, read_labels
from benchmarks.accuracy.scoring import score_note
from tests.support.repos import Repo

NOTE = "# Shop\n\n- Prices are in `src/prices.py`.\n- Carts are in `src/cart.py`.\n"
PLACE = ("owner/shop", "0" * 40, "CLAUDE.md")


@pytest.fixture
def shop(tmp_path):
    repo = Repo(tmp_path / "clones" / "owner+shop")
    prices = "def total(items):\n    return sum(items)\n"
    repo.commit({"CLAUDE.md": NOTE, "src/prices.py": prices, "src/cart.py": "CART = []\n"})
    repo.commit({"src/prices.py": None, "src/billing/prices.py": prices})
    (tmp_path / "repos.txt").write_text("owner/shop\n")
    return repo


@pytest.fixture
def run(tmp_path, capsys):
    def run(*arguments, status=0):
        assert (
            main([*(each.replace("@", f"{tmp_path}/") for each in arguments), f"--clones={tmp_path}/clones"]) == status
        )
        return "".join(capsys.readouterr())

    return run


def label_the_only_row(worksheet, **answers):
    row = json.loads(worksheet.read_text())
    worksheet.write_text(json.dumps(row | answers))
    return row


def figure(output, title):
    return re.search(rf"\| {re.escape(title)}[^|]*\| ([^|]*?) *\|", output)[1]


def test_a_drawn_alarm_is_labelled_taken_in_and_scored(shop, run, tmp_path):
    run("draw", "@repos.txt", "@sheet")
    row = label_the_only_row(tmp_path / "sheet", label="stale", fix_is_right=True)
    assert (row["text"], row["fix"], row["headings"]) == ("src/prices.py", "src/billing/prices.py", ["# Shop"])
    run("take", "@sheet", "--into", "@set.jsonl")
    assert "prices" not in (tmp_path / "set.jsonl").read_text()
    output = run("--set", "@set.jsonl")
    assert figure(output, "All alarms") == figure(output, "`now` right") == "100% (1/1)"
    assert "File exists" in run("draw", "@repos.txt", "@sheet", status=2)


def test_alarms_in_the_docs_are_drawn_apart(shop, run, tmp_path):
    shop.commit({"README.md": "Carts are in `src/cart.py`.\n"})
    shop.commit({"src/cart.py": None})

    run("draw", "@repos.txt", "@sheet", "--docs")

    assert label_the_only_row(tmp_path / "sheet")["note"] == "README.md"


def test_a_mined_correction_is_checked_with_the_old_note(shop, run, tmp_path):
    shop.commit({"CLAUDE.md": NOTE.replace("src/prices", "src/billing/prices").replace("Carts", "Baskets")})
    run("mine", "@repos.txt", "@sheet")
    row = label_the_only_row(tmp_path / "sheet", label="stale", kind="path")
    assert (row["line"], row["old_in_git"]["paths"], row["new_in_git"]["paths"]) == (3, [], ["src/billing/prices.py"])
    run("take", "@sheet", "--into", "@set.jsonl")
    with (tmp_path / "set.jsonl").open("r+") as labels:
        labels.write(labels.read().replace("owner/shop", "owner/absent"))
    output = run("--set", "@set.jsonl", status=3)
    assert figure(output, "Maintainers'") == figure(output, "`now` right") == "100% (1/1)"
    assert "Left out owner/absent" in output


def test_a_missing_clone_is_fetched(shop, tmp_path, home):
    (home / ".gitconfig").write_text(f'[url "{shop.path}"]\ninsteadOf = https://github.com/owner/shop.git\n')
    head = shop.git("rev-parse", "HEAD")
    assert Clones(tmp_path / "cache", may_fetch=True).open("owner/shop", [head]).lines(head, "CLAUDE.md")[0] == "# Shop"


def finding(line, text, verdict, rule="rule", observed=None, **more):
    claim = {"line": 1, "column": line.index(text) + 1, "text": text}
    explanation = {"rule": rule, "observed": observed or verdict}
    said = {"verdict": verdict, "severity": "error", "message": "", "now": None}
    return {"claim": claim, "explanation": explanation, **said, **more}


def test_each_mention_of_a_passage_counts_once_and_credits_its_rule():
    line = "alpha bravo.charlie delta echo foxtrot golf"
    truths = {"alpha": "stale", "bravo.charlie": "stale", "delta": "stale", "echo": "holds", "golf": "unsure"}
    labels = [Mention(*PLACE, 1, re.search(text, line).span(), truth) for text, truth in truths.items()]
    findings = [
        finding(line, "alpha", "gone", "proof"),
        finding(line, "alpha", "moved", "proof"),
        finding(line, "charlie", "holds"),
        finding(line, "delta", "holds", "cue", observed="gone"),
        finding(line, "echo", "holds"),
        finding(line, "foxtrot", "gone", "proof"),
        finding(line, "golf", "gone", "proof"),
    ]
    score = score_note([line], [Passage(*PLACE, (1, 1)), *labels], findings)
    met = {name: (score.figures[name, True], score.figures[name, False]) for name in ("found", "vouched", "alarms")}
    assert met == {"found": (1, 2), "vouched": (1, 2), "alarms": (1, 1)}
    assert score.figures["confirmed", True] == 1
    deeds = [("proof", "raised right"), ("proof", "raised wrong"), ("cue", "silenced right"), ("cue", "vouched")]
    assert score.rules == dict.fromkeys(deeds, 1)
    assert score_note([line], labels, findings).figures["alarms", False] == 0


def test_each_weight_is_counted_by_the_labels_that_it_applied_to():
    line = "alpha bravo"
    labels = [Mention(*PLACE, 1, (0, 5), "stale"), Mention(*PLACE, 1, (6, 11), "record")]
    findings = [finding(line, text, "gone", "proof") for text in line.split()]
    findings[0]["explanation"]["weights"] = {"tied": 2, "short": -1}
    findings[1]["explanation"]["weights"] = {"short": -1}

    assert score_note([line], labels, findings).weights == {("tied", True): 1, ("short", True): 1, ("short", False): 1}


@pytest.mark.parametrize(
    ("now", "written", "is_right"),
    [(digest("v50"), "50", True), (digest("50"), "150", False), (digest("9"), "50", False), (NO_HEIR, "50", False)],
)
def test_a_fix_is_right_only_if_it_writes_the_whole_word_in_that_place(now, written, is_right):
    line = "Needs v40 on 9 hosts"
    label = Correction(*PLACE, 1, (6, 9), "stale", now=now)
    assert score_note([line], [label], [finding(line, "40", "changed", replacement=written)]).figures["now", is_right]


@pytest.mark.parametrize("path", sorted(BUNDLED.glob("*.jsonl")), ids=lambda path: path.stem)
def test_bundled_labels_hold_no_text(path):
    mentions = [label for label in read_labels(path) if isinstance(label, Mention)]
    assert mentions
    assert all(re.fullmatch(r"(\d+:[0-9a-f]{12}|none)? [a-z_]*", f"{each.now} {each.kind}") for each in mentions)
