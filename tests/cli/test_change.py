"""`--since` and `--staged`, and what each report makes of a change."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.cli import FORKED_COMMAND, stilltrue
from tests.support.repos import Repo

CART = "def total(items):\n    prices = [item.price for item in items]\n    return sum(prices)\n"
TAX = "\n\ndef add_tax(amount, rate):\n    tax = amount * rate\n    return amount + tax\n"
NOTE = "- Settings are in `app/config.py`.\n- `total()` adds the prices up.\n- `add_tax()` adds the tax.\n"


@pytest.fixture
def branch(shop):
    """On main, the first line of the note is stale already."""
    shop.commit({"app/cart.py": CART + TAX, "CLAUDE.md": "# Shop\n\n" + NOTE})
    shop.git("switch", "--quiet", "--create", "topic")
    return shop


def test_since_reports_what_the_commits_and_edits_of_a_branch_broke(branch):
    assert "This change broke no note" in stilltrue("check", "--since", "main", status=0).stdout
    branch.write({"app/cart.py": CART + TAX.replace("add_tax", "with_tax")})
    for _ in ("uncommitted", "committed"):
        text = stilltrue("check", "--since", "main", status=1).stdout
        assert "with_tax" in text and "app/config.py" not in text and "Older alarms were not looked for" in text
        patch = stilltrue("fix", "--since", "main", status=0).stdout
        assert "+- `with_tax()`" in patch and "settings.py" not in patch
        branch.commit({})
    artifact = json.loads(stilltrue("check", "--since", "HEAD", "--format", "json", status=0).stdout)
    assert {"moved", "renamed"} <= {each["verdict"] for each in artifact["findings"]}


def test_what_a_merge_of_the_base_brings_in_is_not_the_branchs(branch):
    branch.commit({"app/cart.py": "import os\n\n\n" + CART + TAX})
    branch.git("switch", "--quiet", "main")
    branch.commit({"app/cart.py": CART + TAX.replace("add_tax", "with_tax")})
    branch.git("switch", "--quiet", "topic")
    branch.git("merge", "--quiet", "--no-edit", "main")
    assert "2 stale before this change" in stilltrue("check", "--since", "main", "-v", status=0).stdout
    stilltrue("check", "--since", "main", status=0)
    branch.commit({"app/cart.py": TAX.replace("add_tax", "with_tax")})
    branch.git("switch", "--quiet", "--detach", "main")
    branch.git("merge", "--quiet", "--no-edit", "--no-ff", "topic")  # as GitHub checks a pull request out
    assert "1 stale, 2 stale before" in stilltrue("check", "--since", "main", "-v", status=1).stdout
    assert "1 error. " in stilltrue("check", "--since", "main", status=1).stdout


def test_a_check_of_one_change_is_no_job_and_alters_no_whole_check(branch):
    whole = stilltrue("check", status=1).stdout
    cards, jobs = (stilltrue(command, "list", status=0).stdout for command in ("inbox", "job"))
    assert "app/config.py" in cards
    assert "app/config.py" not in stilltrue("check", "--since", "main", status=0).stdout
    assert [stilltrue(command, "list", status=0).stdout for command in ("inbox", "job")] == [cards, jobs]
    assert stilltrue("check", status=1).stdout == whole


def test_one_base_does_not_get_the_remembered_answer_for_another(branch):
    branch.commit({"app/cart.py": CART})
    for _ in range(2):
        stilltrue("check", "--since", "HEAD", status=0)
        assert stilltrue("check", "--since", "main", status=1).stdout.count("add_tax()") == 1


def test_every_kind_of_break_is_put_down_to_the_change(tmp_path):
    def files(n):
        package = {"scripts": {f"build{n}": "tsc"}, "dependencies": {"express": f"{n}.1.0"}}
        code = f"import os\n{'#' * 20 * (n - 4)}\nPORT = {n}000\nURL = os.environ['SHOP_DB{n}']\n".replace("#", "\n")
        code += f"def read_rows(path{', header' * (n == 4)}):\n    return path\n" + "def old_way(): ...\n" * (n == 5)
        steps = {f"steps/step{each}.py": f"STEP = {each}\n" for each in range(n)}
        return steps | {"package.json": json.dumps(package), "app.py": code, "guide.md": f"# Part {n}\n"}

    lines = (
        *("Run `npm run build4`.", "We use `express@4.1.0`.", "`PORT` is 4000.", "Set the `SHOP_DB4` env var."),
        *("Call `read_rows(path, header)`.", "`read_rows` is at `app.py:5`.", "There is no `old_way`."),
        *("`steps/` has 4 modules.", "See [the guide](guide.md#part-4)."),
    )
    repo = Repo(tmp_path / "kinds")
    repo.commit(files(4) | {"AGENTS.md": "".join(f"- {line}\n" for line in lines)})
    repo.write(files(5))
    repo.git("add", ".")
    for options in (["--staged"], ["--since", "HEAD~"]):
        text = stilltrue("check", *options, cwd=repo.path, status=1).stdout
        assert all(f"AGENTS.md:{number + 1} " in text for number in range(len(lines))), text
        repo.commit({})


def test_a_new_line_belongs_to_the_change_and_a_renamed_note_does_not(branch):
    branch.git("mv", "CLAUDE.md", "AGENTS.md")
    assert "broke no note" in stilltrue("check", "--staged", status=0).stdout
    branch.commit({"AGENTS.md": "# Shop\n\n" + NOTE + "- Edit `app/config.py` with care.\n"})
    text = stilltrue("check", "--since", "main").stdout
    assert "AGENTS.md:6" in text and "AGENTS.md:3" not in text


def test_rewritten_code_is_listed_apart_and_keeps_uncommitted_strings_back(branch):
    branch.write({"app/cart.py": CART.replace("sum(prices)", 'round(sum(prices), login("hunter-two"))') + TAX})
    for options in ([], ["--format", "markdown"]):
        text = stilltrue("check", "--since", "main", *options, status=0).stdout
        assert "CLAUDE.md:4" in text and "-    return sum(prices)" in text and "+    return round(sum(prices)" in text
        assert "hunter" not in text and "CLAUDE.md:5" not in text
    branch.write({"app/cart.py": TAX.lstrip() + "\n\n" + CART})
    assert "reread" not in stilltrue("check", "--since", "main", status=0).stdout


def test_a_pull_request_is_annotated_at_the_code_that_broke_the_note(branch):
    branch.commit({"app/cart.py": CART + TAX.replace("add_tax", "with_tax")})
    printed = stilltrue("check", "--since", "main", "--format", "github", status=1).stdout
    assert "::error file=app/cart.py,line=6," in printed and "::error file=CLAUDE.md,line=5," in printed
    run = json.loads(stilltrue("check", "--since", "main", "--format", "sarif", status=1).stdout)["runs"][0]
    (result,) = run["results"]
    places = [each["physicalLocation"] for each in result["locations"]]
    assert [(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in places] == [
        ("app/cart.py", 6),
        ("CLAUDE.md", 5),
    ]
    assert all(rule["fullDescription"]["text"] and rule["help"]["text"] for rule in run["tool"]["driver"]["rules"])


@pytest.fixture
def pre_commit():
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    assert hook["stages"] == ["pre-commit"]
    return shlex.split(hook["entry"])[1:]


def test_the_pre_commit_hook_judges_the_commit_and_not_the_work_tree(shop, pre_commit):
    shop.git("rm", "--quiet", "--cached", "app/cart.py")
    shop.write({"CLAUDE.md": "Nothing.\n"})
    assert "app/cart.py" in stilltrue(*pre_commit, status=1).stdout
    stilltrue(*pre_commit, status=1, env=os.environ | {"GIT_DIR": ".git"})
    shop.git("add", "CLAUDE.md")
    stilltrue(*pre_commit, status=0)


def test_the_pre_commit_hook_passes_a_first_commit_and_fails_where_it_is_blind(shop, pre_commit, tmp_path):
    new = Repo(tmp_path / "new")
    new.write({"CLAUDE.md": "See `app/a.py`.\n", "app/a.py": "A = 1\n"})
    new.git("add", ".")
    assert "1 holds" in stilltrue(*pre_commit, cwd=new.path, status=0).stdout
    shop.git("clone", "--quiet", "--depth=1", shop.path.as_uri(), "../shallow")
    for output in ("text", "markdown", "github"):
        text = stilltrue(*pre_commit, "--format", output, cwd=tmp_path / "shallow", status=3).stdout
        assert "--unshallow" in text and "not everything could be checked" in text.lower()


def test_the_actions_script_annotates_summarises_and_fails(branch, tmp_path):
    script = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    program = tmp_path / "stilltrue/bin/stilltrue"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.join(FORKED_COMMAND)} "$@"\n')
    program.chmod(0o755)
    files = {"RUNNER_TEMP": tmp_path, "GITHUB_STEP_SUMMARY": tmp_path / "summary", "GITHUB_OUTPUT": tmp_path / "output"}
    branch.commit({"app/cart.py": CART})
    for fail, status in (("true", 1), ("false", 0)):
        environment = os.environ | files | {"SINCE": "main", "DOCS": "false", "FAIL": fail}
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script], env=environment, capture_output=True, text=True
        )
        assert (done.returncode, "::error file=app/cart.py" in done.stdout) == (status, True), done.stderr
    assert "add_tax" in (tmp_path / "summary").read_text()
    sarif = Path((tmp_path / "output").read_text().splitlines()[0].removeprefix("sarif-file="))
    assert len(json.loads(sarif.read_text())["runs"][0]["results"]) == 1
