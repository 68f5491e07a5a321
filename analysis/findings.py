"""Turn what was decided about a claim into the record that an artifact holds."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from analysis.deciding.verdicts import Decision
from analysis.disclosure import secrets_of
from analysis.evidence import evidence_for
from analysis.observing.age import UNKNOWN
from analysis.observing.claim import Observation
from analysis.observing.resolving.scope import Scope
from analysis.reading.markdown import as_typed
from analysis.reading.quantities import bare
from analysis.repository.history import WORK_TREE
from analysis.repository.project import Project
from analysis.repository.tree import name_of
from analysis.secrets import MASK, masked
from stilltrue import artifact
from stilltrue.artifact import Explanation, Finding, Location, Severity


def fingerprint(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:16]


def words_of_line(line: str) -> str:
    return " ".join(as_typed(line).split())


class FindingWriter:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._seen: Counter[str] = Counter()

    def of_claim(self, scope: Scope, decision: Decision) -> tuple[str, Finding]:
        """With the identity of its mention."""
        claim, seen = decision.claim, decision.result
        mention, note = claim.mention, scope.note
        line, column = scope.document.position(mention.block.start + mention.start)
        written = scope.document.line(line)
        text = written[column - 1 :][: mention.end - mention.start]
        record: artifact.Claim = {
            "snapshotDigest": note.digest,
            "note": note.name,
            "line": line,
            "column": column,
            "kind": claim.kind,
            "text": text,
        }
        secrets = secrets_of(claim, decision.observed)
        record["text"] = masked(text, *secrets)
        if claim.subject and claim.stated:
            record |= {"subject": claim.subject, "stated": masked(bare(claim.stated), *secrets)}
        # The line's own words tell repeats of a mention apart, so that adding one elsewhere renumbers nothing.
        words = masked(words_of_line(written), *secrets)
        identity = fingerprint(scope.path or name_of(note.name.replace("\\", "/")), as_typed(record["text"]), words)
        finding = self.write(identity, record, seen, decision.severity, secrets)
        finding["explanation"] = _explanation(decision, scope, secrets)
        if record["text"] != text or len(text) < mention.end - mention.start or MASK in finding.get("replacement", ""):
            finding.pop("replacement", None)
        return identity, finding

    def stamp(self, identity: str, finding: Finding) -> Finding:
        """Gives a finding, which may be of an earlier check, its id and today's revision and work tree."""
        pinned = self._project.pinned
        self._seen[identity] += 1
        finding["id"], finding["revision"] = fingerprint(identity, self._seen[identity]), pinned.revision
        finding.pop("workingTreeDigest", None)
        if pinned.overlay:
            finding["workingTreeDigest"] = pinned.overlay.digest
        for record in finding["evidence"]:
            record["revision"] = pinned.revision
            if pinned.overlay and "workingTreeDigest" in record:
                record["workingTreeDigest"] = pinned.overlay.digest
        return finding

    def write(
        self, identity: str, claim: artifact.Claim, seen: Observation, severity: Severity, secrets: Sequence[str] = ()
    ) -> Finding:
        project = self._project
        now = masked(seen.now, *secrets) if seen.now else None
        since = seen.departure.since if seen.departure else None
        locations: list[Location] = [{"path": path} for path in seen.paths]
        locations += [{"path": found.file.path, "line": found.line} for found in seen.found if not found.definition]
        finding: Finding = {
            "id": "",
            "projectId": project.pinned.project_id,
            "revision": project.pinned.revision,
            "verdict": seen.verdict,
            "severity": severity,
            "claim": claim,
            "message": masked(seen.message, *secrets),
            "now": now,
            "since": since or None,
            "basis": fingerprint(seen.verdict, now, seen.branch, *(found.file.path for found in seen.found)),
            "evidence": [
                record
                for found in seen.found
                if found.definition
                for record in evidence_for(project, found.file, [found.definition])
            ],
        }
        if since == WORK_TREE:
            finding["message"] = finding["message"].removesuffix(".") + ", by an edit that is not committed."
        elif since:
            finding["cause"] = self._cause(since)
        left = seen.lost.departure if seen.lost else seen.departure
        if left and len(left.change.old) > 1 and (before := project.history.parent_of(left.change.commit)):
            if seen.lost:
                finding["formerEvidence"] = evidence_for(project, seen.lost.file, [seen.lost.definition], before)
            else:
                finding["formerLocation"] = {"path": left.change.path, "revision": before}
        if locations:
            finding["locations"] = locations
        if seen.reason:
            finding["reason"] = seen.reason
        if seen.replacement:
            finding["replacement"] = masked(seen.replacement, *secrets)
        if seen.split_into:
            finding["splitInto"] = list(seen.split_into)
        if seen.branch:
            finding["branch"] = seen.branch
        return self.stamp(identity, finding)

    def _cause(self, commit: str) -> artifact.Cause:
        message = self._project.files.content(commit).partition(b"\n\n")[2].decode(errors="replace")
        return {
            "subject": masked(message.strip().partition("\n")[0][:200]),
            "committedAt": _as_date(self._project.history.time_of(commit)),
        }


def _explanation(decision: Decision, scope: Scope, secrets: list[str]) -> Explanation:
    observed = decision.observed
    explanation: Explanation = {"rule": decision.rule, "observed": observed.verdict}
    if observed.scope:
        explanation["scope"] = observed.scope
    if not decision.because:
        return explanation
    explanation |= {"because": decision.because, "today": masked(observed.message, *secrets)}
    if decision.signs:
        explanation["signs"] = list(decision.signs)
    if decision.weights:
        explanation["weights"] = decision.weights
    if (written := scope.written(decision.claim.mention)) != UNKNOWN:
        explanation["writtenAt"] = _as_date(written)
    if left := observed.departure:
        ending = f"commit {left.since[:7]}" if left.since else "an edit that is not committed"
        explanation["then"] = masked(
            f"{observed.then or f'It was true of {left.change.path}'}, until {ending}.", *secrets
        )
    return explanation


def _as_date(seconds: int) -> str:
    return datetime.fromtimestamp(min(max(seconds, 0), 1 << 37), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
