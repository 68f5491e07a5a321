import hashlib
import json
import os
import re
import subprocess
import sys

import pytest

from tests.support.cli import COMMAND, stilltrue, stilltrue_json
from tests.support.repos import Repo


def verdicts(artifact):
    return {(each["claim"]["note"], each["claim"]["text"]): each["verdict"] for each in artifact["findings"]}


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_bare_check_reports_the_stale_claim_and_changes_nothing(shop):
    before = files_of(shop.path)
    text = stilltrue("check", status=1, cwd=shop.path / "app").stdout
    assert f"Since {shop.git('rev-parse', 'HEAD')[:7]} Rename the settings module" in text
    assert "../CLAUDE.md:3  error    moved: app/config.py → app/settings.py" in text
    assert files_of(shop.path) == before


def test_the_work_tree_includes_edits_and_a_revision_does_not(shop, tmp_path):
    shop.write({"app/cart.py": None})
    odd = shop.path.rename(tmp_path / "a@b")
    artifact = stilltrue_json("check", odd, f"{odd}@main@{{1}}", cwd=tmp_path, status=1)
    found = {("workingTreeDigest" in each, each["claim"]["text"], each["verdict"]) for each in artifact["findings"]}
    assert found == {
        (True, "app/config.py", "moved"),
        (True, "app/cart.py", "gone"),
        (False, "app/config.py", "holds"),
        (False, "app/cart.py", "holds"),
    }


def test_named_notes_replace_the_committed_ones_and_keep_their_typed_names(shop, tmp_path):
    shop.commit({"docs/inside.md": "See `app/cart.py`.\n"})
    (tmp_path / "memory/deep").mkdir(parents=True)
    (tmp_path / "memory/deep/outside.md").write_text("See `app/settings.py`.\n")
    (tmp_path / "memory/private.pdf").write_text("not a note")
    os.utime(tmp_path / "memory/deep/outside.md", (0, 1_760_000_000))
    artifact = stilltrue_json("check", "--note", "./docs//inside.md", "--note", "../memory/", status=0)
    assert verdicts(artifact) == {
        ("./docs//inside.md", "app/cart.py"): "holds",
        ("../memory/deep/outside.md", "app/settings.py"): "holds",
    }
    inside, outside = artifact["input"]["snapshots"]
    assert (inside["projectIds"], inside["repositoryPath"]) == (
        [artifact["projects"][0]["projectId"]],
        "docs/inside.md",
    )
    assert ("projectIds" in outside, outside["writtenAt"], outside["siblings"]) == (
        False,
        1_760_000_000,
        ["outside.md"],
    )


def test_notes_that_cannot_be_read_are_named_and_the_rest_are_checked(shop, tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    (notes / "good.md").write_text("See `app/cart.py`.\n")
    (notes / "latin.md").write_bytes("ok\ncafé".encode("latin-1"))
    (notes / "huge.md").write_bytes(b"x" * ((1 << 20) + 1))
    (notes / "link.md").symlink_to(shop.path / "CLAUDE.md")
    os.mkfifo(notes / "pipe.md")
    done = stilltrue("check", "--note", notes, "--format", "json", status=3)
    assert list(verdicts(json.loads(done.stdout))) == [(f"{notes}/good.md", "app/cart.py")]
    assert "huge.md: It is over 1 MiB" in stilltrue("check", "--note", notes, "--allow-partial", status=0).stdout
    for name, cause in {
        "latin": "not UTF-8 (line 2)",
        "huge": "over 1 MiB",
        "link": "links out",
        "pipe": "regular",
    }.items():
        assert any(f"{name}.md" in line and cause in line for line in done.stderr.splitlines())


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([".@nowhere"], "unknown_revision"),
        ([".@--output=x"], "invalid_revision"),
        (["../nowhere"], "unknown_project"),
        ([".."], "not_a_repository"),
        (["../empty"], "no_commits"),
        (["--all"], "no_projects"),
        (["--note", "nowhere.md"], "note_not_found"),
        (["--note", ".git/index"], "note_not_utf8"),
        (["--evidence", "CLAUDE.md"], "invalid_artifact"),
        (["--baseline", "CLAUDE.md"], "invalid_baseline"),
        (["--timeout-ms", str(1 << 60)], "invalid_request"),
        (["--server", "localhost"], "invalid_server"),
    ],
)
def test_bad_input_exits_2_with_its_code(shop, tmp_path, arguments, code):
    Repo(tmp_path / "empty")
    done = stilltrue("check", *arguments, status=2)
    assert (done.stdout, done.stderr.endswith(f"[{code}]\n")) == ("", True), done.stderr


def test_a_project_that_has_vanished_fails_alone_and_can_be_run_again(shop, tmp_path):
    shop.commit({"CLAUDE.md": "See `app/cart.py`.\n"})
    other = Repo(tmp_path / "other")
    other.commit({"a.py": ""})
    stilltrue("project", "add", ".", other.path, status=0)
    other.path.rename(tmp_path / "away")
    artifact = stilltrue_json("check", "--all", status=3, cwd=tmp_path)
    assert [each["code"] for each in artifact["failures"]] == ["repository_unavailable"]
    assert verdicts(artifact) == {("CLAUDE.md", "app/cart.py"): "holds"}
    assert "stilltrue project remove" in stilltrue("check", "--all", status=3, cwd=tmp_path).stdout
    (tmp_path / "away").rename(other.path)
    job = stilltrue_json("job", "list")["items"][0]
    assert "other@" in stilltrue("job", "rerun", job["jobId"], "--failed", status=0).stdout
    stilltrue("project", "remove", "other", status=0)
    assert [each["name"] for each in stilltrue_json("project", "list")["items"]] == ["shop"]


def test_a_job_can_be_found_watched_and_downloaded_afterwards(shop):
    printed = stilltrue("symbols", "--format", "json", status=0).stdout
    assert {each["symbol"] for each in json.loads(printed)["symbols"]} == {"Cart", "load_settings"}
    [job] = stilltrue_json("job", "list")["items"]
    assert job["result"]["digest"] == hashlib.sha256(printed.encode()).hexdigest()
    assert stilltrue("job", "download", job["jobId"], status=0).stdout == printed
    events = stilltrue("job", "watch", job["jobId"], "--format", "json", status=0).stdout.splitlines()
    assert [json.loads(line)["sequence"] for line in events] == list(range(1, job["sequence"] + 1))
    assert "[job_finished]" in stilltrue("job", "cancel", job["jobId"], status=2).stderr


def test_nothing_is_imported_from_the_repository_under_check(shop):
    trap = "raise SystemExit('imported from the repository')\n"
    shop.commit({f"{name}/__init__.py": trap for name in ("api", "worker", "analysis", "click", "msgspec", "fixtures")})
    assert "moved" in stilltrue("check", status=1, forked=False, env=os.environ | {"PYTHONPATH": "."}).stdout


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"sqlalchemy", "pydantic", "msgspec"}),
        (["job", "list"], {"analysis", "markdown_it"}),
        (["check"], {"tree_sitter", "markdown_it"}),
    ],
)
def test_a_local_command_loads_only_what_it_needs(shop, arguments, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert loaded & {"fastapi", "alembic", "httpx", "arq", "psycopg", *unwanted} == set()


def test_every_listed_command_has_help():
    from cli.root import SECTIONS, run

    assert {run([name, "--help"]) for section in SECTIONS.values() for name in section} == {0}


def test_the_demo_finds_each_kind_of_staleness_and_its_patch_cures_them(home):
    text = stilltrue("demo", status=0).stdout
    for expected in (
        "renamed: load_cfg → read_settings",
        "→ app/settings.py",
        "→ 200",
        "gone: coupons.py",
        "moved: app/refunds.py → billing/refunds.py in payments",
        "AGENTS.md:3",
    ):
        assert expected in text
    folder = home / "stilltrue/demo"
    stilltrue("check", "shop@HEAD~4", cwd=folder, status=0)
    patch = stilltrue("fix", "shop", "payments", cwd=folder, status=0).stdout
    subprocess.run(["git", "apply"], cwd=folder, input=patch.encode(), check=True)
    assert "├── settings.py      # settings\n" in (folder / "shop/CLAUDE.md").read_text()
    left = verdicts(stilltrue_json("check", "shop", "payments", cwd=folder))
    assert {text for (_, text), verdict in left.items() if verdict != "holds"} == {"coupons.py", "app/refunds.py"}


def test_help_leads_with_what_a_developer_needs():
    first = stilltrue("--help", status=0).stdout.split("Start here:\n")[1].split("\n\n")[0]
    assert re.findall(r"(?m)^  (\w+)", first) == ["init", "check", "fix", "dismiss", "baseline", "demo"]


def test_a_mistyped_command_gets_a_suggestion():
    assert "'check'" in stilltrue("chekc", status=2).stderr


def test_a_usual_note_that_git_ignores_is_checked_and_fixed_but_no_other_ignored_file(shop, tmp_path):
    stale = "See `app/config.py`.\n"
    settings = 'notes = [".env", "!GEMINI.md", "!CLAUDE.md"]'
    shop.commit({".gitignore": "CLAUDE.local.md\nAGENTS.md\nGEMINI.md\n.env\n", ".stilltrue.toml": settings})
    shop.write({"CLAUDE.local.md": stale, "GEMINI.md": stale, ".env": stale, "../outside.md": stale})
    (shop.path / "AGENTS.md").symlink_to("../outside.md")
    assert [each["claim"]["note"] for each in stilltrue_json("check", status=1)["findings"]] == ["CLAUDE.local.md"]
    assert stilltrue_json("check", ".@HEAD", status=0)["findings"] == []
    assert "+++ b/CLAUDE.local.md" in stilltrue("fix", status=0).stdout


def test_a_committed_note_that_is_not_utf8_is_named_with_the_remedy(shop):
    shop.commit({"AGENTS.md": "Café: `app/cart.py`".encode("cp1252")})
    assert "AGENTS.md: It is not UTF-8. Save it as UTF-8." in stilltrue("check", status=1).stdout
