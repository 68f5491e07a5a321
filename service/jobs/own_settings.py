"""The settings that a project has committed, for a door that has no work tree to read them from."""

from contextlib import nullcontext
from pathlib import Path

from local.sites import MAX_SETTINGS_BYTES
from service.context import Context
from service.jobs.pinning import pin_projects
from stilltrue.contract import ProjectReference
from stilltrue.git import find_blob
from stilltrue.pinned import FETCH_SECONDS
from stilltrue.project_settings import SETTINGS_FILE, ProjectSettings, parse_settings
from worker.access import Access
from worker.mirrors import Mirrors


def committed_settings(context: Context, reference: ProjectReference) -> ProjectSettings:
    """A project that is out of reach has none here. Its job fails, and says why."""
    context.caller.require("member")
    ((pinned, origin, error),) = pin_projects(context, [reference])
    if error:
        return ProjectSettings()
    revision = pinned["revision"]
    mirrors = Mirrors(Access.of(context.settings, context.caller.workspace_id), FETCH_SECONDS, own_group=True)
    with (
        nullcontext(Path(origin.folder)) if origin.folder else mirrors.hold_files(origin.url or "", revision) as git_dir
    ):
        blob = find_blob(git_dir, revision, SETTINGS_FILE)
        return parse_settings(blob.read()) if blob and blob.size <= MAX_SETTINGS_BYTES else ProjectSettings()
