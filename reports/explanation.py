"""How a verdict was reached, row by row."""

from reports.report import words
from stilltrue.artifact import Finding


def is_doubtful(finding: Finding) -> bool:
    """Git saw a change, but such alarms are wrong more often than right."""
    return finding["verdict"] == "unchecked" and finding.get("reason") == "doubtful"


def _weighed(weights: dict[str, int]) -> str:
    names = sorted(weights, key=lambda name: (-weights[name], name))
    points = ", ".join(f"{words(name)} {weights[name]:+}" for name in names)
    return points and f"{points}; {sum(weights.values()):+} in all"


def explanation_rows(finding: Finding) -> list[tuple[str, str]]:
    """What was read, what git showed, and the rule that decided. Older artifacts hold only the first."""
    claim = finding["claim"]
    about = f" about {claim['subject']}" if "subject" in claim else ""
    rows = [("read", f"{claim['text']}, as a claim of the kind {claim['kind']}{about}")]
    if not (explanation := finding.get("explanation")):
        return rows
    because = f": {explanation['because']}" if "because" in explanation else ""
    rows += [
        ("scope", explanation.get("scope", "")),
        ("signs", ", ".join(map(words, explanation.get("signs", [])))),
        ("written", explanation.get("writtenAt", "")[:10]),
        ("then", explanation.get("then", "")),
        ("today", explanation.get("today", "")),
        ("git alone", words(explanation["observed"])),
        ("weighed", _weighed(explanation.get("weights", {}))),
        ("rule", explanation["rule"] + because),
    ]
    return [(label, text) for label, text in rows if text]
