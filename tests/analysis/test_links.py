"""Each case in links/*.toml is a history that holds its own notes, and the verdicts that are right at its end.

`commits` are applied in order, and false deletes a file. `expect` maps a mention to its verdict and its `now`; an alarm
on any other fails the case. `replace` is what `fix` would write for a mention, and `since` the commit to blame.
"""

import tomllib
from pathlib import Path

import pytest

from stilltrue.notes import USUAL_NOTES
from tests.support.checks import QUIET, alarms, analyse, verdicts
from tests.support.repos import Repo

CASES = {
    f"{path.stem}-{name}": case
    for path in sorted((Path(__file__).parent / "links").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text("utf-8")).items()
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_verdicts_are_the_right_ones(case, tmp_path):
    repo = Repo(tmp_path / "shop")
    commits = [
        repo.commit({path: None if text is False else text for path, text in files.items()})
        for files in case["commits"]
    ]

    findings, expect = analyse(repo, note_globs=USUAL_NOTES).findings, case["expect"]

    assert alarms(findings) == {text: verdict for text, verdict in expect.items() if verdict not in QUIET}
    assert {text: verdicts(findings).get(text) for text in expect} == expect
    replacements = {each["claim"]["text"]: each["replacement"] for each in findings if "replacement" in each}
    assert replacements == case.get("replace", {})
    if "since" in case:
        assert {each["since"] for each in findings if each["verdict"] not in QUIET} == {commits[case["since"]]}
        assert alarms(analyse(repo, revision=commits[case["since"] - 1], note_globs=USUAL_NOTES).findings) == {}
