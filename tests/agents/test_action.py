import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.repos import Repo

ROOT = Path(__file__).parents[2]


@pytest.mark.needs_actionlint
def test_actionlint_passes_the_action_and_the_documented_workflows(tmp_path):
    """It reads an action's metadata through a workflow that uses it, but not its steps. So they are made a job too."""
    repo = Repo(tmp_path)
    shutil.copy(ROOT / "action.yml", tmp_path)
    documented = re.findall(r"(?s)```yaml\n(on:.*?)```", (ROOT / "docs/cli.md").read_text())
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    steps = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})
    workflows = [steps, *(text.replace("OWNER/stilltrue@COMMIT", "./") for text in documented)]
    repo.write({f".github/workflows/{number}.yml": text for number, text in enumerate(workflows)})
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (len(documented), done.returncode, done.stdout + done.stderr) == (2, 0, "")
