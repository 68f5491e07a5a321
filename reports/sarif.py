"""A check as SARIF 2.1.0, for code scanning and editors."""

import os
import re
from typing import Any
from urllib.parse import quote

from reports.report import SHORT_COMMIT, Report, gaps, words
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


def render_sarif(report: Report) -> dict[str, Any]:
    """Findings that were set aside are left out: not every reader of SARIF honours a suppression."""
    rules = [
        {"id": verdict, "name": words(verdict).title().replace(" ", ""), "shortDescription": {"text": description}}
        for verdict, description in _RULES.items()
    ]
    notifications = [{"level": "warning", "message": _message(f"Skipped {name}: {why}")} for name, why in gaps(report)]
    run = {
        "tool": {"driver": {"name": "Stilltrue", "semanticVersion": __version__, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not report.artifact["failures"], "toolExecutionNotifications": notifications}
        ],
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
    result = {
        "ruleId": finding["verdict"],
        "ruleIndex": list(_RULES).index(finding["verdict"]),
        "level": finding["severity"],
        "message": _message(finding["message"] + since),
        "locations": [{"physicalLocation": {"artifactLocation": note, "region": region}}],
        "relatedLocations": [_related(report, number, record) for number, record in enumerate(finding["evidence"])],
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
