"""Merges, splits, work trees and clones that lack something."""

import subprocess

import pytest

from analysis.inputs import Limits, Overlay, OverlayFile
from tests.analysis.clones import clone
from tests.support.checks import DirectParser, MemoryCache, alarms, analyse, note_of, services, verdicts
from tests.support.repos import Repo

TOTAL = "def cart_total(lines):\n    return sum(line.price * line.count for line in lines)\n"
SHIP = "def ship_order(order):\n    return carrier.book(order.address, order.weight)\n"


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop")


def test_a_move_on_a_side_branch_is_blamed_on_its_merge(repo):
    repo.commit({"a/cart.py": TOTAL})
    repo.git("switch", "--quiet", "--create", "side")
    repo.commit({"a/cart.py": None, "b/cart.py": TOTAL})
    repo.commit({"b/cart.py": SHIP})
    repo.git("switch", "--quiet", "main")
    repo.commit({"other.py": ""})
    repo.git("merge", "--quiet", "--no-edit", "side")

    (finding,) = analyse(repo, "See `a/cart.py`.").findings

    assert (finding["verdict"], finding["now"]) == ("moved", "b/cart.py")
    assert finding["since"] == repo.git("rev-parse", "HEAD")


def test_a_deletion_made_in_a_merge_is_seen(repo):
    repo.commit({"a/cart.py": TOTAL})
    repo.git("switch", "--quiet", "--create", "side")
    repo.commit({"side.py": ""})
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--no-commit", "side")
    merge = repo.commit({"a/cart.py": None})

    findings = analyse(repo, "`cart_total` is in `a/cart.py`.").findings

    assert [(finding["verdict"], finding["since"]) for finding in findings] == [("gone", merge)] * 2


def test_a_split_names_every_part_and_offers_no_fix(repo):
    repo.commit({"app/orders.py": TOTAL + SHIP})
    repo.commit({"app/orders.py": None, "app/cart.py": TOTAL, "app/shipping.py": SHIP})

    (finding,) = analyse(repo, "See `app/orders.py`.").findings

    assert (finding["verdict"], finding["reason"]) == ("moved", "split")
    assert sorted(finding["splitInto"]) == ["app/cart.py", "app/shipping.py"]
    assert "replacement" not in finding


def test_one_claim_keeps_its_id_and_shows_where_it_holds(repo):
    first = repo.commit({"cart.py": TOTAL})
    repo.commit({"cart.py": ""})

    (then,) = analyse(repo, "Use `cart_total`.", revision=first).findings
    (now,) = analyse(repo, "A new first line.\n\nUse `cart_total`.").findings

    assert (then["verdict"], now["verdict"]) == ("holds", "gone")
    assert then["id"] == now["id"]
    assert then["basis"] != now["basis"]
    assert now["formerEvidence"] == then["evidence"]


def test_uncommitted_edits_count_and_are_blamed_on_no_commit(repo):
    repo.commit({"page.py": "PAGE_SIZE = 10\n", "cart.py": TOTAL})
    overlay = Overlay("f" * 64, {"page.py": OverlayFile(b"PAGE_SIZE = 30\n")}, deleted=("cart.py",))

    findings = analyse(repo, "`PAGE_SIZE = 30`, and `cart_total`.", overlay=overlay).findings

    assert verdicts(findings) == {"PAGE_SIZE": "holds", "PAGE_SIZE = 30": "holds", "cart_total": "gone"}
    assert findings[0]["evidence"][0]["workingTreeDigest"] == overlay.digest
    assert findings[-1]["since"] is None


def test_a_committed_note_dates_each_line_by_itself(repo):
    repo.commit({"a/cart.py": TOTAL, "a/ship.py": SHIP, "a/x.py": "", "CLAUDE.md": "Totals moved to `a/cart.py`.\n"})
    repo.commit({"a/cart.py": None, "a/ship.py": None})
    repo.commit({"CLAUDE.md": "Totals moved to `a/cart.py`.\n\nIt was slow, so `a/ship.py` had a rewrite.\n"})

    assert alarms(analyse(repo, note_globs=("CLAUDE.md",)).findings) == {"a/cart.py": "gone"}


def test_a_corrected_line_number_is_not_corrected_again(repo):
    note = "The call to `ship_order` is slow at `m.py:%d`.\n"
    repo.commit({"m.py": "a = 1\nb = 2\nship_order()\n"})
    for _ in range(3):
        repo.commit({"m.py": "wait_for_carrier()\n" + "\n" * 5 + "ship_order()\n"})
    repo.commit({"CLAUDE.md": note % 1})
    repo.commit({"m.py": "a = 1\nb = 2\nwait_for_carrier()\n" + "\n" * 5 + "ship_order()\n"})
    assert alarms(analyse(repo, note_globs=("CLAUDE.md",)).findings) == {"m.py:1": "changed 3"}

    repo.commit({})
    repo.commit({"CLAUDE.md": note % 3})

    assert alarms(analyse(repo, note_globs=("CLAUDE.md",)).findings) == {}


def test_a_shallow_clone_never_says_never(repo):
    repo.commit({"src/cart.py": TOTAL})
    repo.commit({"src/cart.py": None, "src/ship.py": SHIP})

    result = analyse(clone(repo, "--depth=1"), "See `src/cart.py`.")

    assert [(found["verdict"], found["reason"]) for found in result.findings] == [("unchecked", "incomplete_history")]
    assert result.summary["coverage"]["state"] == "partial"


def test_a_partial_clone_is_read_without_fetching(repo):
    repo.commit({"src/cart.py": TOTAL, "src/ship.py": SHIP})
    repo.commit({"src/cart.py": None})
    copy = clone(repo, "--filter=blob:none")
    packs = sorted((copy.git_dir / "objects" / "pack").iterdir())

    result = analyse(copy, "`src/cart.py`, `cart_total`, `ship_order`")

    assert result.summary["coverage"]["skipped"][0] == {"path": ".", "reason": "incomplete_history", "hides": "history"}
    assert verdicts(result.findings) == {"src/cart.py": "gone", "cart_total": "unchecked", "ship_order": "holds"}
    assert sorted((copy.git_dir / "objects" / "pack").iterdir()) == packs


def test_sha256_repositories_are_read(tmp_path):
    repo = Repo(tmp_path / "shop", "--object-format=sha256")
    repo.commit({"cart.py": TOTAL})
    removal = repo.commit({"cart.py": ""})

    assert [finding["since"] for finding in analyse(repo, "`cart_total`").findings] == [removal]


@pytest.mark.parametrize(
    ("reason", "options", "heir"),
    [
        ("parser_deadline", {"using": services(parser=DirectParser(refuses=b"slow"))}, "z.py"),
        ("max_files", {"limits": Limits(max_files=1)}, "z.py"),
        ("max_bytes", {"limits": Limits(max_bytes=10)}, "z.py"),
    ],
)
def test_what_was_skipped_is_named_and_yields_neither_gone_nor_evidence(repo, reason, options, heir):
    repo.commit({"cart.py": TOTAL})
    repo.commit({"cart.py": "x = 1\n", heir: f"slow = 1\n{TOTAL}"})

    result = analyse(repo, "`cart_total`", **options)

    hides = "project" if "limits" in options else "claim"
    assert [(found["verdict"], found["evidence"]) for found in result.findings] == [("unchecked", [])]
    assert result.summary["coverage"]["skipped"] == [{"path": heir, "reason": reason, "hides": hides}]


def test_a_missing_blob_is_named(repo):
    repo.commit({"cart.py": TOTAL})
    repo.commit({"cart.py": "x = 1\n", "z.py": f"y = 2\n{TOTAL}"})
    blob = repo.git("rev-parse", "HEAD:z.py")
    (repo.git_dir / "objects" / blob[:2] / blob[2:]).unlink()

    result = analyse(repo, "`cart_total`")

    assert verdicts(result.findings) == {"cart_total": "unchecked"}
    assert result.summary["coverage"]["skipped"] == [{"path": "z.py", "reason": "missing_object", "hides": "project"}]


def test_an_unsupported_file_that_no_claim_touches_is_only_counted(repo):
    repo.commit({"cart.py": TOTAL, "ui.pl": "print(1)\n"})

    coverage = analyse(repo, "`cart_total`").summary["coverage"]

    assert (coverage["state"], coverage["unsupported"]) == ("available", {".pl": 1})


def test_paths_inside_submodules_and_links_are_not_judged(repo):
    commit = repo.commit({"src/cart.py": TOTAL, "odd\tname\n.py": "", "blob.py": b"\0\1cart_total"})
    (repo.path / "link").symlink_to("src")
    repo.git("add", "link")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},deps")
    repo.git("commit", "--quiet", "--message", "Add both")

    result = analyse(repo, "`deps/lib/a.py`, `link/cart.py`, `cart_total`")

    assert [finding.get("reason") for finding in result.findings] == ["submodule", "symlink", None]


def test_a_warm_check_gives_the_same_and_walks_only_new_commits(repo, monkeypatch):
    repo.commit({"cart.py": TOTAL, "ship.py": SHIP})
    repo.commit({"cart.py": None})
    note, cache = note_of("`cart_total`, `ship_order`, `cart.py`"), MemoryCache()
    analyse(repo, note, using=services(cache))
    newest = repo.commit({"ship.py": ""})
    walked, run = [], subprocess.run

    def watched(command, **options):
        if "diff-tree" in command:
            walked.extend(line.split()[0] for line in options["input"].decode().splitlines())
        return run(command, **options)

    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", watched)
        warm = analyse(repo, note, using=services(cache))

    assert walked == [newest]
    assert warm == analyse(repo, note)


def test_a_folder_is_followed_although_a_later_branch_repeats_its_move(tmp_path):
    repo = Repo(tmp_path / "shop")
    files = {name: f"export const {name} = 'the content of {name}';\n" for name in ("cart", "order")}
    repo.commit({f"src/{name}.ts": text for name, text in files.items()})
    repo.git("branch", "topic")
    repo.commit(
        dict.fromkeys(f"src/{name}.ts" for name in files) | {f"web/{name}.ts": text for name, text in files.items()}
    )
    repo.git("switch", "--quiet", "topic")
    repo.commit({"README": "Shop\n"})
    repo.git("merge", "--quiet", "--no-edit", "main")
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-edit", "--no-ff", "topic")
    assert alarms(analyse(repo, "The code is in `src/`.").findings) == {"src/": "moved web/"}
