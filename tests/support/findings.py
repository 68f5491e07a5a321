"""Findings and artifacts written by hand, for what only reads them."""

import hashlib

REVISION = "a" * 40


def finding(text, now=None, *, line=1, column=1, verdict="moved", note="CLAUDE.md", kind="path", **more):
    quiet = verdict in ("holds", "unchecked")
    return {
        "id": hashlib.sha256(f"{note} {text}".encode()).hexdigest()[:16],
        "projectId": "prj_shop",
        "revision": REVISION,
        "verdict": verdict,
        "severity": "none" if quiet else "error",
        "claim": {"snapshotDigest": "d" * 64, "note": note, "line": line, "column": column, "kind": kind, "text": text},
        "message": f"It is {verdict}.",
        "now": now,
        "since": None,
        "basis": "b" * 16,
        "evidence": [],
    } | more


def evidence(path, symbol):
    return {
        "projectId": "prj_shop",
        "revision": REVISION,
        "path": path,
        "contentDigest": "c" * 64,
        "language": "python",
        "parser": {"name": "tree-sitter-python", "version": "1"},
        "symbol": symbol,
        "kind": "function",
        "range": {"startByte": 0, "endByte": 9, "startLine": 3, "endLine": 5},
    }


def artifact(*findings, skipped=(), failures=()):
    notes = dict.fromkeys(each["claim"]["note"] for each in findings)
    project = {
        "projectId": "prj_shop",
        "repositoryIdentity": "example.invalid/acme/shop",
        "revision": REVISION,
        "notes": [{"note": name, "snapshotDigest": "d" * 64, "path": name} for name in notes],
        "coverage": {"state": "available", "files": 12, "unsupported": {".zig": 2}, "skipped": list(skipped)},
    }
    return {
        "version": 1,
        "inputDigest": "e" * 64,
        "input": {},
        "analyser": {},
        "state": "partial" if skipped or failures else "succeeded",
        "projects": [project],
        "failures": list(failures),
        "findings": list(findings),
    }
