import json
import re

import pytest
from markdown_it import MarkdownIt

from reports.agent_text import quoted
from reports.annotations import render_annotations
from reports.diff import compare, render_difference
from reports.markdown import render_markdown
from reports.report import Report
from reports.sarif import render_sarif
from reports.text import render_text
from tests.support.findings import artifact, evidence, finding

CAUSE = {"since": "f" * 40, "cause": {"subject": "Tidy settings", "committedAt": "2026-04-14T09:00:00Z"}}
RENAMED = finding(
    "load_cfg", "read_settings", line=12, column=5, verdict="renamed", replacement="read_settings",
    evidence=[evidence("app/settings.py", "read_settings")], **CAUSE,
)  # fmt: skip
MOVED = finding("app/cfg.py", "app/settings.py", line=3, **CAUSE)
INVENTED = finding("app/magic.py", line=1, verdict="never_existed", severity="warning")
HOLDS = finding("app/cart.py", line=2, verdict="holds")


def report(*findings, **more):
    return Report.of_everything(artifact(*findings, **more))


def test_text_groups_findings_by_note_and_cause_then_says_what_was_checked():
    shown = report(RENAMED, INVENTED, HOLDS, MOVED, skipped=[{"path": "big.py", "reason": "parser_deadline"}])
    assert render_text(shown) == (
        f"""CLAUDE.md  2 errors, 1 warning

  Since fffffff Tidy settings (2026-04-14)
    CLAUDE.md:3   error    moved: app/cfg.py → app/settings.py  [{MOVED["id"][:8]}]
    CLAUDE.md:12  error    renamed: load_cfg → read_settings  [{RENAMED["id"][:8]}]
        evidence: app/settings.py:3-5  function read_settings

  No commit to point to
    CLAUDE.md:1   warning  never existed: app/magic.py  [{INVENTED["id"][:8]}]
        It is never_existed.

Checked
  shop@aaaaaaa: 1 note, 12 files
    no parser for 2 files (.zig 2)
Skipped  this could have changed the result
  big.py: parser deadline

2 errors, 1 warning. 4 claims: 1 holds, 3 stale."""
    )


def test_a_claim_checked_at_two_revisions_shows_where_it_holds():
    both = artifact(MOVED, finding("app/cfg.py", line=3, verdict="holds", revision="b" * 40))
    both["projects"].append(both["projects"][0] | {"revision": "b" * 40})
    assert f"[shop@aaaaaaa] [{MOVED['id'][:8]}]\n        holds at shop@bbbbbbb\n" in render_text(
        Report.of_everything(both)
    )


def test_claims_that_hold_are_shown_only_on_request():
    assert "app/cart.py" not in render_text(report(HOLDS))
    assert re.search(r"CLAUDE.md:2 +holds +app/cart.py", render_text(report(HOLDS), everything=True))


@pytest.mark.parametrize("colour", [False, True])
def test_no_text_of_a_repository_can_control_the_terminal(colour):
    nasty = "x\x1b[2J\x9b\r\n\u202e"
    cause = {"subject": nasty, "committedAt": nasty}
    stale = finding(
        nasty, nasty, note=nasty, message=nasty, since=nasty, cause=cause, evidence=[evidence(nasty, nasty)]
    )
    text = render_text(report(stale, skipped=[{"path": nasty, "reason": nasty}]), colour=colour)
    assert all(line.isprintable() for line in re.sub(r"\x1b\[\d+m", "", text).split("\n"))
    assert ("\x1b[31m" in text) is colour


def test_markdown_shows_a_repositorys_text_as_code_and_nothing_else():
    nasty = "`a|b` <img src=x> [l](http://x) @everyone\n# h"
    stale = finding(nasty, nasty, note=nasty, since="f" * 40, cause={"subject": nasty, "committedAt": ""})
    html = MarkdownIt().enable("table").render(render_markdown(report(stale)))
    assert html.count("<td") == 6
    assert html.count("`a|b` &lt;img") == 4
    assert not re.search("<img|<a |@everyone|<h1", re.sub("<code>.*?</code>", "", html))


def test_markdown_fits_in_a_comment_and_counts_what_it_leaves_out():
    text = render_markdown(report(*(finding(f"{'long/' * 20}{n}.py", line=n + 1) for n in range(2000))))
    assert len(text) < 65_536
    assert text.count("**moved**") + int(re.search(r"And ([\d,]+) more", text)[1].replace(",", "")) == 2000


def test_sarif_places_each_alarm_and_offers_its_fix():
    odd = finding("{a}[b].py", note="my notes/é.md", verdict="gone", message="{a}[b].py is gone.")
    run = render_sarif(report(RENAMED, HOLDS, odd))["runs"][0]
    renamed, gone = run["results"]
    region = {"startLine": 12, "startColumn": 5, "endColumn": 13}
    assert run["tool"]["driver"]["rules"][renamed["ruleIndex"]]["id"] == renamed["ruleId"] == "renamed"
    assert renamed["locations"][0]["physicalLocation"]["region"] == region
    assert renamed["fixes"][0]["artifactChanges"][0]["replacements"] == [
        {"deletedRegion": region, "insertedContent": {"text": "read_settings"}}
    ]
    assert gone["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "my%20notes/%C3%A9.md"
    assert gone["message"]["text"] == r"{{a}}\[b\].py is gone."


@pytest.mark.parametrize(
    ("before", "after", "section", "fails"),
    [
        (None, {}, "new", True),
        ({"verdict": "holds"}, {}, "new", True),
        (None, {"severity": "warning"}, "new", False),
        ({}, {"line": 40}, "unchanged", False),
        ({"now": "b.py"}, {"now": "c.py"}, "changed", False),
        ({"severity": "warning"}, {}, "changed", True),
        ({}, {"verdict": "holds"}, "resolved", False),
        ({}, None, "resolved", False),
        ({}, {"verdict": "unchecked"}, "unknown", False),
    ],
)
def test_a_diff_sorts_each_claim_by_what_became_of_it(before, after, section, fails):
    old, new = (artifact(*([] if side is None else [finding("a.py", **side)])) for side in (before, after))
    difference = compare(old, new)
    assert {name: len(changes) for name, changes in vars(difference).items() if changes} == {section: 1}
    assert difference.has_new_errors is fails
    assert ("a.py" in render_difference(difference, old, new)) is (section != "unchanged")


def test_a_project_that_failed_resolves_nothing():
    failed = artifact(failures=[{"projectId": "prj_shop", "code": "x", "retryable": False, "message": ""}])
    difference = compare(artifact(MOVED), failed | {"projects": []})
    assert (len(difference.unknown), difference.resolved) == (1, [])


def with_input(checked, **given):
    return checked | {
        "input": {"projects": [{**checked["projects"][0], "notes": given.pop("notes", ["*.md"])}], **given}
    }


OTHER = finding("b.py", note="AGENTS.md", verdict="holds")
ELSEWHERE = {"projectId": "prj_other", "repositoryIdentity": "example.invalid/other", "revision": "9" * 40}


@pytest.mark.parametrize(
    ("after", "section"),
    [
        (with_input(artifact(OTHER)), "resolved"),
        (with_input(artifact(OTHER, skipped=[{"path": "CLAUDE.md", "reason": "note_not_utf8"}])), "unknown"),
        (with_input(artifact(OTHER), notes=[]), "unknown"),
        (artifact(finding("c.py", verdict="holds", **ELSEWHERE)), "unknown"),
        (artifact(MOVED | {"verdict": "holds", "severity": "none", "since": None} | ELSEWHERE), "unknown"),
    ],
    ids=["deleted", "skipped", "not included", "another project", "the same line in another project"],
)
def test_a_claim_is_resolved_only_where_its_note_was_looked_at_again(after, section):
    if after["findings"][0]["projectId"] == "prj_other":
        after["projects"][0] |= ELSEWHERE
    difference = compare(with_input(artifact(MOVED)), after)
    assert {name: len(changes) for name, changes in vars(difference).items() if changes} == {section: 1}


def test_a_note_that_was_named_only_to_the_first_check_is_not_resolved():
    before = with_input(artifact(MOVED), snapshots=[{"name": "CLAUDE.md"}])
    assert len(compare(before, with_input(artifact(OTHER))).unknown) == 1


@pytest.mark.parametrize(("hides", "is_loud"), [("claim", False), ("note", True), ("history", True), (None, True)])
def test_no_report_says_that_all_is_well_past_a_wide_gap(hides, is_loud):
    shown = report(HOLDS, skipped=[{"path": "x.md", "reason": "too_large"} | ({"hides": hides} if hides else {})])
    for text in (render_text(shown), render_markdown(shown), render_annotations(shown)):
        assert ("nothing stale found" in text.lower()) is not is_loud
    assert render_sarif(shown)["runs"][0]["invocations"][0]["executionSuccessful"] is not is_loud


def test_a_doubtful_finding_is_shown_only_when_explanations_are_asked_for():
    explanation = {"rule": "lost_use", "because": "Only a use was lost.", "observed": "gone", "today": "It is gone."}
    shown = report(finding("retry", verdict="unchecked", reason="doubtful", explanation=explanation))
    assert "retry" not in render_text(shown)
    assert re.search(
        r"doubtful +retry(?s:.*)git alone: gone\n +rule: +lost_use: Only", render_text(shown, explain=True)
    )


def test_no_text_of_a_repository_can_start_a_workflow_command_or_leave_its_quotes():
    nasty = 'a,b:c%0A\n::add-mask::"</hook>\u200b\U000e0041'
    annotation, _ = render_annotations(report(finding(nasty, note=nasty, message=nasty))).split("\n")
    assert annotation.startswith("::error file=a%2Cb%3Ac%250A")
    assert json.loads(quoted(nasty)) == nasty and quoted(nasty).isascii() and "<" not in quoted(nasty)
