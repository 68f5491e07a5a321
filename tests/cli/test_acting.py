import json
import os
import re
import subprocess

import pytest

from tests.support.cli import stilltrue, stilltrue_json


def fingerprint(report):
    return re.search(r"\[([0-9a-f]{8})\]", report)[1]


def test_a_fixed_note_holds_and_keeps_its_bytes_behind_a_link(shop):
    note = "\ufeff# Shop\r\n\r\nSettings are in `app/config.py`."
    shop.write({"CLAUDE.md": note})
    (shop.path / "AGENTS.md").symlink_to("CLAUDE.md")
    shop.commit({})
    subprocess.run(["git", "apply"], input=stilltrue("fix", status=0).stdout.encode(), check=True)
    assert (shop.path / "CLAUDE.md").read_bytes() == note.replace("config", "settings").encode()
    assert {each["verdict"] for each in stilltrue_json("check", status=0)["findings"]} == {"holds"}


def test_a_note_outside_the_repository_is_fixed_by_the_command_shown(shop, tmp_path):
    note = tmp_path / "my memory/MEMORY.md"
    note.parent.mkdir()
    note.write_text("Settings are in `app/config.py`.\n")
    done = stilltrue("fix", "--note", note, status=0)
    subprocess.run(re.search("pipe it to: (.*)", done.stderr)[1], shell=True, input=done.stdout.encode(), check=True)
    assert note.read_text() == "Settings are in `app/settings.py`.\n"


@pytest.mark.parametrize(
    ("notes", "command"),
    [
        (["CLAUDE.md", "app/CLAUDE.md"], "git -C .. apply"),
        (["docs/CLAUDE.md"], "git -C .. apply"),
        (["app/CLAUDE.md", "app/app/CLAUDE.md"], "git apply"),
        (["app/app/CLAUDE.md"], "git apply"),
    ],
)
def test_from_a_subfolder_the_patch_applies_by_the_command_shown(shop, notes, command):
    shop.commit({"CLAUDE.md": "Nothing.\n"} | dict.fromkeys(notes, "Settings are in `app/config.py`.\n"))
    done = stilltrue("fix", cwd="app", status=0)
    assert f"pipe it to: {command}\n" in done.stderr
    if command != "git apply":
        assert subprocess.run(["git", "apply"], cwd="app", input=done.stdout.encode()).returncode != 0
    subprocess.run(command.split(), cwd="app", input=done.stdout.encode(), check=True)
    assert all("settings.py" in (shop.path / note).read_text() for note in notes)


def test_a_note_that_differs_from_the_checked_revision_is_left_out(shop):
    shop.write({"CLAUDE.md": "Rewritten.\n"})
    done = stilltrue("fix", ".@HEAD", status=0)
    assert (done.stdout, "has changed since it was checked" in done.stderr) == ("", True)


def test_a_dismissed_finding_stays_in_the_artifact_and_returns_with_new_evidence(shop):
    entry = stilltrue("dismiss", fingerprint(stilltrue("check").stdout), "--reason", "Generated", status=0).stdout
    shop.commit({".stilltrue.toml": entry})
    assert "moved" in {each["verdict"] for each in stilltrue_json("check", ".@HEAD", status=0)["findings"]}
    assert stilltrue("fix", status=0).stdout == ""
    assert stilltrue_json("inbox", "list", "--kind", "stale")["cards"] == []
    shop.git("mv", "app/settings.py", "app/options.py")
    shop.commit({})
    assert "app/options.py" in stilltrue("check", status=1).stdout


def test_a_dismissal_in_the_inbox_quiets_the_users_own_checks_and_can_be_shared(shop):
    found = fingerprint(stilltrue("check", status=1).stdout)
    stilltrue("inbox", "dismiss", stilltrue("inbox", "list", "--kind", "stale").stdout.split()[0], status=0)
    assert "1 dismissed" in stilltrue("check", status=0).stdout
    assert stilltrue("fix", status=0).stdout == ""
    assert found in stilltrue("baseline", status=0).stdout
    assert found in stilltrue("dismiss", found, status=0).stdout


def test_a_comment_in_the_note_dismisses_its_finding(shop):
    comment = stilltrue("dismiss", fingerprint(stilltrue("check").stdout), "--inline", status=0).stdout.strip()
    shop.commit({"CLAUDE.md": (shop.path / "CLAUDE.md").read_text().replace("config.py`.", f"config.py`. {comment}")})
    assert "1 dismissed" in stilltrue("check", status=0).stdout


def test_with_a_baseline_only_new_findings_fail_in_any_clone(shop, tmp_path):
    shop.commit({".stilltrue-baseline.json": stilltrue("baseline", status=0).stdout})
    shop.git("clone", "--quiet", ".", "../clone")
    assert "1 in the baseline" in stilltrue("check", "../clone", status=0).stdout
    shop.commit({"app/cart.py": None})
    [result] = json.loads(stilltrue("check", "--format", "sarif", status=1).stdout)["runs"][0]["results"]
    assert result["ruleId"] == "gone"


def test_settings_choose_notes_but_never_outside_the_repository(shop, tmp_path):
    (tmp_path / "secret.md").write_text("See `app/config.py`.\n")
    (shop.path / "leak.md").symlink_to("../secret.md")
    patterns = ["!CLAUDE.md", "docs/*.md", "../secret.md", str(tmp_path / "secret.md"), "leak.md"]
    shop.write({".stilltrue.toml": f"notes = {json.dumps(patterns)}", "docs/a.md": "See `app/cart.py`.\n"})
    assert [each["claim"]["note"] for each in stilltrue_json("check")["findings"]] == ["docs/a.md"]
    (shop.path / ".stilltrue.toml").unlink()
    (shop.path / ".stilltrue.toml").symlink_to("../secret.md")
    stilltrue("check", status=1)


def test_a_diff_of_two_revisions_shows_what_went_stale(shop, tmp_path):
    for name, revision in (("old", "HEAD~"), ("new", "HEAD")):
        (tmp_path / name).write_text(stilltrue("check", f".@{revision}", "--format", "json").stdout)
    text = stilltrue("diff", "../old", "../new", status=1).stdout
    assert "CLAUDE.md:3  app/config.py: holds → moved (app/settings.py)" in text
    assert len(stilltrue_json("diff", "../new", "../old", status=0)["resolved"]) == 1


def test_verify_accepts_real_evidence_and_refuses_forged(shop, tmp_path):
    shop.write({"app/new.py": "def uncommitted():\n    pass\n"})
    artifact = stilltrue_json("symbols", status=0)
    genuine = json.dumps(artifact).encode()
    assert stilltrue("verify", "-", input=genuine, cwd=tmp_path, status=0).stdout.endswith(
        "\n3 evidence records: 3 genuine.\n"
    )
    elsewhere = os.environ | {"STILLTRUE_HOME": str(tmp_path / "other")}
    stilltrue("verify", "-", "shop", input=genuine, cwd=tmp_path, env=elsewhere, status=0)
    assert "no clone here" in stilltrue("verify", "-", input=genuine, cwd=tmp_path, env=elsewhere, status=3).stdout
    artifact["symbols"][0]["symbol"] = "Invented"
    found = stilltrue_json("verify", "-", input=json.dumps(artifact).encode(), status=1)
    assert (found["genuine"], [each["evidence"]["symbol"] for each in found["false"]]) == (2, ["Invented"])
    artifact["symbols"][1]["range"]["endByte"] = 10**30
    assert "1 genuine, 2 false" in stilltrue("verify", "-", input=json.dumps(artifact).encode(), status=1).stdout
    damaged = json.dumps(artifact | {"input": {"projects": [1]}}).encode()
    assert "[invalid_artifact]" in stilltrue("verify", "-", input=damaged, status=2).stderr


def test_earlier_evidence_is_followed_to_today(shop):
    earlier = stilltrue("symbols", ".@HEAD~", "--format", "json").stdout.encode()
    findings = stilltrue_json("check", "--evidence", "-", input=earlier, status=1)["findings"]
    followed = {(each["verdict"], each["now"]) for each in findings if each["claim"]["kind"] == "evidence"}
    assert followed == {("holds", None), ("moved", "app/settings.py")}
