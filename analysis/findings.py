"""Turn what was decided about a claim into the record that an artifact holds."""

import hashlib
from collections import Counter
from datetime import UTC, datetime

from analysis.evidence import evidence_for
from analysis.observing.claim import Claim, Observation
from analysis.observing.resolving.scope import Scope
from analysis.reading.markdown import as_typed
from analysis.reading.quantities import Stated, bare
from analysis.repository.history import WORK_TREE
from analysis.repository.project import Project
from analysis.repository.tree import name_of
from analysis.secrets import MASK, is_secret_name, masked
from stilltrue import artifact
from stilltrue.artifact import QUIET_VERDICTS, Finding, Location, Severity


def fingerprint(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:16]


class FindingWriter:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._seen: Counter[str] = Counter()
        self._causes: dict[str, artifact.Cause] = {}

    def of_claim(self, scope: Scope, claim: Claim, seen: Observation) -> Finding:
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
        secrets = _secrets_of(claim, seen)
        record["text"] = masked(text, *secrets)
        if claim.subject and claim.stated:
            record |= {"subject": claim.subject, "stated": masked(bare(claim.stated), *secrets)}
        # The line's own words tell repeats of a mention apart, so that adding one elsewhere renumbers nothing.
        words = masked(" ".join(as_typed(written).split()), *secrets)
        identity = fingerprint(scope.path or name_of(note.name.replace("\\", "/")), as_typed(record["text"]), words)
        finding = self.write(identity, record, seen, secrets)
        if record["text"] != text or len(text) < mention.end - mention.start or MASK in finding.get("replacement", ""):
            finding.pop("replacement", None)
        return finding

    def write(self, identity: str, claim: artifact.Claim, seen: Observation, secrets: list[str]) -> Finding:
        project = self._project
        self._seen[identity] += 1
        now = masked(seen.now, *secrets) if seen.now else None
        since = seen.departure.since if seen.departure else None
        locations: list[Location] = [{"path": path} for path in seen.paths]
        locations += [{"path": found.file.path, "line": found.line} for found in seen.found if not found.definition]
        finding: Finding = {
            "id": fingerprint(identity, self._seen[identity]),
            "projectId": project.pinned.project_id,
            "revision": project.pinned.revision,
            "verdict": seen.verdict,
            "severity": _severity(seen),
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
        if project.pinned.overlay:
            finding["workingTreeDigest"] = project.pinned.overlay.digest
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
        return finding

    def _cause(self, commit: str) -> artifact.Cause:
        if commit not in self._causes:
            message = self._project.files.content(commit).partition(b"\n\n")[2].decode(errors="replace")
            seconds = min(max(self._project.history.time_of(commit), 0), 1 << 37)
            self._causes[commit] = {
                "subject": masked(message.strip().partition("\n")[0][:200]),
                "committedAt": datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            }
        return self._causes[commit]


def _secrets_of(claim: Claim, seen: Observation) -> list[str]:
    """The old and the new value of something that is named like a secret. `TOKEN_TTL = 60` is none."""
    if claim.kind != "value" or not claim.stated or not is_secret_name(claim.subject or ""):
        return []
    return [] if Stated(claim.stated).sort in ("number", "boolean") else [bare(claim.stated), seen.now or ""]


def _severity(seen: Observation) -> Severity:
    if seen.verdict in QUIET_VERDICTS:
        return "none"
    return "warning" if seen.is_minor or seen.verdict in ("never_existed", "other_branch") else "error"
