"""Entries of private notes whose claims hold, with near-duplicates folded into one."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from service.inbox.notes import Note
from service.inbox.statements import Statement
from service.items.similarity import NearTexts, Wording
from stilltrue.artifact import QUIET_VERDICTS
from stilltrue.memory import MAX_TEXT_LENGTH
from store.memory.keys import key_of
from store.memory.terms import fold


class Said(NamedTuple):
    """A statement, and the note that makes it."""

    note: Note
    statement: Statement


class Candidate:
    """A statement in the project where most of its claims hold. `rivals` say nearly the same, but disagree."""

    def __init__(self, said: Said) -> None:
        findings = said.statement.findings
        holding = [finding for finding in findings if finding["verdict"] == "holds"]
        projects = [finding["projectId"] for finding in holding]
        self.said = said
        self.project_id = max(sorted(set(projects)), key=projects.count)
        self.findings = [finding for finding in findings if finding["projectId"] == self.project_id]
        self.findings.sort(key=lambda finding: finding["verdict"] != "holds")
        self.subjects = {each["claim"].get("subject", each["claim"]["text"]) for each in holding}
        self.duplicates: list[Said] = []
        self.rivals: list[Said] = []

    @property
    def keys(self) -> list[str]:
        return sorted({text_key(self.project_id, each.statement.entry.text) for each in (self.said, *self.duplicates)})

    def shares_subjects(self, other: "Candidate") -> bool:
        """Like sentences about different code are neither duplicates nor rivals."""
        return self.subjects <= other.subjects or other.subjects <= self.subjects


def text_key(project_id: str, text: str) -> str:
    """What a decision on a candidate is kept under."""
    return key_of("entry", project_id, fold(text))


def find_candidates(statements: Iterable[Said]) -> list[Candidate]:
    """The first of each group stands for it. A project's own entries lead, so that personal wording is not offered."""
    candidates = [Candidate(each) for each in statements if each.note.private and _holds(each.statement)]
    texts: defaultdict[str, NearTexts[tuple[Candidate, Wording]]] = defaultdict(NearTexts)
    folded = set()
    for candidate in sorted(candidates, key=lambda each: each.said.note.personal):
        known, wording = texts[candidate.project_id], Wording(candidate.said.statement.entry.text)
        near = [(other, theirs) for other, theirs in known.near(wording) if candidate.shares_subjects(other)]
        if twin := next((other for other, theirs in near if not wording.disagrees(theirs)), None):
            twin.duplicates.append(candidate.said)
            folded.add(candidate)
            continue
        for other, _ in near:
            candidate.rivals.append(other.said)
            other.rivals.append(candidate.said)
        known.add((candidate, wording), wording)
    return [candidate for candidate in candidates if candidate not in folded]


def _holds(statement: Statement) -> bool:
    verdicts = {finding["verdict"] for finding in statement.findings}
    return "holds" in verdicts and verdicts <= QUIET_VERDICTS and 0 < len(statement.entry.text) <= MAX_TEXT_LENGTH
