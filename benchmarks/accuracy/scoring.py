"""Compare one note's findings with its labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmarks.accuracy.checking import is_alarm, is_silenced, rule_of
from benchmarks.accuracy.labels import NO_HEIR, Correction, Label, Mention, Passage, spans_of_digest
from stilltrue.artifact import Finding

# In a passage, a finding belongs to a label if they share this much of all the characters that either covers.
_LEAST_SHARED = 0.2


@dataclass
class Score:
    """`figures` counts (figure, whether met), `rules` (rule, what it did), and `weights` (weight, whether stale)."""

    figures: Counter[tuple[str, bool]] = field(default_factory=Counter)
    rules: Counter[tuple[str, str]] = field(default_factory=Counter)
    weights: Counter[tuple[str, bool]] = field(default_factory=Counter)
    mistakes: list[str] = field(default_factory=list)

    def add(self, other: "Score") -> None:
        self.figures += other.figures
        self.rules += other.rules
        self.weights += other.weights
        self.mistakes += other.mistakes


def score_note(lines: Sequence[str], labels: Sequence[Label], findings: Sequence[Finding]) -> Score:
    mentions = [label for label in labels if isinstance(label, Mention)]
    passages = [range(label.lines[0], label.lines[1] + 1) for label in labels if isinstance(label, Passage)]
    matched: defaultdict[Mention, list[Finding]] = defaultdict(list)
    unlabelled: list[tuple[Mention, list[Finding]]] = []
    for finding in findings:
        claim = finding["claim"]
        rivals = [mention for mention in mentions if mention.line == claim["line"]]
        if not any(claim["line"] in passage for passage in passages):
            for mention in rivals:
                if _shared(lines[mention.line - 1], claim["text"], [mention.columns]):
                    matched[mention].append(finding)
        elif owner := _owner(lines[claim["line"] - 1], finding, rivals):
            matched[owner].append(finding)
        elif is_alarm(finding) or is_silenced(finding):
            place = labels[0]
            stray = Mention(place.repo, place.commit, place.note, claim["line"], _span(finding), "not_a_claim", "stray")
            unlabelled.append((stray, [finding]))
    score = Score()
    for mention, said in [*((mention, matched[mention]) for mention in mentions), *unlabelled]:
        if mention.label != "unsure":
            is_whole = any(mention.line in passage for passage in passages)
            _Judge(score, mention, lines[mention.line - 1], said).judge(in_passage=is_whole)
    return score


def _span(finding: Finding) -> tuple[int, int]:
    start = finding["claim"]["column"] - 1
    return start, start + len(finding["claim"]["text"])


def _places(line: str, text: str) -> list[tuple[int, int]]:
    return [match.span(1) for match in re.finditer(f"(?=({re.escape(text)}))", line)]


def _likeness(one: tuple[int, int], other: tuple[int, int]) -> float:
    return max(min(one[1], other[1]) - max(one[0], other[0]), 0) / max(max(*one, *other) - min(*one, *other), 1)


def _shared(line: str, text: str, spans: Sequence[tuple[int, int]]) -> float:
    """A name that a line repeats is one mention, wherever on the line the finding stands."""
    return max((_likeness(place, span) for place in _places(line, text) for span in spans), default=0)


def _owner(line: str, finding: Finding, rivals: Sequence[Mention]) -> Mention | None:
    def fit(mention: Mention) -> tuple[float, float]:
        spans = _places(line, line[slice(*mention.columns)])
        return _shared(line, finding["claim"]["text"], spans), _likeness(_span(finding), mention.columns)

    return max((mention for mention in rivals if fit(mention)[0] >= _LEAST_SHARED), key=fit, default=None)


@dataclass
class _Judge:
    """Counts a mention once, however many findings speak of it."""

    score: Score
    mention: Mention
    line: str
    said: list[Finding]

    @property
    def text(self) -> str:
        return self.line[slice(*self.mention.columns)]

    def judge(self, in_passage: bool) -> None:
        is_stale, is_correction = self.mention.label == "stale", isinstance(self.mention, Correction)
        alarms = [finding for finding in self.said if is_alarm(finding)]
        holding = [finding for finding in self.said if finding["verdict"] == "holds"]
        if is_stale and not self.mention.soft:
            # A true part of a stale mention vouches for nothing.
            vouching = [] if alarms else [finding for finding in holding if self.text in finding["claim"]["text"]]
            self._count("caught" if is_correction else "found" if in_passage else "found singly", bool(alarms))
            self._count(f"kind {self.mention.kind or 'unknown'}", bool(alarms))
            self._count("vouched", bool(vouching))
            self._credit(vouching, "vouched")
            if not alarms:
                self._report("called true" if vouching else "missed")
        if self.mention.label == "holds":
            self._count("confirmed", bool(holding))
        weighed = (each["explanation"].get("weights", {}) for each in self.said if "explanation" in each)
        self.score.weights.update({(name, is_stale) for each in weighed for name in each if not is_correction})
        if not alarms:
            self._credit([each for each in self.said if is_silenced(each)], f"silenced {_side(is_stale)}")
            return
        self._credit(alarms, f"raised {_side(is_stale)}")
        # Corrections are all stale, so they say nothing about precision.
        if not is_correction:
            self._count("alarms", is_stale)
            if any(finding["severity"] == "error" for finding in alarms):
                self._count("errors", is_stale)
        if not is_stale:
            self._report("false alarm")
        if patches := [finding for finding in alarms if "replacement" in finding]:
            self._judge_patches(patches, is_stale)

    def _judge_patches(self, patches: list[Finding], is_stale: bool) -> None:
        if not is_stale:
            self._count("now", False)
        elif not self.mention.now:
            self._count("now unlabelled", True)
        else:
            is_right = self.mention.now != NO_HEIR and any(map(self._writes_now, patches))
            self._count("now", is_right)
            if not is_right:
                self._report("wrong now")

    def _writes_now(self, finding: Finding) -> bool:
        """A label may give more or less of a path than the note does, so the finding's own `now` counts too."""
        (start, end), new, now = _span(finding), finding["replacement"], (finding["now"] or "").strip("/")
        written = spans_of_digest(self.mention.now, self.line[:start] + new + self.line[end:])
        return any(_likeness(span, (start, start + len(new))) for span in written) or any(
            span[1] == len(now) for span in spans_of_digest(self.mention.now, now)
        )

    def _count(self, figure: str, is_met: bool) -> None:
        self.score.figures[figure, is_met] += 1

    def _credit(self, findings: list[Finding], deed: str) -> None:
        self.score.rules.update({(rule_of(finding), deed) for finding in findings})

    def _report(self, mistake: str) -> None:
        mention, (start, end) = self.mention, self.mention.columns
        label = "unlabelled" if mention.kind == "stray" else f"{mention.label} {mention.kind}".strip()
        rows = [
            f"{mistake}: {mention.repo}@{mention.commit[:8]} {mention.note}:{mention.line} {self.text!r} ({label})",
            f"    | {self.line[max(start - 120, 0) : end + 120].strip()!r}",
        ]
        for finding in self.said:
            fix = f" fix={finding['replacement']!r}" if "replacement" in finding else ""
            verdict = f"{finding['verdict']}/{finding['severity']} [{rule_of(finding)}]"
            rows.append(f"    {verdict} {finding['claim']['text']!r}{fix}: {finding['message']}")
        self.score.mistakes.append("\n".join(rows))


def _side(is_stale: bool) -> str:
    return "right" if is_stale else "wrong"
