"""What spans projects and artifacts: moves between them, unbound notes, and evidence that comes back."""

import hashlib
from contextlib import closing

import pytest

from analysis.evidence import Verifier
from analysis.inputs import Passage
from stilltrue.errors import StilltrueError
from tests.support.checks import alarms, analyse, check_together, note_of, services, verdicts
from tests.support.repos import Repo

TOTAL = "def cart_total(lines):\n    return sum(line.price * line.count for line in lines)\n"


@pytest.fixture
def shop(tmp_path):
    return Repo(tmp_path / "shop")


@pytest.fixture
def billing(tmp_path):
    return Repo(tmp_path / "billing")


def test_a_move_is_followed_into_another_project(shop, billing):
    shop.commit({"app/cart.py": TOTAL, "app/main.py": ""})
    shop.commit({"app/cart.py": None})
    billing.commit({"sums/cart.py": TOTAL})

    findings = check_together([shop, billing], note_of("`cart_total`, `app/cart.py`", project_ids=("shop",)))

    assert alarms(findings) == {"cart_total": "moved sums/cart.py", "app/cart.py": "moved sums/cart.py"}
    assert {finding["nowProjectId"] for finding in findings} == {"billing"}
    assert findings[0]["evidence"][0]["projectId"] == "billing"


def test_a_namesake_in_another_project_is_no_move(shop, billing):
    shop.commit({"cart.py": TOTAL})
    shop.commit({"cart.py": ""})
    billing.commit({"cart.py": "def cart_total(session):\n    raise NotImplementedError(session)\n"})

    findings = check_together([shop, billing], note_of("`cart_total`", project_ids=("shop",)))

    assert alarms(findings) == {"cart_total": "gone"}


def test_boilerplate_that_another_project_has_too_is_no_move(shop, billing):
    boilerplate = {"tsconfig.json": '{"compilerOptions": {}}', "Package.swift": "let package = Package(name: name)"}
    shop.commit(boilerplate)
    shop.commit(dict.fromkeys(boilerplate))
    billing.commit(boilerplate)

    findings = check_together([shop, billing], note_of("`tsconfig.json`, `Package.swift`", project_ids=("shop",)))

    assert alarms(findings) == dict.fromkeys(boilerplate, "gone")


def test_an_unbound_note_is_stale_only_where_no_project_bears_it_out(shop, billing):
    shop.commit({"a.py": "def open_till():\n    pass\n\n\nTILL_COUNT = 2\n"})
    shop.commit({"a.py": ""})
    billing.commit({"b.py": "def open_till(key):\n    return Drawer(key).unlock()\n"})

    findings = check_together([shop, billing], note_of("`open_till`, `TILL_COUNT`"))

    assert alarms(findings) == {"TILL_COUNT": "gone"}
    assert findings[0]["reason"] == "holds_elsewhere"


def test_global_memory_is_only_stale_for_what_was_once_true_here(shop):
    shop.commit({"app/cart.py": TOTAL, "app/main.py": "PAGE_SIZE = 10\n", "config.yaml": "a: 1\n"})
    shop.commit({"app/cart.py": None, "config.yaml": None})
    note = note_of("`app/cart.py`, `app/theirs.py`, `PAGE_SIZE = 50`, `config.yaml`", discovered=True)

    assert alarms(analyse(shop, note).findings) == {"app/cart.py": "gone"}


def test_a_passage_about_another_project_is_not_checked(shop):
    shop.commit({"cart.py": TOTAL})
    shop.commit({"cart.py": ""})
    note = note_of("`cart_total`\n\n`cart_total`", passages=(Passage(1, 1, ()),))

    assert [finding["claim"]["line"] for finding in analyse(shop, note).findings] == [3]


def test_ranges_are_bytes_after_wide_characters_and_crlf(shop):
    content = "\ufeff# 価格 😀\r\nname = 'é'\r\n\r\ndef cart_total():\r\n    return 1\r\n".encode()
    shop.commit({"cart.py": content})

    (record,) = analyse(shop, "`cart_total`").findings[0]["evidence"]

    assert content[record["range"]["startByte"] : record["range"]["endByte"]] == b"def cart_total():\r\n    return 1"
    assert (record["range"]["startLine"], record["range"]["endLine"]) == (4, 5)
    assert record["contentDigest"] == hashlib.sha256(content).hexdigest()


def test_earlier_evidence_is_followed(shop):
    shop.commit({"cart.py": TOTAL})
    (record,) = analyse(shop, "`cart_total`").findings[0]["evidence"]
    rename = shop.commit({"cart.py": TOTAL.replace("cart_total", "basket_sum")})

    findings = analyse(shop, evidence=[record]).findings

    assert verdicts(findings) == {"cart_total": "renamed basket_sum"}
    assert findings[0]["since"] == rename


@pytest.mark.parametrize(
    "forgery",
    [
        {"symbol": "other"},
        {"path": "missing.py"},
        {"contentDigest": "0" * 64},
        {"revision": "0" * 40},
        {"revision": "--all"},
        {"language": "go"},
        {"range": {"startByte": 0, "endByte": 14}},
    ],
)
def test_forged_evidence_is_refused(shop, forgery):
    shop.commit({"cart.py": TOTAL})
    (record,) = analyse(shop, "`cart_total`").findings[0]["evidence"]

    with closing(Verifier(shop.git_dir, {}, services())) as verifier:
        verifier.verify(record)
        with pytest.raises(StilltrueError) as refusal:
            verifier.verify(record | forgery)

    assert refusal.value.code == "forged_evidence"
