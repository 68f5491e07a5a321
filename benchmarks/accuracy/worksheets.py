"""Worksheets hold what a labeller needs, a repository's text included. Only positions and labels are kept."""

import random
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from analysis.secrets import MASK
from benchmarks.accuracy.checking import Checker, is_alarm, rule_of
from benchmarks.accuracy.clones import Clones, Git, Scratch
from benchmarks.accuracy.labels import NO_HEIR, Label, Unusable, digest

Row = dict[str, Any]

_NEIGHBOURS = 3


def context(lines: Sequence[str], number: int) -> Row:
    """The headings above a line, its neighbours, and the top of the note, where a banner would be."""
    headings: list[tuple[int, str]] = []
    is_fenced = False
    for line in lines[: number - 1]:
        is_fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not is_fenced and (marks := re.match(r"#+(?= )", line)):
            headings = [*(each for each in headings if each[0] < marks.end()), (marks.end(), line)]
    return {
        "top": [line[:200] for line in lines[:8] if line],
        "headings": [line for _, line in headings],
        "fenced": is_fenced,
        "before": [line[:300] for line in lines[max(number - 1 - _NEIGHBOURS, 0) : number - 1]],
        "source": lines[number - 1],
        "after": [line[:300] for line in lines[number : number + _NEIGHBOURS]],
    }


def draw(repo: str, clones: Clones, checker: Checker, seed: int, most: int) -> list[Row]:
    """A sample of the alarms that a plain check raises at HEAD. One whose text is masked could not be found again."""
    clone = clones.open(repo)
    commit = clone.text("rev-parse", "HEAD")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch.of(clone, Path(folder, "code", repo.partition("/")[2]))
        findings = checker.check(scratch, commit, Path(folder, "home"))
    alarms = {
        (note, finding["claim"]["line"], finding["claim"]["column"] - 1): finding
        for note, said in findings.items()
        for finding in said
        if is_alarm(finding) and MASK not in finding["claim"]["text"]
    }
    rows = []
    for note, line, start in sorted(random.Random(f"{seed} {repo}").sample(sorted(alarms), min(most, len(alarms)))):
        finding = alarms[note, line, start]
        text = finding["claim"]["text"]
        rows.append(
            {"is": "mention", "repo": repo, "commit": commit, "note": note, "line": line}
            | {"columns": [start, start + len(text)], "text": text, "kind": finding["claim"]["kind"]}
            | {"label": None, "fix_is_right": None, "fix": finding.get("replacement"), "rule": rule_of(finding)}
            | {"said": {key: finding.get(key) for key in ("verdict", "severity", "message", "since", "cause", "now")}}
            | {"alarms_in_repo": len(alarms), **context(clone.lines(commit, note), line)}
        )
    return rows


def take(row: Row, clone: Git) -> Label:
    label = {key: row[key] for key in ("repo", "commit", "note")} | {"is": row.get("is", "mention")}
    if label["is"] == "passage":
        label["lines"] = row["lines"]
    else:
        lines = clone.lines(row["commit"] + ("^" if label["is"] == "correction" else ""), row["note"])
        line = lines[row["line"] - 1] if 0 < row["line"] <= len(lines) else ""
        label |= {key: row[key] for key in ("line", "label", "kind", "soft") if row.get(key)}
        label |= {"columns": _columns(row, line), "now": _now(row) if row["label"] == "stale" else ""}
    taken: Label = msgspec.convert(label, Label)
    return taken


def _columns(row: Row, line: str) -> tuple[int, int]:
    """A row gives the mention's text, and its columns too where the first whole one on the line is not meant."""
    text = row["text"]
    if "columns" in row and line[slice(*row["columns"])] == text:
        return row["columns"][0], row["columns"][1]
    if match := re.search(rf"(?<!\w){re.escape(text)}(?!\w)", line) or re.search(re.escape(text), line):
        return match.span()
    raise Unusable(f"{row['note']}:{row['line']} does not have {text!r}")


def _now(row: Row) -> str:
    if row.get("now"):
        return digest(row["now"])
    if row.get("fix_is_right") is None:
        return ""
    return digest(row["fix"]) if row["fix_is_right"] else NO_HEIR
