"""Findings that a person has set aside: in the settings, in a comment in the note, or in a baseline."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import msgspec

from api.reports.fix import note_lines
from api.reports.report import SHORT_ID
from api.reports.safe_text import safe_line
from api.reports.settings import Dismissal
from stilltrue.artifact import QUIET_VERDICTS, Finding, Severity
from stilltrue.errors import StilltrueError

BASELINE_FILE = ".stilltrue-baseline.json"
Baseline = Mapping[str, Severity]

_COMMENT = re.compile(r"(?<!`)<!--\s*stilltrue:\s*(?:ignore|dismiss((?:\s+[0-9a-f]{6,64})+))\b[^>]{0,500}?-->")


def is_dismissed(finding: Finding, dismissals: Iterable[Dismissal]) -> bool:
    return any(finding["id"].startswith(each.id) and finding["basis"].startswith(each.basis) for each in dismissals)


def dismissal_entry(finding: Finding, reason: str | None) -> str:
    """TOML that can be appended to any settings file."""
    lines = ["", "[[dismissed]]", f"# {safe_line(finding['claim']['note'])}, line {finding['claim']['line']}"]
    values = {"id": finding["id"], "basis": finding["basis"]} | ({"reason": reason} if reason else {})
    return "\n".join(
        lines + [f"{key} = {json.dumps(safe_line(text), ensure_ascii=False)}" for key, text in values.items()]
    )


def dismissal_comment(finding: Finding) -> str:
    return f"<!-- stilltrue: dismiss {finding['basis'][:SHORT_ID]} -->"


@dataclass(frozen=True)
class InlineComments:
    """For each line, the bases that are dismissed on it. `ignore` is the empty prefix, which every basis has."""

    bases: Mapping[int, tuple[str, ...]]

    @classmethod
    def read(cls, content: bytes) -> "InlineComments":
        """A comment covers its line. Alone on a line, it covers the next, or the fenced block that starts there."""
        if b"stilltrue:" not in content:
            return cls({})
        from markdown_it import MarkdownIt

        lines = note_lines(content)
        blocks = MarkdownIt().disable("inline").parse("".join(lines))
        fence_ends = {block.map[0]: block.map[1] for block in blocks if block.type == "fence" and block.map}
        bases: dict[int, tuple[str, ...]] = {}
        waiting: tuple[str, ...] = ()
        for index, line in enumerate(lines):
            own = tuple(basis for comment in _COMMENT.finditer(line) for basis in (comment[1] or "").split() or [""])
            if not _COMMENT.sub("", line).strip():
                waiting += own
                continue
            for covered in range(index, fence_ends.get(index, index + 1)):
                bases[covered + 1] = bases.get(covered + 1, ()) + waiting + own
            waiting = ()
        return cls(bases)

    def dismiss(self, finding: Finding) -> bool:
        return finding["basis"].startswith(self.bases.get(finding["claim"]["line"], ()))


class _BaselineEntry(msgspec.Struct):
    id: str
    verdict: str
    severity: Severity


class _BaselineFile(msgspec.Struct):
    """An artifact has these fields too, so one can serve as a baseline."""

    version: Literal[1]
    findings: list[_BaselineEntry]


def render_baseline(alarms: Iterable[Finding]) -> str:
    """One finding to a line, in a stable order, so that changes to the file merge and review well."""
    entries = sorted({(each["id"], each["verdict"], each["severity"]) for each in alarms})
    rows = ",".join(f"\n  {json.dumps(msgspec.to_builtins(_BaselineEntry(*entry)))}" for entry in entries)
    return f'{{"version": 1, "findings": [{rows}\n]}}'


def parse_baseline(content: bytes, name: str) -> Baseline:
    try:
        entries = msgspec.json.decode(content.decode("utf-8-sig"), type=_BaselineFile).findings
    except (ValueError, RecursionError) as error:
        raise StilltrueError("invalid_baseline", f"{name} is not a baseline or an artifact: {error}") from error
    entries.sort(key=lambda entry: entry.severity == "error")
    return {entry.id: entry.severity for entry in entries if entry.verdict not in QUIET_VERDICTS}


def is_in_baseline(finding: Finding, baseline: Baseline) -> bool:
    """A warning that has become an error is new."""
    return baseline.get(finding["id"]) in ("error", finding["severity"])
