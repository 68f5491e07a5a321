"""Each case in cases/*.toml is a history, a note, and the verdicts that are right.

`commits` are applied in order, and false deletes a file. `branch` is one more commit on another branch. The note is
written just after commit number `written` (0 unless given). `expect` maps a mention to its verdict and its `now`, or
to `unchecked` and the reason; an alarm on any other mention fails the case. `since` is the commit that every alarm
blames, `rules` maps mentions to the rules that decide them, and `fixed` is the note after each replacement is made.
That leaves no alarm, unless the case `stays_stale`. `unclaimed` lists mentions that get no finding at all.
"""

import tomllib
from pathlib import Path

import pytest

from tests.support.checks import QUIET, alarms, analyse, note_of, verdicts
from tests.support.repos import DAY, START, Repo

CASES = {
    f"{path.stem}-{name}": case
    for path in sorted((Path(__file__).parent / "cases").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text("utf-8")).items()
}


def with_replacements(note, findings):
    lines = note.split("\n")
    for finding in reversed(findings):
        if "replacement" in finding:
            claim = finding["claim"]
            line, start = lines[claim["line"] - 1], claim["column"] - 1
            lines[claim["line"] - 1] = line[:start] + finding["replacement"] + line[start + len(claim["text"]) :]
    return "\n".join(lines)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_verdicts_are_the_right_ones(case, tmp_path):
    repo = Repo(tmp_path / "shop")
    commits = [
        repo.commit({path: None if text is False else text for path, text in files.items()})
        for files in case["commits"]
    ]
    if "branch" in case:
        repo.git("switch", "--quiet", "--create", "topic")
        repo.commit(case["branch"])
        repo.git("switch", "--quiet", "main")
    written = START + (case.get("written", 0) + 1) * DAY + 60

    result = analyse(repo, note_of(case["note"], written_at=written))

    findings, expect = result.findings, case.get("expect", {})
    assert alarms(findings) == {text: verdict for text, verdict in expect.items() if not verdict.startswith(QUIET)}
    reasons = {
        each["claim"]["text"]: f"unchecked {each['reason']}" for each in findings if each["verdict"] == "unchecked"
    }
    got = {text: reasons[text] if verdict == "unchecked" else verdict for text, verdict in verdicts(findings).items()}
    assert {text: got.get(text) for text in expect} == expect
    assert not got.keys() & case.get("unclaimed", [])
    rules = {each["claim"]["text"]: each["explanation"]["rule"] for each in findings}
    assert case.get("rules", {}).items() <= rules.items()
    assert result.summary["coverage"]["state"] == "available"
    lines = case["note"].split("\n")
    for finding in findings:
        claim = finding["claim"]
        assert lines[claim["line"] - 1][claim["column"] - 1 :].startswith(claim["text"])
        if "since" in case and finding["verdict"] not in QUIET:
            assert finding["since"] == commits[case["since"]]
    if "fixed" in case:
        assert with_replacements(case["note"], findings) == case["fixed"]
        left = alarms(analyse(repo, note_of(case["fixed"], written_at=repo.time + 60)).findings)
        assert bool(left) == case.get("stays_stale", False)
