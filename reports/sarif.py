"""A check as SARIF 2.1.0, for code scanning and editors."""

import os
import re
from typing import Any
from urllib.parse import quote

from reports.coverage import gaps, remarks, wide_gaps
from reports.report import SHORT_COMMIT, Report, words
from stilltrue import __version__
from stilltrue.artifact import Evidence, Finding

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_RULES = {
    "moved": "What the note names now lives elsewhere.",
    "renamed": "What the note names now has another name.",
    "changed": "The value, version, signature or line that the note states is wrong.",
    "gone": "What the note names was removed.",
    "never_existed": "No commit ever had what the note names.",
    "other_branch": "The note is true only on another branch.",
}
_WHY = "Coding agents act on their notes, and this statement in one is not true of the code."
_HELP = (
    "Correct or remove the line. `stilltrue fix --write` does it where there is no doubt what to write. "
    "`stilltrue check --explain` shows why it was flagged, and `stilltrue dismiss` marks it as still true."
)


def render_sarif(report: Report) -> dict[str, Any]:
    """Findings that were set aside are left out: not every reader of SARIF honours a suppression."""
    rules = [
        {
            "id": verdict,
            "name": words(verdict).title().replace(" ", ""),
            "shortDescription": {"text": description},
            "fullDescription": {"text": f"{description} {_WHY}"},
            "help": {"text": _HELP, "markdown": _HELP},
        }
        for verdict, description in _RULES.items()
    ]
    told = [("error" if gap.is_wide else "note", f"Skipped {gap.name}: {gap.reason}") for gap in gaps(report)]
    told += [("note", remark) for remark in remarks(report)]
    for code in report.change.rewritten if report.change else ():
        told.append(("note", f"Reread {', '.join(report.places(code.findings))}: the change rewrote {code.name}."))
    notifications = [{"level": level, "message": _message(text)} for level, text in told]
    run = {
        "tool": {"driver": {"name": "Stilltrue", "semanticVersion": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not wide_gaps(report), "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(report, finding) for finding in report.alarms],
        "properties": {"dismissed": len(report.dismissed), "baselined": len(report.baselined)},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(report: Report, finding: Finding) -> dict[str, Any]:
    claim = finding["claim"]
    note = _file(report, finding["projectId"], report.path_in_project(finding)) or {"uri": _uri(claim["note"])}
    region = {
        "startLine": claim["line"],
        "startColumn": claim["column"],
        "endColumn": claim["column"] + len(claim["text"]),
    }
    since = f" Since {finding['since'][:SHORT_COMMIT]}." if finding["since"] else ""
    locations: list[dict[str, Any]] = [{"physicalLocation": {"artifactLocation": note, "region": region}}]
    text = finding["message"] + since
    # Code scanning takes the first location alone, and shows it in a pull request only if it is in the diff.
    if (code := report.culprit_of(finding)) and code.line:
        file = _file(report, finding["projectId"], code.path)
        locations.insert(0, {"physicalLocation": {"artifactLocation": file, "region": {"startLine": code.line}}})
        text = f"This change makes {claim['text']} stale at {report.where(finding)}. {text}"
    related = [_related(report, number, record) for number, record in enumerate(finding["evidence"])]
    related += [{"id": len(related), **each, "message": _message("The note")} for each in locations[1:]]
    result = {
        "ruleId": finding["verdict"],
        "ruleIndex": list(_RULES).index(finding["verdict"]),
        "level": finding["severity"],
        "message": _message(text),
        "locations": locations,
        "relatedLocations": related,
        "partialFingerprints": {"stilltrue/v1": finding["id"]},
        "properties": {"revision": finding["revision"], "now": finding["now"], "since": finding["since"]},
    }
    if "replacement" in finding:
        replacement = {"deletedRegion": region, "insertedContent": {"text": finding["replacement"]}}
        result["fixes"] = [{"artifactChanges": [{"artifactLocation": note, "replacements": [replacement]}]}]
    return result


def _related(report: Report, number: int, record: Evidence) -> dict[str, Any]:
    span = record["range"]
    region = {"byteOffset": span["startByte"], "byteLength": span["endByte"] - span["startByte"]}
    if "startLine" in span:
        region = {"startLine": span["startLine"], "endLine": span.get("endLine", span["startLine"])}
    return {
        "id": number,
        "physicalLocation": {"artifactLocation": _file(report, record["projectId"], record["path"]), "region": region},
        "message": _message(record.get("symbol", record["path"])),
    }


def _file(report: Report, project_id: str, path: str | None) -> dict[str, str] | None:
    """Relative to its repository, which is how code scanning finds it."""
    if path is None:
        return None
    alone = all(project["projectId"] == project_id for project in report.artifact["projects"])
    return {"uri": _uri(path), "uriBaseId": "%SRCROOT%" if alone else report.project_name(project_id)}


def _uri(path: str) -> str:
    return ("file://" if path.startswith("/") else "") + quote(os.fsencode(path))


def _message(text: str) -> dict[str, str]:
    """In SARIF, braces mark placeholders and square brackets mark links."""
    return {"text": re.sub(r"[\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}
