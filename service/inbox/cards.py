"""Turn an artifact and its notes into the Inbox's cards."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from reports.fix import rewrite_note
from service.items.similarity import NearTexts, Wording
from service.notes.entries import Entry, findings_by_entry, split_entries
from stilltrue.artifact import QUIET_VERDICTS, Finding
from stilltrue.memory import MAX_TEXT_LENGTH
from stilltrue.notes import note_lines
from store.memory.inboxes import PackedCard
from store.memory.keys import dismissal_key, key_of
from store.memory.terms import fold
from store.memory.truth import states_a_value

_MAX_LISTED = 50
# Each repeats the other entry, and among many alike entries every card has as many as it may.
_MAX_CONFLICTS = 5
# Every stale card repeats its entry, so in a longer one, such as a directory tree, each line stands alone.
_MAX_REPEATED_LENGTH = 4000


@dataclass(frozen=True)
class Note:
    """`content` is None where the bytes are not at hand. `reading` is what a later check of its text needs to know."""

    name: str
    digest: str
    content: str | None
    personal: bool = False
    uncommitted: bool = False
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
    conflicts: list[tuple["_Statement", dict[str, str]]] = field(default_factory=list)

    def described(self) -> dict[str, Any]:
        note, entry = self.note, self.entry
        return {
            "note": note.name,
            "snapshotDigest": note.digest,
            "line": entry.line,
            "endLine": entry.end_line,
            "documentId": note.document_id,
            "host": note.host,
            "personal": note.personal,
            "text": entry.text[:MAX_TEXT_LENGTH] or None,
        }

    def contradict(self, other: "_Statement", **values: str) -> None:
        if len(self.conflicts) < _MAX_CONFLICTS:
            self.conflicts.append((other, values))


class _Candidate:
    """A statement whose claims hold, in the project where most of them do."""

    def __init__(self, statement: _Statement) -> None:
        holding = [finding for finding in statement.findings if finding["verdict"] == "holds"]
        projects = [finding["projectId"] for finding in holding]
        self.statement = statement
        self.project_id = max(sorted(set(projects)), key=projects.count)
        self.subjects = {each["claim"].get("subject", each["claim"]["text"]) for each in holding}
        self.wording = Wording(statement.entry.text)

    def shares_subjects(self, other: "_Candidate") -> bool:
        """Like sentences about different code are neither duplicates nor rivals."""
        return self.subjects <= other.subjects or other.subjects <= self.subjects


def make_cards(findings: Sequence[Finding], note_of: Callable[[str, str], Note]) -> list[PackedCard]:
    """`note_of` is given a note's name and digest. Stale statements come first, each kind in the notes' order."""
    by_note: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        by_note[finding["claim"]["note"], finding["claim"]["snapshotDigest"]].append(finding)
    statements = [each for key in sorted(by_note) for each in _statements(note_of(*key), by_note[key])]
    _mark_differing_values(statements)
    candidates = _without_duplicates([_Candidate(each) for each in statements if _is_candidate(each)])
    stale = [card for statement in statements for card in _stale_cards(statement)]
    return stale + [_candidate_card(candidate) for candidate in candidates]


def _alarms(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding["verdict"] not in QUIET_VERDICTS]


def _is_candidate(statement: _Statement) -> bool:
    verdicts = {finding["verdict"] for finding in statement.findings}
    return "holds" in verdicts and verdicts <= QUIET_VERDICTS and 0 < len(statement.entry.text) <= MAX_TEXT_LENGTH


def _statements(note: Note, findings: list[Finding]) -> list[_Statement]:
    content = (note.content or "").replace("\0", "\ufffd")
    rewrite = rewrite_note(content.encode(), _alarms(findings))
    fixed = {id(finding) for finding in rewrite.fixed}
    corrected = {entry.line: entry.text for entry in split_entries(rewrite.content.decode())} if fixed else {}
    statements, placed = [], set()
    for entry, own in findings_by_entry(split_entries(content), findings):
        if not (alarms := _alarms(own)):
            statements.append(_Statement(note, entry, own))
        elif len(entry.text) <= _MAX_REPEATED_LENGTH:
            fixable = all(id(finding) in fixed for finding in alarms)
            statements.append(_Statement(note, entry, own, corrected.get(entry.line) if fixable else None))
            placed |= {id(finding) for finding in alarms if finding["claim"]["line"] >= entry.line}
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


def _without_duplicates(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """The first of each group stands for it. A project's own entries lead, so that personal wording is not offered."""
    texts: defaultdict[str, NearTexts[_Candidate]] = defaultdict(NearTexts)
    folded = set()
    for candidate in sorted(candidates, key=lambda each: each.statement.note.personal):
        known, wording = texts[candidate.project_id], candidate.wording
        near = [other for other in known.near(wording) if candidate.shares_subjects(other)]
        if twin := next((other for other in near if not wording.disagrees(other.wording)), None):
            twin.statement.duplicates.append(candidate.statement)
            folded.add(candidate)
            continue
        for other in near:
            candidate.statement.contradict(other.statement)
            other.statement.contradict(candidate.statement)
        known.add(candidate, wording)
    return [candidate for candidate in candidates if candidate not in folded]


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


def _candidate_card(candidate: _Candidate) -> PackedCard:
    statement, project_id = candidate.statement, candidate.project_id
    findings = [finding for finding in statement.findings if finding["projectId"] == project_id]
    findings.sort(key=lambda finding: finding["verdict"] != "holds")
    keys = sorted({key_of("entry", project_id, fold(each.entry.text)) for each in (statement, *statement.duplicates)})
    return _pack(statement, "candidate", findings, {"accepted": keys, "rejected": keys}, statement.entry.text)


def _pack(
    statement: _Statement, kind: str, findings: list[Finding], keys: dict[str, list[str]], text: str | None
) -> PackedCard:
    note, entry, first = statement.note, statement.entry, findings[0]
    rivals = [(other.described(), values) for other, values in statement.conflicts]
    card = {
        "kind": kind,
        "projectId": first["projectId"],
        "verdict": first["verdict"],
        "severity": first["severity"],
        "entry": statement.described(),
        "findings": findings[:_MAX_LISTED],
        "duplicates": [each.described() for each in statement.duplicates[:_MAX_LISTED]],
        "conflicts": [values | {"entry": rival, "text": rival["text"]} for rival, values in rivals],
        "personal": note.personal,
        "suggestedText": text,
        "suggestedCategory": entry.declared_category,
    }
    reading = {**note.reading, "headings": entry.headings[:_MAX_REPEATED_LENGTH]}
    body: dict[str, Any] = {"card": card, "keys": keys, "reading": reading}
    quoted = (statement, *statement.duplicates, *(other for other, _ in statement.conflicts))
    if uncommitted := sorted({each.note.digest for each in quoted if each.note.uncommitted}):
        body["uncommitted"] = uncommitted
    facets = {"kind": kind, "note": note.name, "verdict": first["verdict"], "project": first["projectId"]}
    since = first["since"] if kind == "stale" else None
    committed_at = first["cause"]["committedAt"] if "cause" in first else ""
    return PackedCard(
        msgspec.json.encode(body),
        {key for each in keys.values() for key in each},
        facets | ({"since": since} if since else {}),
        (kind != "stale", since is None, committed_at if since else "", since or ""),
    )
