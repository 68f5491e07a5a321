"""Memory as text, for a terminal or an agent."""

import textwrap

from reports.report import SHORT_COMMIT
from stilltrue.artifact import QUIET_VERDICTS
from stilltrue.memory import Truth
from stilltrue.recall import Decision, Hit

_SHOWN_CLAIMS = 3


def is_stale(truth: Truth) -> bool:
    return truth.verdict not in QUIET_VERDICTS


def verdict_text(truth: Truth) -> str:
    at = f" at {truth.revision[:SHORT_COMMIT]}" if truth.revision and truth.verdict != "unchecked" else ""
    return f"STALE: {truth.verdict}{at}" if is_stale(truth) else f"{truth.verdict}{at}"


def stale_claim_lines(truth: Truth) -> list[str]:
    stale = [claim for claim in truth.claims if claim.verdict not in QUIET_VERDICTS]
    return [f"! {claim.text}: {claim.message}" for claim in stale[:_SHOWN_CLAIMS]]


def hit_text(hit: Hit, length: int | None = None) -> str:
    """Only the first line starts at the margin, so no text can pass itself off as another hit's verdict."""
    origin = f"{hit.note}:{hit.line}" if hit.note else hit.id
    text = hit.text if length is None or len(hit.text) <= length else f"{hit.text[:length]}..."
    details = indented("\n".join([text, *stale_claim_lines(hit.truth)]))
    return f"[{verdict_text(hit.truth)}] {hit.source} {' '.join(origin.splitlines())}\n{details}"


def decision_text(decision: Decision) -> str:
    lines = [f"Question: {decision.question}", f"Chosen: {decision.chosen}", f"Reasoning: {decision.reasoning}"]
    lines += [f"Alternative: {alternative}" for alternative in decision.alternatives]
    lines += [] if decision.confidence is None else [f"Confidence: {decision.confidence}"]
    details = indented("\n".join(lines))
    return f"{decision.decision_id} ({decision.scope}, {decision.created_at:%Y-%m-%d})\n{details}"


def indented(text: str) -> str:
    return textwrap.indent(text, "  ")
