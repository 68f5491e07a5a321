"""Add dismissals to a project's settings, for a caller that was asked to."""

from collections.abc import Sequence
from pathlib import Path

from local.saving import content_of, save
from reports.dismissals import dismissal_entry
from service.checks.result import CheckResult
from stilltrue.artifact import Finding
from stilltrue.errors import StilltrueError
from stilltrue.project_settings import SETTINGS_FILE, parse_settings


def write_dismissals(result: CheckResult, alarms: Sequence[Finding], reason: str) -> Path:
    """The alarms are of one project. Returns its settings file."""
    site = result.site_of(alarms[0])
    if site is None or site.work_tree is None or site.revision:
        raise StilltrueError("invalid_request", "A dismissal needs a work tree of the project on this machine.")
    file = site.work_tree / SETTINGS_FILE
    if file.is_symlink():
        raise StilltrueError("invalid_settings", f"{file} is a link, so it is not written.")
    before = content_of(file)
    entries = "\n".join(dismissal_entry(each, result.report.path_in_project(each), reason) for each in alarms) + "\n"
    added = entries.replace("\n", "\r\n" if before and b"\r\n" in before else "\n").encode()
    after = before + added if before else added.lstrip()
    parse_settings(after, str(file))
    save(file, before, after)
    return file
