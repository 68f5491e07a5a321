"""A job's cards, found through its artifact's index. A note is read only when one of its cards is shown."""

import threading
import time
from bisect import bisect_right
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import get_args

from pyroaring import BitMap

from service.context import Context
from service.inbox.candidates import Candidate, Said, find_candidates
from service.inbox.notes import JobNotes, NoteKey, granted_snapshots
from service.inbox.statements import split_statements
from service.jobs.set_aside import CheckedRules
from stilltrue.artifact import QUIET_VERDICTS, ClaimKind, Finding, Verdict
from stilltrue.errors import StilltrueError
from store.artifacts import find_artifact
from store.database import AnyRow
from store.findings import open_findings
from store.memory.keys import dismissal_key
from store.memory.truth import states_a_value

_ALARMS = [verdict for verdict in get_args(Verdict) if verdict not in QUIET_VERDICTS]
_VALUE_KINDS: list[ClaimKind] = ["value", "dependency", "signature"]
_DECKS_KEPT = 8
_RETRY_SECONDS = 60
# Sorting this many private claims into candidates takes no time that anyone notices.
_FEW_CLAIMS = 1000

Values = dict[str, list[Finding]]


class Pile:
    """The cards of one kind, numbered from `start`. Each is known by its first finding."""

    def __init__(self, start: int, firsts: Sequence[Finding], keys_of: Callable[[int], Iterable[str]]) -> None:
        self.start, self.firsts, self._keys_of = start, firsts, keys_of
        self.shown = BitMap(range(start, start + len(firsts)))
        self.facets = {
            "note": self._by(each["claim"]["note"] for each in firsts),
            "verdict": self._by(each["verdict"] for each in firsts),
            "project": self._by(each["projectId"] for each in firsts),
            "since": self._by(None if each["verdict"] == "holds" else each["since"] for each in firsts),
        }

    def _by(self, values: Iterable[str | None]) -> dict[str, BitMap]:
        having = defaultdict(list)
        for card_id, value in enumerate(values, self.start):
            having[value].append(card_id)
        return {value: BitMap(card_ids) for value, card_ids in having.items() if value is not None}

    def matching(self, wanted: Mapping[str, str]) -> BitMap:
        return self.shown.intersection(self.shown, *(self.facets[name].get(wanted[name], BitMap()) for name in wanted))

    @cached_property
    def by_key(self) -> dict[str, list[int]]:
        """The cards that a decision with each key is about."""
        cards = defaultdict(list)
        for card_id in self.shown:
            for key in self._keys_of(card_id - self.start):
                cards[key].append(card_id)
        return dict(cards)


class Deck:
    """Stale statements are numbered first, then candidates, each kind in the notes' order."""

    def __init__(self, context: Context, job: AnyRow, artifact: AnyRow, notes: JobNotes) -> None:
        self.job, self._database, self._artifact_id, self._notes = job, context.database, artifact.id, notes
        self._rules = CheckedRules(context, artifact.id)
        self._statements: dict[NoteKey, list[Said]] = {}
        self._by_note: dict[str, dict[NoteKey, list[Finding]]] = {}
        self._made_at = time.monotonic()
        self._sorting = threading.Lock()
        self._candidates: tuple[list[Candidate], Pile] | None = None
        alarms = sorted(self._read(verdict=_ALARMS), key=_place)
        self.stale = Pile(0, alarms, lambda card_id: [dismissal_key(alarms[card_id])])
        self.stale.shown -= BitMap(at for at, each in enumerate(alarms) if self._rules.standing_of(each) == "dismissed")

    @property
    def is_worth_keeping(self) -> bool:
        """A repository that was out of reach may be back."""
        return not (self._notes.problems or self._rules.problems) or time.monotonic() < self._made_at + _RETRY_SECONDS

    def said(self, finding: Finding) -> Said | None:
        """The statement that a finding is in. An alarm always is in one."""
        line, statements = finding["claim"]["line"], self._statements_of(self._notes.key_of(finding))
        at = bisect_right(statements, line, key=lambda each: each.statement.entry.line)
        return statements[at - 1] if at and statements[at - 1].statement.has_line(line) else None

    def stale_card(self, card_id: int) -> tuple[Finding, Said]:
        finding = self.stale.firsts[card_id]
        said = self.said(finding)
        assert said is not None
        return finding, said

    def candidate(self, card_id: int) -> Candidate:
        candidates, pile = self._sort_candidates()
        if card_id not in pile.shown:
            raise StilltrueError("unknown_card", "The job's Inbox has no such card.", status=404)
        return candidates[card_id - pile.start]

    @property
    def candidates(self) -> Pile:
        return self._sort_candidates()[1]

    @property
    def has_candidates_at_hand(self) -> bool:
        if self._candidates or not (names := self._notes.snapshot_names):
            return True
        with self._database.read() as connection:
            return len(open_findings(connection, self._artifact_id).matching({"note": names})) <= _FEW_CLAIMS

    @cached_property
    def by_commit(self) -> list[int]:
        """The stale cards, the oldest cause first."""

        def order(card_id: int) -> tuple[bool, str, str]:
            finding = self.stale.firsts[card_id]
            since = finding["since"]
            return since is None, finding["cause"]["committedAt"] if "cause" in finding else "", since or ""

        return sorted(self.stale.shown, key=order)

    @cached_property
    def values(self) -> dict[tuple[str, str], Values]:
        """For each project and subject, the findings that state each value."""
        found: defaultdict[tuple[str, str], Values] = defaultdict(dict)
        for finding in self._rules.undismissed(self._read(kind=_VALUE_KINDS)):
            if states_a_value(finding):
                claim = finding["claim"]
                found[finding["projectId"], claim["subject"]].setdefault(claim["stated"], []).append(finding)
        return dict(found)

    def _sort_candidates(self) -> tuple[list[Candidate], Pile]:
        with self._sorting:
            if self._candidates is None:
                keys = (key for name in self._notes.snapshot_names for key in self._findings_in(name) if key[2] is None)
                found = find_candidates(said for key in sorted(keys) for said in self._statements_of(key))
                pile = Pile(len(self.stale.firsts), [each.findings[0] for each in found], lambda at: found[at].keys)
                self._candidates = found, pile
            return self._candidates

    def _statements_of(self, key: NoteKey) -> list[Said]:
        if key not in self._statements:
            note, findings = self._notes.read(key), self._findings_in(key[0])[key]
            self._statements[key] = [Said(note, each) for each in split_statements(note.content or b"", findings)]
        return self._statements[key]

    def _findings_in(self, name: str) -> dict[NoteKey, list[Finding]]:
        if name not in self._by_note:
            found = defaultdict(list)
            for finding in self._rules.undismissed(self._read(note=[name])):
                found[self._notes.key_of(finding)].append(finding)
            self._by_note[name] = found
        return self._by_note[name]

    def _read(self, **wanted: Sequence[str]) -> list[Finding]:
        with self._database.read() as connection:
            findings = open_findings(connection, self._artifact_id)
            return findings.read(connection, self._artifact_id, findings.matching(wanted))


def _place(finding: Finding) -> tuple[str, str, int]:
    claim = finding["claim"]
    return claim["note"], claim["snapshotDigest"], claim["line"]


_kept: OrderedDict[Hashable, Deck] = OrderedDict()
_kept_lock = threading.Lock()


def open_deck(context: Context, job: AnyRow) -> Deck:
    """Recent decks are kept. A revoked note changes the key, so its text is never shown again."""
    with context.database.read() as connection:
        artifact = find_artifact(connection, context.caller, job.artifact_id)
        granted = granted_snapshots(connection, job)
    key = (context.database, job.id, frozenset((named, row.id) for named, row in granted.items()))
    with _kept_lock:
        deck = _kept.pop(key, None)
    if not (deck and deck.is_worth_keeping):
        deck = Deck(context, job, artifact, JobNotes(context, artifact, granted))
    with _kept_lock:
        _kept[key] = deck
        if len(_kept) > _DECKS_KEPT:
            _kept.popitem(last=False)
    return deck
