"""What each project of an artifact sets aside, by its settings, baseline and comments as they were checked."""

import time
from functools import partial
from typing import get_args

from reports.dismissals import BASELINE_FILE, Rules, Standing, read_rules
from service.context import Context
from service.jobs.artifacts import list_findings
from service.projects.files import ProjectFiles, unless_out_of_reach
from stilltrue.artifact import QUIET_VERDICTS, Finding, ProjectSummary, Verdict
from stilltrue.contract import FindingFilter, SetAside
from stilltrue.errors import StilltrueError
from stilltrue.pinned import (
    FETCH_SECONDS,
    PinKey,
    pin_key,
)
from stilltrue.project_settings import SETTINGS_FILE
from store.artifacts import find_artifact, read_outline
from store.owner import Owner
from store.snapshots import read_granted

_ALARMS = [verdict for verdict in get_args(Verdict) if verdict not in QUIET_VERDICTS]
_EVERY_FINDING = 1 << 31


class CheckedRules:
    """A project's files are read when one of its alarms is first asked about. What is out of reach sets nothing aside.

    `fetch_seconds` is for all of the projects together. `problems` says what could not be applied.
    """

    def __init__(self, context: Context, artifact_id: str, fetch_seconds: float | None = None) -> None:
        self.problems: list[str] = []
        self._context = context
        self._deadline = None if fetch_seconds is None else time.monotonic() + fetch_seconds
        self._rules: dict[PinKey, Rules] = {}
        with context.database.read() as connection:
            self._artifact = find_artifact(connection, context.caller, artifact_id)
            self.projects = {pin_key(each): each for each in read_outline(connection, self._artifact.id)["projects"]}

    def standing_of(self, finding: Finding) -> Standing | None:
        if finding["verdict"] in QUIET_VERDICTS:
            return None
        if (key := pin_key(finding)) not in self._rules:
            self._rules[key] = self._read(self.projects.get(key))
        return self._rules[key].standing_of(finding)

    def undismissed(self, findings: list[Finding]) -> list[Finding]:
        """One that is in the baseline stays, since it is only put off."""
        return [finding for finding in findings if self.standing_of(finding) != "dismissed"]

    def _read(self, project: ProjectSummary | None) -> Rules:
        notes: dict[str, bytes | None] = {}
        contents: dict[str, bytes | None] = {}
        if project:
            seconds = FETCH_SECONDS if self._deadline is None else max(self._deadline - time.monotonic(), 0)
            files = ProjectFiles(self._context, self._artifact, project, seconds)
            with unless_out_of_reach(self.problems.append):
                notes |= files.committed_notes(project["notes"]) | files.uncommitted_notes(project["notes"])
                for name in (SETTINGS_FILE, BASELINE_FILE):
                    contents[name] = files.find(name)
        forgiving = partial(unless_out_of_reach, self.problems.append)
        return read_rules(contents.get, partial(self._note_of, project, notes), forgiving=forgiving)

    def _note_of(
        self, project: ProjectSummary | None, notes: dict[str, bytes | None], finding: Finding
    ) -> bytes | None:
        """The first snapshot that is needed brings all of the project's. One that has been revoked is None."""
        if (digest := finding["claim"]["snapshotDigest"]) not in notes:
            wanted = {digest, *(note["snapshotDigest"] for note in (project["notes"] if project else ()))} - set(notes)
            with self._context.database.read() as connection:
                notes |= dict.fromkeys(wanted) | read_granted(connection, Owner.of(self._artifact), wanted)
        return notes[digest]


def list_set_aside(
    context: Context,
    artifact_id: str,
    project_id: str,
    *,
    revision: str | None = None,
    working_tree_digest: str | None = None,
) -> SetAside:
    """Where the job names the project more than once, the last two choose; without a `revision` it is the first."""
    rules, wanted = CheckedRules(context, artifact_id), (project_id, revision, working_tree_digest)
    key = next((key for key in rules.projects if key == wanted or (key[0] == project_id and not revision)), None)
    if key is None:
        raise StilltrueError("unknown_project", "The artifact has no result for that project.", status=404)
    of_project = FindingFilter(project=[project_id], verdict=_ALARMS)
    ids: dict[Standing, list[str]] = {"dismissed": [], "baselined": []}
    for finding in list_findings(context, artifact_id, of_project, count_by=(), limit=_EVERY_FINDING).findings:
        if pin_key(finding) == key and (standing := rules.standing_of(finding)):
            ids[standing].append(finding["id"])
    return SetAside(dismissed=ids["dismissed"], baselined=ids["baselined"], problems=rules.problems)
