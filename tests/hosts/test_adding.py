import re
import subprocess
import sys

from tests.support.fleet import ROOT
from tests.support.homes import write

LIST_WITH_MODULES_FROM = """
import sys, hosts.agents
hosts.agents.__path__.append(sys.argv[1])
from cli.root import run
sys.exit(run(["memory", "list", "--host", "acme"]))
"""


def test_the_manuals_one_module_is_all_that_a_host_needs(home, tmp_path):
    example = re.search(r"(?s)## Adding a host.*?```python\n(.*?)```", (ROOT / "docs/hosts.md").read_text())[1]
    write(tmp_path, {"acme.py": example})
    write(home, {".acme/memory/tips.md": "A tip.\n"})
    command = [sys.executable, "-c", LIST_WITH_MODULES_FROM, tmp_path]
    assert "~/.acme/memory/tips.md" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
