"""Run a `stilltrue` command, of any version, as its users do."""

import json
import os
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from benchmarks.accuracy.clones import Scratch
from benchmarks.accuracy.labels import Unusable
from stilltrue.artifact import QUIET_VERDICTS, Artifact, Finding
from stilltrue.notes import purpose_of

_TIMEOUT_SECONDS = 900


def is_alarm(finding: Finding) -> bool:
    return finding["verdict"] not in QUIET_VERDICTS


def rule_of(finding: Finding) -> str:
    if "explanation" in finding:
        return finding["explanation"]["rule"]
    return finding.get("reason") or finding["verdict"]


def is_silenced(finding: Finding) -> bool:
    """Without an explanation, any reason for leaving a claim unchecked may have hidden an alarm."""
    if "explanation" in finding:
        return not is_alarm(finding) and finding["explanation"]["observed"] not in QUIET_VERDICTS
    return finding["verdict"] == "unchecked"


@dataclass(frozen=True)
class Checker:
    command: tuple[str, ...]
    of_docs: bool

    @classmethod
    def of(cls, command: str, *, of_docs: bool = False) -> "Checker":
        check = (*shlex.split(command), "check")
        try:
            usage = subprocess.run([*check, "--help"], capture_output=True, text=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError) as error:
            raise Unusable(f"{command} does not run: {error}") from error
        options = ["--explain"] * ("--explain" in usage) + ["--docs"] * of_docs
        return cls((*check, "--format", "json", "--no-memory", *options), of_docs)

    def check(self, scratch: Scratch, commit: str, home: Path, notes: Collection[str] = ()) -> dict[str, list[Finding]]:
        """The findings by note. With no notes given, those that a check finds by itself."""
        scratch.go_to(commit, notes)
        given = {str(scratch.path / note): note for note in notes}
        command = [*self.command, f"{scratch.path}@{commit}", *(f"--note={path}" for path in given)]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("STILLTRUE_")}
        environment["STILLTRUE_HOME"] = str(home)
        try:
            done = subprocess.run(command, capture_output=True, env=environment, timeout=_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise Unusable(f"the check of {commit[:8]} took over {_TIMEOUT_SECONDS} s") from error
        if done.returncode not in (0, 1, 3) or not done.stdout:
            raise Unusable(f"the check of {commit[:8]} failed: {done.stderr.decode(errors='replace').strip()[-400:]}")
        artifact: Artifact = json.loads(done.stdout)
        if artifact["failures"]:
            raise Unusable(f"the check of {commit[:8]} failed: {artifact['failures'][0]['message']}")
        paths = {
            note["note"]: note["path"] for each in artifact["projects"] for note in each["notes"] if "path" in note
        }
        paths |= given
        findings: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in artifact["findings"]:
            findings[paths.get(finding["claim"]["note"], finding["claim"]["note"])].append(finding)
        return {note: said for note, said in findings.items() if not self.of_docs or purpose_of(note) == "doc"}
