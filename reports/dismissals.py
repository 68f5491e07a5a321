"""Findings that a person has set aside: in the settings, in a comment in the note, or in a baseline."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Literal

import msgspec

from reports.causes import causes_of
from reports.report import SHORT_FINGERPRINT, Report
from reports.safe_text import safe_line
from stilltrue.artifact import QUIET_VERDICTS, Finding, Severity
from stilltrue.errors import StilltrueError
from stilltrue.notes import note_lines
from stilltrue.project_settings import SETTINGS_FILE, SHORTEST_FINGERPRINT, Dismissal, ProjectSettings, parse_settings

BASELINE_FILE = ".stilltrue-baseline.json"
Baseline = Mapping[str, Severity]
Standing = Literal["dismissed", "baselined"]

_COMMENT = re.compile(r"(?<!`)<!--\s*stilltrue:\s*(?:ignore|dismiss((?:\s+[0-9a-f]{6,64})+))\b[^>]{0,500}?-->")


def is_dismissed(finding: Finding, dismissals: Iterable[Dismissal]) -> bool:
    return any(finding["id"].startswith(each.id) and finding["basis"].startswith(each.basis) for each in dismissals)


def find_alarms(report: Report, fingerprint: str) -> list[Finding]:
    """One finding, once for each project and revision that has it."""
    prefix = fingerprint.strip("[] ").lower()
    found = [each for each in report.alarms + report.baselined if prefix and each["id"].startswith(prefix)]
    if len({each["id"] for each in found}) > 1:
        raise StilltrueError("ambiguous_finding", f"Several findings start with {prefix!r}. Give more of it.")
    if found:
        return found
    if prefix and any(each["id"].startswith(prefix) for each in report.dismissed):
        raise StilltrueError("already_dismissed", f"The finding {prefix!r} is already dismissed.")
    advice = "Give the projects and notes that the check had."
    raise StilltrueError("unknown_finding", f"This check has no stale finding {prefix[:80]!r}. {advice}", status=404)


def find_cause(report: Report, name: str) -> list[Finding]:
    """The alarms that a commit raised, or those that share the cause of the finding with this fingerprint."""
    alarms, prefix = report.alarms + report.baselined, name.strip("[] ").lower()
    by_commit = [
        each for each in alarms if len(prefix) >= SHORTEST_FINGERPRINT and (each["since"] or "").startswith(prefix)
    ]
    if by_commit:
        return by_commit
    named = find_alarms(report, name)[0]["id"]
    causes = [cause for cause in causes_of(alarms) if any(each["id"] == named for each in cause.findings)]
    return [finding for cause in causes for finding in cause.findings]


def find_word(report: Report, word: str) -> list[Finding]:
    """The alarms on one name, alone or as a whole part of a path or a qualified name."""
    whole = re.compile(rf"(?<![\w-]){re.escape(word)}" + r"(?![\w-])" * (word[-1:] != "/"))
    alarms = report.alarms + report.baselined if word else []
    found = [each for each in alarms if whole.search(each["claim"]["text"]) or word == each["claim"].get("subject")]
    if not found:
        raise StilltrueError("unknown_finding", f"This check has no stale finding on {word[:80]!r}.", status=404)
    return found


def dismissal_entry(finding: Finding, note_path: str | None, reason: str | None) -> str:
    """TOML that can be appended to any settings file. A note outside the project is private, and is not named."""
    lines = ["", "[[dismissed]]" + (f"  # {safe_line(note_path)}" if note_path else "")]
    values = {"id": finding["id"], "basis": finding["basis"]} | ({"reason": reason} if reason else {})
    return "\n".join(
        lines + [f"{key} = {json.dumps(safe_line(text), ensure_ascii=False)}" for key, text in values.items()]
    )


def dismissal_comment(findings: Iterable[Finding]) -> str:
    return f"<!-- stilltrue: dismiss {' '.join(sorted({_token(each) for each in findings}))} -->"


def _token(finding: Finding) -> str:
    """Names one claim of a line together with the grounds of its verdict."""
    claim = finding["claim"]
    grounds = json.dumps([claim["kind"], claim["text"], finding["basis"]])
    return hashlib.sha256(grounds.encode()).hexdigest()[:SHORT_FINGERPRINT]


@dataclass(frozen=True)
class InlineComments:
    """For each line, the tokens of the comments that cover it. `ignore` is the empty prefix, which every token has."""

    tokens: Mapping[int, list[set[str]]]

    @classmethod
    def read(cls, content: bytes) -> "InlineComments":
        """A comment covers its line. Alone on a line, it covers the next, or the fenced block that starts there."""
        if b"stilltrue:" not in content:
            return cls({})
        from markdown_it import MarkdownIt

        lines = note_lines(content.decode(errors="replace"))
        blocks = MarkdownIt().disable("inline").parse("\n".join(lines))
        fence_ends = {block.map[0]: block.map[1] for block in blocks if block.type == "fence" and block.map}
        tokens: defaultdict[int, list[set[str]]] = defaultdict(list)
        waiting: set[str] = set()
        for index, line in enumerate(lines):
            waiting.update(token for comment in _COMMENT.finditer(line) for token in (comment[1] or "").split() or [""])
            if waiting and _COMMENT.sub("", line).strip():
                for covered in range(index, fence_ends.get(index, index + 1)):
                    tokens[covered + 1].append(waiting)
                waiting = set()
        return cls(tokens)

    def dismiss(self, finding: Finding) -> bool:
        if not (covering := self.tokens.get(finding["claim"]["line"])):
            return False
        token = _token(finding)
        return any(token[:length] in tokens for tokens in covering for length in range(len(token) + 1))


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


class Rules:
    """All that one project sets aside. `note_of` gives the bytes of a finding's note, where they are at hand."""

    def __init__(
        self, dismissals: Iterable[Dismissal], baseline: Baseline, note_of: Callable[[Finding], bytes | None]
    ) -> None:
        self._baseline, self._note_of = baseline, note_of
        self._comments: dict[str, InlineComments] = {}
        self._dismissals: defaultdict[str, list[Dismissal]] = defaultdict(list)
        for dismissal in dismissals:
            self._dismissals[dismissal.id[:SHORTEST_FINGERPRINT]].append(dismissal)

    def standing_of(self, alarm: Finding) -> Standing | None:
        if (digest := alarm["claim"]["snapshotDigest"]) not in self._comments:
            self._comments[digest] = InlineComments.read(self._note_of(alarm) or b"")
        alike = self._dismissals[alarm["id"][:SHORTEST_FINGERPRINT]]
        if is_dismissed(alarm, alike) or self._comments[digest].dismiss(alarm):
            return "dismissed"
        return "baselined" if is_in_baseline(alarm, self._baseline) else None


def read_rules(
    read: Callable[[str], bytes | None],
    note_of: Callable[[Finding], bytes | None],
    baseline: Baseline | None = None,
    *,
    label: Callable[[str], str] = str,
    forgiving: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> Rules:
    """From a project's files, with a `baseline` in place of its own. `forgiving` may pass over a faulty file."""
    settings = ProjectSettings()
    with forgiving():
        if content := read(SETTINGS_FILE):
            settings = parse_settings(content, label(SETTINGS_FILE))
    with forgiving():
        if baseline is None and (content := read(BASELINE_FILE)):
            baseline = parse_baseline(content, label(BASELINE_FILE))
    return Rules(settings.dismissed, baseline or {}, note_of)
