"""Memory as text, for a terminal or an agent."""

import textwrap
from collections.abc import Sequence

from reports.report import SHORT_COMMIT
from reports.safe_text import safe_line
from stilltrue.artifact import QUIET_VERDICTS
from stilltrue.memory import Truth
from stilltrue.recall import Decision, Hit

_SHOWN_CLAIMS = 3
_LINE_LENGTH = 240


def is_stale(truth: Truth) -> bool:
    return truth.verdict not in QUIET_VERDICTS


def verdict_text(truth: Truth) -> str:
    at = f" at {truth.revision[:SHORT_COMMIT]}" if truth.revision and truth.verdict != "unchecked" else ""
    at += " with uncommitted edits" if at and truth.working_tree_digest else ""
    return f"STALE: {truth.verdict}{at}" if is_stale(truth) else f"{truth.verdict}{at}"


def stale_claim_lines(truth: Truth) -> list[str]:
    stale = [claim for claim in truth.claims if claim.verdict not in QUIET_VERDICTS]
    return [f"! {claim.text}: {claim.message}" for claim in stale[:_SHOWN_CLAIMS]]


def truth_lines(truth: Truth) -> list[str]:
    return [f"Verdict: {verdict_text(truth)}. {truth.reason or ''}".rstrip(), *stale_claim_lines(truth)]


def stale_memory_lines(hits: Sequence[Hit], limit: int) -> list[str]:
    """A heading, then one line for each item or decision, with the first of its stale claims."""
    lines = ["This reviewed memory is stale. Do not rely on it:"]
    for hit in hits[:limit]:
        statement = f"[{hit.truth.verdict}] {' '.join(stale_claim_lines(hit.truth)[:1]).removeprefix('! ')}"
        lines.append(safe_line(f"- {hit.kind} {hit.id} {statement[:_LINE_LENGTH]}"))
    return lines + ([f"... and {len(hits) - limit:,} more."] if len(hits) > limit else [])


def hit_text(hit: Hit, length: int | None = None) -> str:
    """Only the first line starts at the margin, so no text can pass itself off as another hit's verdict."""
    origin = f"{hit.note}:{hit.line}" if hit.note else hit.id
    text = hit.text if length is None or len(hit.text) <= length else f"{hit.text[:length]}..."
    details = indented("\n".join([text, *_warnings(hit.truth)]))
    return f"[{verdict_text(hit.truth)}] {hit.source} {' '.join(origin.splitlines())}\n{details}"


def decision_text(decision: Decision) -> str:
    lines = [f"Question: {decision.question}", f"Chosen: {decision.chosen}", f"Reasoning: {decision.reasoning}"]
    lines += [f"Alternative: {alternative}" for alternative in decision.alternatives]
    lines += [] if decision.confidence is None else [f"Confidence: {decision.confidence}"]
    details = indented("\n".join(lines + _warnings(decision.truth)))
    origin = f"{decision.decision_id} ({decision.scope}, {decision.created_at:%Y-%m-%d})"
    return f"{origin} [{verdict_text(decision.truth)}]\n{details}"


def _warnings(truth: Truth) -> list[str]:
    """What is stale, or why claims that held are no longer vouched for."""
    has_held = any(claim.verdict == "holds" for claim in truth.claims)
    return [f"? {truth.reason}"] if truth.reason and has_held else stale_claim_lines(truth)


def indented(text: str) -> str:
    return textwrap.indent(text, "  ")
