import os
import signal
import subprocess
import sys

import pytest

from tests.support.cli import stilltrue, stilltrue_json
from tests.support.hanging import HANGS, MARKERS, hung_groups, survivors
from tests.support.processes import wait_until
from tests.support.repos import Repo


@pytest.fixture
def remote(start_server, monkeypatch, tmp_path):
    """The `--server` option for a server that shares no home with the command."""
    server = start_server(STILLTRUE_ALLOW_LOCAL_REMOTES="1")
    monkeypatch.setenv("STILLTRUE_TOKEN", server.token)
    monkeypatch.setenv("STILLTRUE_HOME", str(tmp_path / "client-home"))
    return ["--server", server.url]


def test_a_server_checks_notes_unpushed_commits_and_edits_that_it_is_sent(shop, remote, tmp_path):
    shop.git("clone", "--quiet", ".", "../clone")
    clone = Repo(tmp_path / "clone")
    assert "[unknown_project]" in stilltrue("check", clone.path, *remote, status=2).stderr
    stilltrue("project", "add", shop.path.as_uri(), *remote, status=0)
    clone.commit({"app/unpushed.py": ""})
    clone.write({"app/edited.py": ""})
    (tmp_path / "note.md").write_text("\ufeffSee `app/unpushed.py`, `app/edited.py` and `app/cart.py`.\r\n")

    artifact = stilltrue_json("check", clone.path, "--note", "../note.md", *remote, status=0)
    assert [each["verdict"] for each in artifact["findings"]] == ["holds"] * 3
    clone.write({"AGENTS.md": "See `app/edited.py`.\n"})
    kept_back = stilltrue("check", *remote, cwd=clone.path)
    assert "only the name of 2 untracked files: AGENTS.md, app/edited.py" in kept_back.stderr
    assert "only the name" not in stilltrue("check", "--send", ".", *remote, cwd=clone.path).stderr
    clone.write({"AGENTS.md": None})
    clone.write({".git/info/exclude": "CLAUDE.local.md\n", "CLAUDE.local.md": "See `app/config.py`.\n"})
    patch = stilltrue("fix", *remote, cwd=clone.path, status=0).stdout
    assert "+- Settings are in `app/settings.py`." in patch and "CLAUDE.local.md" not in patch
    assert "moved" in stilltrue("check", "shop@main", *remote, cwd=clone.path, status=1).stdout
    job = stilltrue_json("job", "list", *remote)["items"][0]
    assert "succeeded" in stilltrue("job", "watch", job["jobId"], *remote, status=0).stdout
    assert "**moved**" in stilltrue("job", "download", job["jobId"], "--format", "markdown", *remote, status=0).stdout
    assert stilltrue_json("job", "list")["items"] == []
    card = stilltrue("inbox", "list", "--kind", "stale", *remote).stdout.split()[0]
    stilltrue("inbox", "dismiss", card, *remote, status=0)
    assert "1 dismissed" in stilltrue("check", *remote, cwd=clone.path, status=0).stdout


@pytest.mark.long
def test_ctrl_c_cancels_the_job_and_leaves_no_process(shop, tmp_path):
    shop.commit({"hangs.py": HANGS})
    (tmp_path / "hung").mkdir()
    command = [sys.executable, "-m", "tests.support.hanging", "symbols"]
    environment = os.environ | {MARKERS: str(tmp_path / "hung")}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        children = hung_groups(tmp_path / "hung")
        # A check becomes a job once it has taken a while.
        wait_until(lambda: stilltrue_json("job", "list", "--state", "running")["items"], "the job to start")
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith("Cancelled.\n")
    assert process.returncode == 130
    assert [job["state"] for job in stilltrue_json("job", "list")["items"]] == ["cancelled"]
    wait_until(lambda: not survivors(children), "the children to end")
