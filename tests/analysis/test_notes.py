"""Notes as people save them, links between them, and what must never reach an artifact."""

import json

import pytest

from tests.support.checks import alarms, analyse, note_of, verdicts
from tests.support.repos import Repo

NOTE = """---
name: cart
---
# Cart

- `cart_total` is in `app/cart.py`
- `CURRENCY` = "EUR"

```
app/
└── tax.py
```
"""


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"app/cart.py": "CURRENCY = 'EUR'\ndef cart_total():\n    pass\n", "app/tax.py": "rate = 19\n"})
    repo.commit({"app/cart.py": "CURRENCY = 'USD'\n", "app/tax.py": None})
    return repo


@pytest.mark.parametrize(
    "saved",
    [
        NOTE.replace("\n", "\r\n"),
        NOTE.replace("\n", "\r"),
        "\ufeff" + NOTE,
        NOTE.rstrip("\n"),
        NOTE.replace(" is in ", "\u00a0is\u00a0in\u00a0").replace(" = ", "\u00a0=\u00a0"),
        NOTE.replace('"EUR"', "“EUR”"),
        NOTE.replace("app/cart.py", "app\\cart.py"),
        NOTE.replace("name: cart\n---", "name: [cart\n"),
    ],
    ids=[
        "crlf",
        "cr",
        "bom",
        "no-final-newline",
        "no-break-spaces",
        "curly-quotes",
        "backslashes",
        "broken-front-matter",
    ],
)
def test_a_note_reads_the_same_however_it_is_saved(repo, saved):
    def outline(note):
        return [(found["claim"]["line"], found["verdict"], found["now"]) for found in analyse(repo, note).findings]

    assert outline(saved) == outline(NOTE)
    assert [verdict for _, verdict, _ in outline(NOTE)].count("gone") == 2


def test_a_note_that_is_not_utf8_is_named_and_the_others_are_checked(repo):
    result = analyse(repo, note_of(NOTE.encode("utf-16"), name="wide.md"), NOTE)

    assert result.summary["coverage"]["skipped"] == [{"path": "wide.md", "reason": "note_not_utf8", "hides": "note"}]
    assert "cart_total" in alarms(result.findings)


@pytest.mark.long
@pytest.mark.parametrize(
    "unit", ["[", "`", "` ``", "a/", "(", "**a", "x_y ", "<!--", "- ", "> ", "| a ", "a.b(", "1.2 "]
)
@pytest.mark.parametrize("width", [1 << 20, 2000])
def test_a_mebibyte_of_one_thing_ends(repo, unit, width):
    paragraph = (unit * (width // len(unit)))[: width - 2] + "\n\n"

    result = analyse(repo, paragraph * ((1 << 20) // width) if width > 2000 else paragraph * 8)

    assert alarms(result.findings) == {}


def test_secrets_are_masked_on_both_sides(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"c.py": "DB_PASSWORD = 'first-word'\nHOOK_ID = 'ghp_a1B2c3D4e5F6g7H8i9J0'\n"})
    repo.commit({"c.py": "DB_PASSWORD = 'second-word'\nHOOK_ID = 'ghp_z9Y8x7W6v5U4t3S2r1Q0'\n"})

    findings = analyse(repo, "`DB_PASSWORD = 'first-word'` and `HOOK_ID = 'ghp_a1B2c3D4e5F6g7H8i9J0'`").findings

    assert alarms(findings) == {"DB_PASSWORD = '••••'": "changed ••••", "HOOK_ID = '••••'": "changed ••••"}
    assert not any(secret in json.dumps(findings) for secret in ("-word", "ghp_"))
    assert not any("replacement" in finding for finding in findings)


def test_a_password_in_a_call_is_masked(repo):
    findings = analyse(repo, "`cart_total(password='open-sesame')`").findings

    assert alarms(findings) == {"cart_total(password='••••')": "gone"}


def test_a_committed_note_is_read_once_through_links_that_stay_inside(repo):
    for name, target in (("CLAUDE.md", "app/rules.txt"), ("AGENTS.md", "app/rules.txt"), ("QWEN.md", "../secret.md")):
        (repo.path / name).symlink_to(target)
    repo.commit({"app/rules.txt": "`cart_total`"})

    summary = analyse(repo, note_globs=("*.md",)).summary

    assert [note["note"] for note in summary["notes"]] == ["app/rules.txt"]
    assert summary["coverage"]["skipped"] == [{"path": "QWEN.md", "reason": "symlink", "hides": "note"}]


def test_links_between_committed_notes(tmp_path):
    repo = Repo(tmp_path / "shop")
    index = "[[Tax rules]], [[shipping]], [[someday]], [cart](cart.md), [stock](stock.md)\n"
    repo.commit(
        {"m/MEMORY.md": index, "m/t.md": "---\nname: tax-rules\n---\n", "m/shipping.md": "By sea.\n", "m/cart.md": ""}
    )
    repo.commit({"m/shipping.md": None})

    assert verdicts(analyse(repo, note_globs=("m",)).findings) == {
        "[[Tax rules]]": "holds",
        "[[shipping]]": "gone",
        "[[someday]]": "unchecked",
        "cart.md": "holds",
        "stock.md": "never_existed",
    }


def test_links_between_notes_outside_git(repo):
    note = note_of("[[user-role]], [a](user_role.md), [b](lost.md)", siblings=("note.md", "user_role.md"))

    assert verdicts(analyse(repo, note).findings) == {
        "[[user-role]]": "holds",
        "user_role.md": "holds",
        "lost.md": "gone",
    }


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("memory-bank/decisionLog.md", "unchecked"),
        ("memory-bank/journal/design.md", "unchecked"),
        ("memory-bank/2024_03_11_refactoring.md", "unchecked"),
        ("memory-bank/logging.md", "gone"),
        ("memory-bank/audit_2024_03_11.md", "gone"),
    ],
)
def test_a_note_that_is_filed_as_a_log_raises_no_alarm(tmp_path, path, verdict):
    repo = Repo(tmp_path / "shop")
    repo.commit({"app/cart.py": "total = 1\n", "app/main.py": "", path: "Totals are in `app/cart.py`.\n"})
    repo.commit({"app/cart.py": None})
    assert [finding["verdict"] for finding in analyse(repo, note_globs=("memory-bank",)).findings] == [verdict]


def test_a_pattern_of_many_stars_ends(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"a" * 60 + ".md": "", "aab.md": "See `aab.md`."})
    globs = ("*a" * 14 + "*b", "[z-a]", "*a*a*b*.m*d", "[[:alpha:]]\\", "é[^é]")
    assert [note["note"] for note in analyse(repo, note_globs=globs).summary["notes"]] == ["aab.md"]
