"""Runs the shell and Python examples of each page of the manual, in order, in the demo's repository.

An example that cannot run here says so in its fence: `sh no-run`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from fixtures import build_repository, demo_histories
from stilltrue.system import kill_group
from tests.support.fleet import ROOT
from tests.support.processes import free_port

PRELUDE = r"""
set -e -o pipefail
export STILLTRUE_TOKEN=the-readers-token
is_up() { curl --silent --output /dev/null "$@" "$SERVER/healthz"; }
stilltrue() {
  case $1 in
    check | diff) command stilltrue "$@" || [ $? = 1 ] ;;  # the demo's notes are stale
    serve) is_up && return
      command stilltrue "$@" --port "${SERVER##*:}" &
      is_up --retry 60 --retry-delay 1 --retry-connrefused ;;
    *) command stilltrue "$@" ;;
  esac
}
first() { stilltrue "${@:2}" --format json | grep -o "\"$1\": *\"[^\"]*" | sed -n '1s/.*"//p'; }
git tag v2.0 HEAD~1
git remote add origin https://example.invalid/acme/shop
git update-ref refs/remotes/origin/main HEAD
mkdir -p ~/notes/shop ~/.codex/memories
cp CLAUDE.md ~/notes/shop
cp CLAUDE.md ~/.codex/memories/MEMORY.md
stilltrue check --no-memory > "$HOME/report"
set -x
"""
# What a reader would fill in.
PLACEHOLDERS = {
    "STILLTRUE_TOKEN=...": "STILLTRUE_TOKEN",
    "3fa9c2d1": r"""$(sed -n 's/.*gone.*\[\(.*\)\]$/\1/p' "$HOME/report" | sed -n 1p)""",
    "/tmp/base.json": "~/base.json",
    "PROJECT_ID": """'"$(first projectId project list)"'""",
    "ARTIFACT_ID": "$(first artifactId job list)",
    "EARLIER_JOB": "$(first jobId job list)",
    "JOB_ID": "$(first jobId job list)",
    "JOB:3": "$(first jobId job list):3",
    "TOKEN_ID": "$(first tokenId token list --workspace acme)",
    "SOURCE": "$(first sourceId memory sources --host codex)",
    "ITEM": "$(first itemId item list)",
}
SERVERS = re.compile(r"http://127\.0\.0\.1:8765|https://stilltrue\.example\.com")


def examples_in(page):
    fences = [token for token in MarkdownIt().parse(page.read_text()) if token.type == "fence"]
    return [fence for fence in fences if fence.info in ("sh", "python")]


def as_shell(example, server):
    code, needs_server = SERVERS.subn(server, example.content)
    start = "stilltrue serve\n" if needs_server and "stilltrue serve" not in code else ""
    if example.info == "python":
        return f"{start}python - <<'PYTHON'\n{code}PYTHON\n"
    return start + re.sub("|".join(map(re.escape, PLACEHOLDERS)), lambda match: PLACEHOLDERS[match[0]], code)


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if examples_in(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, tmp_path):
    for name, history in demo_histories().items():
        build_repository(tmp_path / name, history)
    server, log = f"http://127.0.0.1:{free_port()}", tmp_path / "log"
    script = PRELUDE + "".join(as_shell(example, server) for example in examples_in(page))
    environment = os.environ | {"SERVER": server, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with log.open("w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        shell = subprocess.Popen(
            ["bash", "-c", script], cwd=tmp_path / "shop", env=environment, start_new_session=True, **streams
        )
        try:
            assert shell.wait() == 0, log.read_text()[-3000:]
        finally:
            kill_group(shell.pid)
