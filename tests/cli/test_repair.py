"""`fix --write`, causes and explanations."""

import os
import re

import pytest

from tests.support.cli import stilltrue, stilltrue_json
from tests.support.homes import claude_memory


def test_write_changes_notes_in_the_work_tree_and_leaves_memory_to_a_patch(shop, home):
    line = "- Settings are in `app/config.py`.\n"
    index = claude_memory(home, shop.path, {"MEMORY.md": line}) / "MEMORY.md"
    os.utime(index, (shop.time - 60, shop.time - 60))
    (shop.path / "CLAUDE.md").chmod(0o640)
    done = stilltrue("fix", "--write", "--include-memory-content", cwd="app", status=0)
    assert "app/settings.py" in (shop.path / "CLAUDE.md").read_text()
    assert (shop.path / "CLAUDE.md").stat().st_mode & 0o777 == 0o640
    assert index.read_text() == line and "+++ b/MEMORY.md" in done.stdout and "CLAUDE.md" not in done.stdout
    assert shop.git("status", "--porcelain") == "M CLAUDE.md"


def test_a_check_promises_only_the_repairs_that_write_makes(shop, home):
    index = claude_memory(home, shop.path, {"MEMORY.md": "- Settings are in `app/config.py`.\n"}) / "MEMORY.md"
    os.utime(index, (shop.time - 60, shop.time - 60))
    done = stilltrue("check", "--include-memory-content", status=1)
    assert "MEMORY.md" in done.stdout
    promised = done.stderr.split(" repairs ")[1].split()[0]
    assert f"Fixed {promised} finding" in stilltrue("fix", "--write", "--include-memory-content", status=0).stderr


def test_write_leaves_a_read_only_note_and_one_outside_alone(shop, tmp_path):
    (shop.path / "CLAUDE.md").chmod(0o444)
    assert "read-only" in stilltrue("fix", "--write", status=0).stderr
    (tmp_path / "outside.md").write_text("See `app/config.py`.\n")
    assert "+See `app/settings.py`" in stilltrue("fix", "--write", "--note", tmp_path / "outside.md", status=0).stdout
    assert ((tmp_path / "outside.md").read_text(), shop.git("status", "--porcelain")) == ("See `app/config.py`.\n", "")


def test_a_links_text_follows_its_target(shop):
    guide = "# Guide\n\nA long text about how the shop is set up.\n"
    shop.commit({"docs/old.md": guide, "CLAUDE.md": "Read [old.md](docs/old.md#guide) and [this](docs/old.md).\n"})
    shop.commit({"docs/old.md": None, "docs/new.md": guide})
    stilltrue("fix", "--write", status=0)
    assert (shop.path / "CLAUDE.md").read_text() == "Read [new.md](docs/new.md#guide) and [this](docs/new.md).\n"


def test_a_correction_from_the_inbox_is_written(shop):
    stilltrue("check", status=1)
    card = stilltrue("inbox", "list", "--kind", "stale").stdout.split()[0]
    stilltrue("inbox", "accept", card, "--text", "Options live in `app/settings.py`.", status=0)
    stilltrue("fix", "--write", status=0)
    assert "- Options live in `app/settings.py`.\n" in (shop.path / "CLAUDE.md").read_text()


@pytest.fixture
def moved_folder(shop):
    files = {f"lib/old/part{number}.py": f"def part{number}():\n    return {number}\n" for number in range(20)}
    lines = "".join(f"- See `{path}`.\n" for path in files)
    shop.commit(files | {"AGENTS.md": lines, "GEMINI.md": lines})
    shop.git("mv", "lib/old", "lib/new")
    return shop.commit({}, "Move the folder")


def test_a_folder_move_is_one_entry(moved_folder):
    text = stilltrue("check", status=1).stdout
    assert "moved: lib/old/ → lib/new/" in text and "AGENTS.md:1-20" in text and len(text.splitlines()) < 20
    assert "app/config.py → app/settings.py" in text
    assert len(stilltrue("check", "--format", "markdown").stdout.splitlines()) < 20
    assert '40 lines in 2 notes ("AGENTS.md:1-20"' in stilltrue("hook").stdout
    assert "lib/new/part7.py" in stilltrue("check", "--verbose").stdout


def test_a_cause_a_commit_or_a_word_is_dismissed_at_once(shop, moved_folder):
    fingerprint = re.search(r"lib/new/ +\[(\w+)\]", stilltrue("check").stdout)[1]
    asked = ([fingerprint, "--cause"], [moved_folder[:7], "--cause"], ["lib/old", "--word"])
    (entries,) = {frozenset(stilltrue("dismiss", *each, status=0).stdout.splitlines()) for each in asked}
    assert sum(line.startswith("id = ") for line in entries) == 40
    shop.write({".stilltrue.toml": stilltrue("dismiss", "--word", "part1.py", status=0).stdout})
    assert "39 stale, 2 dismissed" in stilltrue("check").stdout


def test_explain_names_the_rule_that_decided(shop):
    (rule,) = [each["explanation"]["rule"] for each in stilltrue_json("check")["findings"] if each["since"]]
    text = stilltrue("check", "--explain", status=1).stdout
    assert re.search(rf"rule: +{rule}: \w", text) and all(f" {row}: " in text for row in ("read", "then", "today"))
