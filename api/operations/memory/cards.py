"""Turn an artifact and its notes into the Inbox's cards."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from api.operations.memory.categories import suggest_category
from api.operations.memory.entries import Entry, findings_by_entry, note_lines, split_entries
from api.operations.memory.similarity import NearTexts, disagree
from api.reports.dismissals import InlineComments, is_dismissed
from api.reports.fix import rewrite_note
from api.reports.settings import Dismissal
from stilltrue.artifact import QUIET_VERDICTS, Artifact, Finding
from stilltrue.memory import MAX_TEXT_LENGTH
from store.memory.inboxes import PackedCard, dismissal_key
from store.memory.keys import key_of
from store.memory.terms import fold
from store.memory.truth import states_a_value

_MAX_LISTED = 50
# Every stale card repeats its entry, so in a longer one, such as a directory tree, each line stands alone.
_MAX_REPEATED_LENGTH = 4000


@dataclass(frozen=True)
class Note:
    """`content` is None where the bytes are not at hand. `reading` is what a later check of its text needs to know."""

    name: str
    digest: str
    content: str | None
    personal: bool = False
    document_id: str | None = None
    host: str | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class _Statement:
    """An entry with its findings. `corrected` is its text with every alarm fixed, where each has one clear fix."""

    note: Note
    entry: Entry
    findings: list[Finding]
    corrected: str | None = None
    duplicates: list["_Statement"] = field(default_factory=list)
    conflicts: list[dict[str, Any]] = field(default_factory=list)

    def described(self) -> dict[str, Any]:
        note, entry = self.note, self.entry
        place = {"note": note.name, "snapshotDigest": note.digest, "line": entry.line, "endLine": entry.end_line}
        origin = {"documentId": note.document_id, "host": note.host, "personal": note.personal}
        return place | origin | {"text": entry.text[:MAX_TEXT_LENGTH] or None}

    def contradict(self, other: "_Statement", **values: str) -> None:
        if len(self.conflicts) < _MAX_LISTED:
            described = other.described()
            self.conflicts.append(values | {"entry": described, "text": described["text"]})


def make_cards(
    artifact: Artifact, note_of: Callable[[str, str], Note], dismissals: Mapping[str, Sequence[Dismissal]]
) -> list[PackedCard]:
    """`note_of` is given a note's name and digest. Stale statements come first, each kind in the notes' order."""
    by_note: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in artifact.get("findings", []):
        if finding["verdict"] in QUIET_VERDICTS or not is_dismissed(finding, dismissals[finding["projectId"]]):
            by_note[finding["claim"]["note"], finding["claim"]["snapshotDigest"]].append(finding)
    statements = [each for key in sorted(by_note) for each in _statements(note_of(*key), by_note[key])]
    _mark_differing_values(statements)
    candidates = _without_duplicates([each for each in statements if _is_candidate(each)])
    stale = [card for statement in statements for card in _stale_cards(statement)]
    return stale + [_candidate_card(statement) for statement in candidates]


def _alarms(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding["verdict"] not in QUIET_VERDICTS]


def _is_candidate(statement: _Statement) -> bool:
    verdicts = {finding["verdict"] for finding in statement.findings}
    return "holds" in verdicts and verdicts <= QUIET_VERDICTS and 0 < len(statement.entry.text) <= MAX_TEXT_LENGTH


def _statements(note: Note, findings: list[Finding]) -> list[_Statement]:
    content = (note.content or "").replace("\0", "\ufffd")
    comments = InlineComments.read(content.encode())
    findings = [each for each in findings if each["verdict"] in QUIET_VERDICTS or not comments.dismiss(each)]
    rewrite = rewrite_note(content.encode(), _alarms(findings))
    fixed = {id(finding) for finding in rewrite.fixed}
    corrected = {entry.line: entry.text for entry in split_entries(rewrite.content.decode())} if fixed else {}
    statements, placed = [], set()
    for entry, own in findings_by_entry(split_entries(content), findings):
        if len(entry.text) <= _MAX_REPEATED_LENGTH or not _alarms(own):
            fixable = all(id(finding) in fixed for finding in _alarms(own))
            statements.append(_Statement(note, entry, own, corrected.get(entry.line) if fixable else None))
            placed |= {id(finding) for finding in own if finding["claim"]["line"] >= entry.line}
    lines = note_lines(content)
    for finding in _alarms(findings):
        if id(finding) not in placed:
            line = finding["claim"]["line"]
            text = "".join(lines[line - 1 : line]).strip()[:_MAX_REPEATED_LENGTH]
            statements.append(_Statement(note, Entry(line, line, text), [finding]))
    return sorted((each for each in statements if each.findings), key=lambda each: each.entry.line)


def _mark_differing_values(statements: Sequence[_Statement]) -> None:
    """Two spellings that both hold, such as `30s` and `30000`, are one value."""
    by_subject: defaultdict[tuple[str, str], dict[str, list[tuple[_Statement, Finding]]]] = defaultdict(dict)
    for statement in statements:
        for finding in filter(states_a_value, statement.findings):
            claim = finding["claim"]
            by_subject[finding["projectId"], claim["subject"]].setdefault(claim["stated"], []).append(
                (statement, finding)
            )
    for (_, subject), by_value in by_subject.items():
        rivals = [(stated, *each) for stated, stating in list(by_value.items())[:10] for each in stating[:3]]
        for stated, stating in by_value.items():
            for statement, finding in stating:
                for other_stated, other, other_finding in rivals:
                    both_hold = finding["verdict"] == other_finding["verdict"] == "holds"
                    if other_stated != stated and other is not statement and not both_hold:
                        statement.contradict(other, subject=subject, stated=stated, otherStated=other_stated)


def _without_duplicates(candidates: Sequence[_Statement]) -> list[_Statement]:
    """The first of each group stands for it. A project's own entries lead, so that personal wording is not offered."""
    texts: defaultdict[str, NearTexts[_Statement]] = defaultdict(NearTexts)
    folded = set()
    for candidate in sorted(candidates, key=lambda each: each.note.personal):
        known, text = texts[_project_of(candidate)], candidate.entry.text
        near = [other for other in known.near(text) if _same_subjects(candidate, other)]
        if twin := next((other for other in near if not disagree(text, other.entry.text)), None):
            twin.duplicates.append(candidate)
            folded.add(candidate)
            continue
        for other in near:
            candidate.contradict(other)
            other.contradict(candidate)
        known.add(candidate, text)
    return [candidate for candidate in candidates if candidate not in folded]


def _same_subjects(one: _Statement, other: _Statement) -> bool:
    """Like sentences about different code are neither duplicates nor rivals."""
    first, second = (
        {
            each["claim"].get("subject", each["claim"]["text"])
            for each in statement.findings
            if each["verdict"] == "holds"
        }
        for statement in (one, other)
    )
    return first <= second or second <= first


def _project_of(candidate: _Statement) -> str:
    holding = [finding["projectId"] for finding in candidate.findings if finding["verdict"] == "holds"]
    return max(sorted(set(holding)), key=holding.count)


def _stale_cards(statement: _Statement) -> Iterator[PackedCard]:
    entry = statement.entry
    for finding in _alarms(statement.findings):
        line = finding["claim"]["line"]
        if line < entry.line:  # a stale heading has a card of its own
            continue
        keys = {"rejected": [key_of(finding["projectId"], finding["id"])], "dismissed": [dismissal_key(finding)]}
        # Accepting keeps the whole entry, which settles its other stale statements too.
        whole_entry = [key_of("stale entry", finding["projectId"], fold(entry.text))] if entry.text else []
        keys["accepted"] = keys["rejected"] + whole_entry
        yield _pack(statement, "stale", [finding], keys, statement.corrected)


def _candidate_card(candidate: _Statement) -> PackedCard:
    project_id = _project_of(candidate)
    findings = [finding for finding in candidate.findings if finding["projectId"] == project_id]
    findings.sort(key=lambda finding: finding["verdict"] != "holds")
    keys = sorted({key_of("entry", project_id, fold(each.entry.text)) for each in (candidate, *candidate.duplicates)})
    return _pack(candidate, "candidate", findings, {"accepted": keys, "rejected": keys}, candidate.entry.text)


def _pack(
    statement: _Statement, kind: str, findings: list[Finding], keys: dict[str, list[str]], text: str | None
) -> PackedCard:
    note, entry, first = statement.note, statement.entry, findings[0]
    card = {
        "kind": kind,
        **{name: first.get(name) for name in ("projectId", "verdict", "severity")},
        "entry": statement.described(),
        "findings": findings[:_MAX_LISTED],
        "duplicates": [each.described() for each in statement.duplicates[:_MAX_LISTED]],
        "conflicts": statement.conflicts,
        "personal": note.personal,
        "suggestedText": text,
        "suggestedCategory": entry.declared_category or suggest_category(entry.text),
    }
    body = {"card": card, "keys": keys, "reading": {**note.reading, "headings": entry.headings[:_MAX_REPEATED_LENGTH]}}
    facets = {"kind": kind, "note": note.name, "verdict": first["verdict"], "project": first["projectId"]}
    since = first["since"] if kind == "stale" else None
    committed_at = first["cause"]["committedAt"] if "cause" in first else ""
    return PackedCard(
        msgspec.json.encode(body),
        [key for each in keys.values() for key in each],
        facets | ({"since": since} if since else {}),
        (kind != "stale", since is None, committed_at if since else "", since or ""),
    )
